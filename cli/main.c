/* The slicefuse command: finds the subcommand, prints help, and turns a status into a message and an exit code. */
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <unistd.h>

static const Command *const commands[] = {&run_command,   &explain_command, &bench_command,  &tune_command,
                                          &check_command, &emit_command,    &devices_command};
enum { COMMAND_COUNT = sizeof commands / sizeof(const Command *) };

static const char arguments_help[] =
    "An ARG is a data file (.npy, .npz, .mat, Octave's text, CSV), with :name for one of its variables or columns;\n"
    "a PNG, JPEG or TIFF picture; a raw file with its class and shape such as capture.iq:complex-int16:4096xN;\n"
    "or a MATLAB expression such as 0.1 or 'single(randn(4096,1000))'.\n";

static const char exit_help[] =
    "Exit codes: 1 the program or its data is wrong; 2 usage; 3 not supported, or an unknown function;\n"
    "4 the machine lacks a driver, a compiler, memory or disk; 5 a bug in slicefuse.\n";

static int exit_code(slf_status status) {
    switch (status) {
    case SLF_OK: return 0;
    case SLF_ERR_SOURCE: return 1;
    case SLF_ERR_USAGE: return 2;
    case SLF_ERR_UNSUPPORTED: return 3;
    case SLF_ERR_MACHINE:
    case SLF_ERR_MEMORY: return 4;
    case SLF_ERR_INTERRUPTED:
    case SLF_ERR_INTERNAL: break;
    }
    return 5;
}

void print_and_free(char *text) {
    size_t length = strlen(text);
    printf("%s%s", text, length && text[length - 1] != '\n' ? "\n" : "");
    slf_string_free(text);
}

static void print_overview(FILE *out) {
    fputs("slicefuse compiles a MATLAB function's slice loops into fused kernels for the GPU or the CPU.\n\n"
          "Usage: slicefuse COMMAND [OPTION...]\n\n",
          out);
    for (size_t k = 0; k < COMMAND_COUNT; k++)
        fprintf(out, "  %-8s%-20s%s\n", commands[k]->name, commands[k]->operands, commands[k]->summary);
    fprintf(
        out,
        "\n%s\n%s\nslicefuse COMMAND --help lists a command's options, and slicefuse --version prints the version.\n",
        arguments_help, exit_help);
}

static void print_help(const Command *command) {
    bool has_operands = command->operands[0];
    printf("Usage: slicefuse %s %s%s[OPTION...]\n\n%s%s\n", command->name, command->operands, has_operands ? " " : "",
           command->details, has_operands ? arguments_help : "");
    options_print_help(command->options);
}

static slf_status execute(const Command *command, int argc, char **argv, slf_diag *diag) {
    Options options;
    slf_status status = options_parse(argc, argv, command->options, &options, diag);
    if (status)
        add_note(diag, "see slicefuse %s --help", command->name);
    else if (option_text(&options, OPTION_HELP))
        print_help(command);
    else if (options.operands.count && !command->operands[0])
        status = FAIL(diag, SLF_ERR_USAGE, "%s takes no arguments; leave out '%s'", command->name,
                      options.operands.items[0]);
    else
        status = command->execute(&options, diag);
    options_free(&options);
    return status;
}

static slf_status dispatch(int argc, char **argv, slf_diag *diag) {
    const char *word = argv[1];
    for (size_t k = 0; k < COMMAND_COUNT; k++)
        if (strcmp(word, commands[k]->name) == 0) return execute(commands[k], argc - 2, argv + 2, diag);
    if (strcmp(word, "--version") == 0)
        printf("slicefuse %s\n", slf_version());
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        print_overview(stdout);
    else
        return FAIL(diag, SLF_ERR_USAGE, "there is no command '%s'; see slicefuse --help", word);
    return SLF_OK;
}

/* A message may quote a path or a file in another encoding, or be cut inside a character. */
static void replace_stray_bytes(char *text) {
    iconv_t checker = iconv_open("UTF-32", "UTF-8");
    if ((intptr_t)checker == -1) return;
    for (size_t left = strlen(text); left;) {
        char decoded[256], *to = decoded;
        size_t room = sizeof decoded;
        if (iconv(checker, &text, &left, &to, &room) == (size_t)-1 && errno != E2BIG) *text = '?';
    }
    iconv_close(checker);
}

/* An output file would otherwise get the number of a stream that the parent has closed, and the text for it. */
static void fill_closed_streams(void) {
    int fd = -1;
    do fd = open("/dev/null", O_RDONLY);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0) close(fd);
}

int main(int argc, char **argv) {
    fill_closed_streams();
    if (argc < 2) {
        print_overview(stderr);
        return exit_code(SLF_ERR_USAGE);
    }
    slf_diag diag = {0};
    slf_status status = dispatch(argc, argv, &diag);
    if (fflush(stdout) != 0 && !status) status = FAIL_WRITE(&diag, "standard output", errno);
    if (status) replace_stray_bytes(diag.text);
    if (status) fprintf(stderr, "%s%s\n", diag.file[0] ? "" : "slicefuse: ", diag.text);
    return exit_code(status);
}

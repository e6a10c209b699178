/* Puts numbers in names, and finds how far a sequence goes. A name is never used as a format for printf. */
#include "frame_names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LAST_FRAME 999999999

typedef struct {
    const char *start, *end; /* NULL if there is none */
    int digits;
} Place;

static Place find_place(const char *word) {
    for (const char *at = strchr(word, '%'); at; at = strchr(at + 1, '%')) {
        if (at[1] == 'd') return (Place){at, at + 2, 1};
        if (at[1] == '0' && isdigit((unsigned char)at[2]) && at[3] == 'd') return (Place){at, at + 4, at[2] - '0'};
    }
    return (Place){0};
}

bool is_numbered(const char *word) {
    bool is_expression = strpbrk(word, "'\"") && strchr("'\")]}", word[strlen(word) - 1]);
    return !is_expression && find_place(word).start;
}

static char *frame_name(const char *word, int64_t number) {
    char *name = strdup(word);
    if (!is_numbered(word)) return name;
    for (Place place; name && (place = find_place(name)).start;) {
        char *pattern = name;
        int before = (int)(place.start - pattern);
        if (asprintf(&name, "%.*s%0*lld%s", before, pattern, place.digits, (long long)number, place.end) < 0)
            name = NULL;
        free(pattern);
    }
    return name;
}

Words frame_names(Words words, int64_t number) {
    Words names = {calloc(words.count + 1, sizeof *names.items), 0};
    for (; names.items && names.count < words.count; names.count++) {
        names.items[names.count] = frame_name(words.items[names.count], number);
        if (names.items[names.count]) continue;
        frame_names_free(names);
        return (Words){0};
    }
    return names;
}

void frame_names_free(Words names) {
    for (size_t k = 0; k < names.count; k++) free((char *)names.items[k]);
    free(names.items);
}

/* What follows a colon may name a part of the file. */
static bool names_a_file(char *word) {
    while (access(word, F_OK) != 0) {
        char *colon = strrchr(word, ':');
        if (!colon) return false;
        *colon = '\0';
    }
    return true;
}

/* Sets *has_own_file if the number is in a file's name, and not only in that of a page or a variable. */
static slf_status check_inputs(Words words, int64_t number, bool *has_own_file, slf_diag *diag) {
    slf_status status = SLF_OK;
    for (size_t k = 0; !status && k < words.count; k++) {
        if (!is_numbered(words.items[k])) continue;
        char *name = frame_name(words.items[k], number);
        if (!name) return FAIL_MEMORY(diag);
        if (!names_a_file(name))
            status = FAIL(diag, SLF_ERR_SOURCE, "frame %lld is missing: there is no '%s'; check the range in --frames",
                          (long long)number, name);
        *has_own_file |= strlen(name) > (size_t)(find_place(words.items[k]).start - words.items[k]);
        free(name);
    }
    return status;
}

static bool parse_frame(const char **text, int64_t *out) {
    char *end = NULL;
    if (!isdigit((unsigned char)**text)) return false;
    *out = strtoll(*text, &end, 10);
    *text = end;
    return *out <= LAST_FRAME;
}

static bool parse_range(const char *text, FrameRange *out, bool *is_open) {
    if (!parse_frame(&text, &out->first) || *text++ != ':') return false;
    out->last = LAST_FRAME;
    *is_open = strcmp(text, "end") == 0;
    return *is_open || (parse_frame(&text, &out->last) && !*text && out->first <= out->last);
}

static slf_status check_numbering(Words inputs, Words outputs, slf_diag *diag) {
    for (size_t k = 0; k < outputs.count; k++)
        if (!is_numbered(outputs.items[k]))
            return FAIL(diag, SLF_ERR_USAGE, "every frame would replace '%s'; put %%d or %%04d in its name",
                        outputs.items[k]);
    for (size_t k = 0; k < inputs.count; k++)
        if (is_numbered(inputs.items[k])) return SLF_OK;
    return FAIL(diag, SLF_ERR_USAGE, "--frames needs an argument with %%d or %%04d in its name, as in in/%%04d.png");
}

slf_status frame_range(const Options *options, FrameRange *out, slf_diag *diag) {
    const char *text = option_text(options, OPTION_FRAMES);
    bool is_open = false;
    if (!parse_range(text, out, &is_open))
        return FAIL(diag, SLF_ERR_USAGE, "--frames takes a range such as 1:250 or 0:end, not '%s'", text);
    slf_status status = check_numbering(options->operands, options->values[OPTION_OUTPUT], diag);
    for (int64_t number = out->first; !status && number <= out->last; number++) {
        bool has_own_file = false;
        status = check_inputs(options->operands, number, &has_own_file, diag);
        if (!status && !has_own_file && is_open)
            return FAIL(
                diag, SLF_ERR_USAGE,
                "'end' in --frames counts files, but these frames are parts of one; give the last one's number");
        if (!status && !has_own_file) break;
        if (status != SLF_ERR_SOURCE || !is_open || number == out->first) continue;
        out->last = number - 1;
        return SLF_OK;
    }
    return status;
}

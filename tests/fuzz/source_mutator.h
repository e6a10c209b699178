/* Edits of MATLAB source that mostly leave it valid: libFuzzer's own, which know only bytes, seldom get past the
 * parser. */
#ifndef SLF_TESTS_SOURCE_MUTATOR_H
#define SLF_TESTS_SOURCE_MUTATOR_H

#include "fuzz.h"

#include "base/embedded.h"
#include "base/format.h"
#include "builtins/builtin.h"

/* Weak, because a build that only replays has no libFuzzer. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));

/* In these, $ stands for the word that is replaced, # for another word of the source, ? for a function, and ~ for
 * another operand edit. */
// clang-format off
static const char *const operand_edits[] = {
    "#", "#", "?($)", "?($)", "?($, #)", "?(#, $)", "?($, #, #)", "?($, [], #)", "$, #", "$, 'all'", "$, 'omitnan'",
    "$, ~", "$, ~", "?(~)", "?($, ~)", "?($, ~, ~)", "$(~)", "$(~, ~)", "[~, ~]", "(~:~)", "($ + ~)", "$, 'like', ~",
    "0", "1", "2", "-1", "13", "0.5", "NaN", "Inf", "-Inf", "1e300", "2^31", "2^53", "2^63", "-2^63", "1i", "end", ":",
    "[]", "''", "'a'", "\"a\"", "{}", "{$}", "true", "struct('a', $)", "@?", "@(t) $", "zeros(0, 3)", "ones(2, 1, 2)",
    "intmax('int64')", "intmin('int64')", "int8($)", "uint64($)", "single($)", "char($)", "($ > 0)", "($ * 1i)", "-$",
    "$'", "$(:)", "$(#)", "$(:, #)", "$(#, :)", "$(end:-1:1)", "$($ > 0)", "$(1:#)", "${:}", "$.a", "($:#)", "[$ #]",
    "[$; #]", "($ + #)", "($ .* #)", "($ * #)", "($ \\ #)", "($ .^ #)", "($ && #)", "'%5.2f %s %*d\\n'", "char(55296)",
};
static const char *const line_edits[] = {
    "for k = 1:3, $\nend", "for k = #, $\nend", "while #, $\nbreak, end", "if #, $\nend", "try, $\ncatch err, end",
    "if #, return, end, $", "switch #, case {1, 'a'}, $\nend", "$\n$", "#(#) = #; $", "$\n#(:, #) = [];", "$\n#",
    "$\n#(end + 1) = #;", "[#, #] = ?(#); $", "persistent #, $", "$\n#.a{2} = #;", "",
    "$\n#(~) = ~;", "$\nif any(#(:) > 0), # = ~; end", "$\nfor k = 1:size(#, 2), #(:, k) = ?(#(:, k)); end",
};
// clang-format on

typedef struct {
    const char *text;
    size_t size;
    unsigned seed;
} Mutation;

typedef struct {
    size_t start, end;
} Stretch;

static size_t pick(Mutation *m, size_t count) { return (size_t)rand_r(&m->seed) % count; }

static bool is_in_line(char c) { return c != '\n'; }
static bool is_in_word(char c) { return is_word_character(c); }

/* A longest run of characters that `belongs` accepts. It is empty if none was found. */
static Stretch pick_stretch(Mutation *m, bool (*belongs)(char)) {
    size_t start = pick(m, m->size);
    while (start < m->size && !belongs(m->text[start])) start++;
    size_t end = start;
    while (start > 0 && belongs(m->text[start - 1])) start--;
    while (end < m->size && belongs(m->text[end])) end++;
    return (Stretch){start, end};
}

static const char *pick_function(Mutation *m) {
    const char *name = NULL;
    size_t seen = 0;
    for (const Builtin *const *family = builtin_families; *family; family++)
        for (const Builtin *row = *family; row->name; row++)
            if (pick(m, ++seen) == 0) name = row->name;
    for (const EmbeddedFile *file = prelude_files; file->name; file++)
        if (pick(m, ++seen) == 0) name = file->name;
    return name;
}

static void put_stretch(FILE *out, const Mutation *m, Stretch stretch) {
    fwrite(m->text + stretch.start, 1, stretch.end - stretch.start, out);
}

static const char *pick_operand_edit(Mutation *m) { return operand_edits[pick(m, COUNT_OF(operand_edits))]; }

static void put_edit(FILE *out, Mutation *m, const char *edit, Stretch old) {
    for (; *edit; edit++) {
        switch (*edit) {
        case '$': put_stretch(out, m, old); break;
        case '#': put_stretch(out, m, pick_stretch(m, is_in_word)); break;
        case '?': fputs(pick_function(m), out); break;
        case '~': put_edit(out, m, pick_operand_edit(m), pick_stretch(m, is_in_word)); break;
        default: fputc(*edit, out);
        }
    }
}

static void put_edited(FILE *out, Mutation *m) {
    bool is_line = pick(m, 5) == 0;
    Stretch old = pick_stretch(m, is_line ? is_in_line : is_in_word);
    const char *edit = old.end < m->size && m->text[old.end] == '(' ? "?" : pick_operand_edit(m);
    put_stretch(out, m, (Stretch){0, old.start});
    put_edit(out, m, is_line ? line_edits[pick(m, COUNT_OF(line_edits))] : edit, old);
    put_stretch(out, m, (Stretch){old.end, m->size});
}

/* The heading is left to libFuzzer, since nearly every edit of it is a syntax error. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    const uint8_t *heading = memmem(data, size, "function", strlen("function"));
    const uint8_t *body = heading ? memchr(heading, '\n', size - (size_t)(heading - data)) : NULL;
    if (!body || seed % 4 == 0) return LLVMFuzzerMutate(data, size, room);
    size_t kept = (size_t)(body - data), length = 0;
    char *edited = NULL;
    FILE *out = open_memstream(&edited, &length);
    REQUIRE(out);
    put_edited(out, &(Mutation){(const char *)body, size - kept, seed});
    REQUIRE(fclose(out) == 0);
    bool fits = kept + length <= room;
    if (fits) memcpy(data + kept, edited, length);
    free(edited);
    return fits ? kept + length : LLVMFuzzerMutate(data, size, room);
}

#endif

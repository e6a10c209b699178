/* From a file's bytes to UTF-8 with LF line ends.
 *
 * MATLAB long saved files in the system's encoding and left no mark of it, so what is not Unicode is guessed to be GBK
 * or Windows-1252. A wrong guess can garble comments and strings, not code: in no such encoding is a quote, a percent
 * sign or a line end part of another character. */
#include "front/ast.h"

#include "base/format.h"
#include "base/utf.h"

#include <iconv.h>
#include <string.h>

typedef struct {
    const char *bytes;
    size_t length;
} Bytes;

enum { DOS_END_OF_FILE = 0x1A };

static bool skip_prefix(Bytes *in, const char *prefix) {
    size_t size = strlen(prefix);
    if (in->length < size || memcmp(in->bytes, prefix, size) != 0) return false;
    *in = (Bytes){in->bytes + size, in->length - size};
    return true;
}

static Bytes from_utf16(Context *ctx, Bytes in, bool big_endian) {
    const unsigned char *bytes = (const unsigned char *)in.bytes;
    size_t count = in.length / 2;
    uint16_t *units = NEW_ARRAY(ctx, uint16_t, count);
    for (size_t i = 0; i < count; i++)
        units[i] = (uint16_t)(bytes[2 * i + big_endian] | bytes[2 * i + !big_endian] << 8);
    Text out = {.ctx = ctx};
    text_put_utf16(&out, units, count);
    return (Bytes){text_string(&out), out.length};
}

/* Returns false if the system lacks the encoding, or the bytes are not in it. */
static bool from_gbk(Context *ctx, Bytes in, Bytes *out) {
    size_t room = 3 * in.length;
    char *start = arena_alloc(ctx, room, 1), *to = start, *from = (char *)in.bytes;
    iconv_t converter = iconv_open("UTF-8", "GBK");
    if ((intptr_t)converter == -1) return false;
    bool converted = iconv(converter, &from, &in.length, &to, &room) != (size_t)-1;
    iconv_close(converter);
    *out = (Bytes){start, (size_t)(to - start)};
    return converted;
}

/* Windows-1252 is Latin-1 but for these. */
static uint32_t western_character(unsigned char byte) {
    static const uint16_t from_0x80[] = {0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                         0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008D, 0x017D, 0x008F,
                                         0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                         0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    return byte >= 0x80 && byte < 0xA0 ? from_0x80[byte - 0x80] : byte;
}

/* With `keeps_utf8`, only the bytes that are not UTF-8 are taken for Windows-1252. */
static Bytes from_western(Context *ctx, Bytes in, bool keeps_utf8) {
    Text out = {.ctx = ctx};
    for (size_t at = 0; at < in.length;) {
        uint32_t code = 0;
        size_t size = keeps_utf8 ? utf8_decode(in.bytes + at, in.length - at, &code) : 0;
        text_put_code(&out, size ? code : western_character((unsigned char)in.bytes[at]));
        at += size ? size : 1;
    }
    return (Bytes){text_string(&out), out.length};
}

static bool is_high(char byte) { return (unsigned char)byte >= 0x80; }

/* Lines from an old file are often pasted into a new one. In other encodings few bytes form UTF-8 by chance. */
static bool is_mostly_utf8(Bytes in) {
    size_t characters = 0, strays = 0;
    for (size_t at = 0; at < in.length;) {
        uint32_t code;
        size_t size = utf8_decode(in.bytes + at, in.length - at, &code);
        characters += size > 1;
        strays += size == 0;
        at += size ? size : 1;
    }
    return characters >= strays;
}

/* A GBK character is a high byte and one more, which may be ASCII. A Western accent and the letter after it look the
 * same, but they stand inside a word. */
static bool is_chinese_run(Bytes in, size_t start, size_t end) {
    size_t length = end - start, high = 0;
    for (size_t at = start; at < end; at++) high += is_high(in.bytes[at]);
    int letters_beside = (start > 0 && is_letter(in.bytes[start - 1])) + (end < in.length && is_letter(in.bytes[end]));
    if (2 * high > length) return length > 2 || letters_beside < 2;
    bool is_rare_in_the_west = (unsigned char)in.bytes[start] > 0x80 && (unsigned char)in.bytes[start] <= 0x90;
    return !letters_beside && (length > 2 || is_rare_in_the_west);
}

static bool looks_chinese(Bytes in) {
    size_t chinese = 0, western = 0;
    for (size_t at = 0; at < in.length; at++) {
        size_t start = at;
        while (at + 1 < in.length && is_high(in.bytes[at])) at += 2;
        if (at > start) *(is_chinese_run(in, start, at) ? &chinese : &western) += at - start;
    }
    return chinese > western;
}

static Bytes to_utf8(Context *ctx, Bytes in) {
    if (skip_prefix(&in, "\xFF\xFE")) return from_utf16(ctx, in, false);
    if (skip_prefix(&in, "\xFE\xFF")) return from_utf16(ctx, in, true);
    if (in.length >= 2 && !in.bytes[0] != !in.bytes[1]) return from_utf16(ctx, in, !in.bytes[0]);
    bool is_marked = skip_prefix(&in, "\xEF\xBB\xBF");
    if (utf8_is_valid(in.bytes, in.length)) return in;
    if (is_marked || is_mostly_utf8(in)) return from_western(ctx, in, true);
    Bytes out;
    return looks_chinese(in) && from_gbk(ctx, in, &out) ? out : from_western(ctx, in, false);
}

/* What is given in place of a function file by mistake. */
static void refuse_other_kinds(Context *ctx, const char *path, Bytes in) {
    static const char data_advice[] = "the function's .m file comes first, and its arguments after it";
    static const struct {
        const char *start;
        slf_status status;
        const char *kind, *advice;
    } kinds[] = {
        {"PK\3\4", SLF_ERR_UNSUPPORTED, "a live script or another zip archive", "save the function as a plain .m file"},
        {"v00.00v", SLF_ERR_UNSUPPORTED, "P-code", "give the .m file that it was made from"},
        {"v01.00v", SLF_ERR_UNSUPPORTED, "P-code", "give the .m file that it was made from"},
        {"\177ELF", SLF_ERR_UNSUPPORTED, "a MEX file or other machine code", "write the function in MATLAB"},
        {"MATLAB 5.0 MAT-file", SLF_ERR_SOURCE, "a MAT file", data_advice},
        {"MATLAB 7.3 MAT-file", SLF_ERR_SOURCE, "a MAT file", data_advice},
        {"\223NUMPY", SLF_ERR_SOURCE, "a NumPy file", data_advice},
        {"{\\rtf", SLF_ERR_SOURCE, "rich text", "save the function as plain text"},
        {"<!DOCTYPE", SLF_ERR_SOURCE, "a web page", "download the raw .m file"},
    };
    while (skip_prefix(&in, "\n")) continue;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (skip_prefix(&in, kinds[i].start))
            fail_at(ctx, NO_SPAN, kinds[i].status, "'%s' is %s; %s", path, kinds[i].kind, kinds[i].advice);
}

/* DOS ended a file with Ctrl-Z, or filled its last block with them, and later editors add a line end. */
static size_t length_before_dos_end(Bytes in) {
    size_t length = in.length;
    for (size_t at = in.length; at > 0 && is_one_of(in.bytes[at - 1], "\x1A\r\n"); at--)
        if (in.bytes[at - 1] == DOS_END_OF_FILE) length = at - 1;
    return length;
}

/* CR CR LF is one line end too: a transfer in text mode makes it of CR LF. Returns the length. */
static size_t copy_with_plain_line_ends(Bytes in, char *text) {
    size_t length = 0;
    while (in.length) {
        if (*in.bytes == '\r' && (skip_prefix(&in, "\r\r\n") || skip_prefix(&in, "\r\n") || skip_prefix(&in, "\r"))) {
            text[length++] = '\n';
        } else {
            text[length++] = *in.bytes;
            in = (Bytes){in.bytes + 1, in.length - 1};
        }
    }
    return length;
}

SrcFile *source_decode(Context *ctx, const char *path, const void *bytes, size_t length) {
    if (length > MAX_SOURCE_BYTES)
        fail_at(ctx, NO_SPAN, SLF_ERR_UNSUPPORTED,
                "'%s' is larger than %zu MiB, the limit for a source file; keep data in a .mat file and pass it in",
                path, MAX_SOURCE_BYTES >> 20);
    refuse_other_kinds(ctx, path, (Bytes){bytes, length});
    Bytes in = to_utf8(ctx, (Bytes){bytes, length});
    in.length = length_before_dos_end(in);
    if (in.length && memchr(in.bytes, '\0', in.length))
        fail_at(ctx, NO_SPAN, SLF_ERR_SOURCE, "'%s' is not a text file; save the function as a plain .m file", path);

    char *text = arena_alloc(ctx, in.length + 1, 1);
    SrcFile *source = NEW(ctx, SrcFile);
    source->path = arena_string(ctx, path, strlen(path));
    source->text = text;
    source->length = copy_with_plain_line_ends(in, text);
    return source;
}

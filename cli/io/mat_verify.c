/* Walks the tagged elements of a MAT 5 to 7 file, as MathWorks' "MAT-File Format" describes them, without keeping any.
 */
#include "io/mat_verify.h"

#include "io/mat_library.h"
#include "io/values.h"

#include <errno.h>

enum { TAG_BYTES = 8, NAME_BYTES = 4096, CHUNK_BYTES = 16384 };

/* The bytes of a variable, inflated on the way if it is compressed. */
typedef struct {
    FILE *file;
    bool swapped;
    bool compressed;
    bool ended;          /* the compressed stream, with the right checksum */
    const char *refusal; /* what the variable holds, if that and no damage stopped the walk */
    uint64_t position;
    uint64_t unread; /* compressed bytes */
    z_stream stream;
    unsigned char input[CHUNK_BYTES];
} Reader;

typedef struct {
    uint32_t type, bytes;
    uint64_t end; /* the position after the data and its padding */
} Tag;

static bool read_bytes(Reader *r, void *out, size_t count) {
    r->position += count;
    if (!r->compressed) return fread(out, 1, count, r->file) == count;
    r->stream.next_out = out;
    r->stream.avail_out = (uInt)count;
    while (r->stream.avail_out && !r->ended) {
        if (!r->stream.avail_in) {
            r->stream.next_in = r->input;
            r->stream.avail_in = (uInt)fread(r->input, 1, r->unread < CHUNK_BYTES ? r->unread : CHUNK_BYTES, r->file);
            r->unread -= r->stream.avail_in;
        }
        int result = matio.inflate(&r->stream, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END) return false;
        r->ended = result == Z_STREAM_END;
    }
    return r->stream.avail_out == 0;
}

static bool skip_to(Reader *r, uint64_t position) {
    if (position < r->position) return false;
    if (!r->compressed) {
        off_t distance = (off_t)(position - r->position);
        r->position = position;
        return fseeko(r->file, distance, SEEK_CUR) == 0;
    }
    unsigned char unused[CHUNK_BYTES];
    while (r->position < position) {
        uint64_t left = position - r->position;
        if (!read_bytes(r, unused, left < sizeof unused ? left : sizeof unused)) return false;
    }
    return true;
}

static bool read_word(Reader *r, uint32_t *word) {
    if (!read_bytes(r, word, sizeof *word)) return false;
    if (r->swapped) *word = __builtin_bswap32(*word);
    return true;
}

/* Reads the tag of an element that must end by `limit`. */
static bool read_tag(Reader *r, uint64_t limit, Tag *tag) {
    if (!read_word(r, &tag->type)) return false;
    if (tag->type >> 16) { /* the small form, with up to four bytes of data inside the tag */
        *tag = (Tag){.type = tag->type & 0xFFFF, .bytes = tag->type >> 16, .end = r->position + 4};
        return tag->bytes <= 4 && tag->end <= limit;
    }
    if (!read_word(r, &tag->bytes)) return false;
    uint64_t padded = r->position + ((uint64_t)tag->bytes + 7) / 8 * 8;
    tag->end = padded < limit ? padded : limit;
    return r->position + tag->bytes <= limit;
}

/* What every matrix starts with. */
typedef struct {
    uint32_t flags, stored_class;
    slf_array shape; /* whose ndims may be more than its dims hold */
    Tag name;        /* the reader stands at its data */
} Start;

static bool read_shape(Reader *r, uint64_t limit, slf_array *shape) {
    Tag tag;
    if (!read_tag(r, limit, &tag) || tag.type != MAT_T_INT32 || tag.bytes < 8 || tag.bytes % 4) return false;
    shape->ndims = (int)(tag.bytes / 4);
    for (int d = 0; d < shape->ndims && d < SLF_MAX_DIMS; d++) {
        uint32_t length = 0;
        if (!read_word(r, &length) || length > INT32_MAX) return false;
        shape->dims[d] = length;
    }
    return skip_to(r, tag.end);
}

static bool read_start(Reader *r, uint64_t limit, Start *start) {
    Tag tag;
    *start = (Start){0};
    if (!read_tag(r, limit, &tag) || tag.type != MAT_T_UINT32 || tag.bytes != 8) return false;
    if (!read_word(r, &start->flags) || !skip_to(r, tag.end)) return false;
    start->stored_class = start->flags & 0xFF;
    if (start->stored_class != MAT_C_OPAQUE && !read_shape(r, limit, &start->shape)) return false;
    return read_tag(r, limit, &start->name) && start->name.type == MAT_T_INT8 && start->name.bytes <= NAME_BYTES;
}

static bool refuse(Reader *r, const char *what) {
    r->refusal = what;
    return false;
}

static bool verify_elements(Reader *r, uint64_t limit, bool is_text, uint64_t count) {
    static const unsigned char widths[] = {
        [MAT_T_INT8] = 1,   [MAT_T_UINT8] = 1,  [MAT_T_INT16] = 2,  [MAT_T_UINT16] = 2, [MAT_T_INT32] = 4,
        [MAT_T_UINT32] = 4, [MAT_T_SINGLE] = 4, [MAT_T_DOUBLE] = 8, [MAT_T_INT64] = 8,  [MAT_T_UINT64] = 8,
        [MAT_T_UTF8] = 1,   [MAT_T_UTF16] = 2,  [MAT_T_UTF32] = 4};
    Tag tag;
    if (count == 0 && r->position == limit) return true;
    if (!read_tag(r, limit, &tag)) return false;
    if (count == 0) return tag.bytes == 0 && skip_to(r, tag.end);
    if (tag.type >= sizeof widths || !widths[tag.type]) return false;
    if (is_text && widths[tag.type] > 2) return refuse(r, "text in UTF-32");
    if (!is_text && tag.type >= MAT_T_UTF8) return false;
    uint64_t needed = count * widths[tag.type];
    return (tag.type >= MAT_T_UTF8 ? tag.bytes >= needed : tag.bytes == needed) && skip_to(r, tag.end);
}

/* Reads a struct's field names, and multiplies `count` by their number. */
static bool count_fields(Reader *r, uint64_t limit, uint64_t *count) {
    Tag tag;
    uint32_t name_bytes = 0;
    uint64_t start = r->position;
    if (!read_tag(r, limit, &tag) || tag.type != MAT_T_INT32 || tag.bytes != 4 || tag.end != start + TAG_BYTES ||
        !read_word(r, &name_bytes) || name_bytes > NAME_BYTES)
        return false;
    if (!read_tag(r, limit, &tag) || tag.type != MAT_T_INT8 || !skip_to(r, tag.end)) return false;
    uint32_t fields = name_bytes ? tag.bytes / name_bytes : 0;
    return fields * name_bytes == tag.bytes && !__builtin_mul_overflow(*count, fields, count);
}

static bool verify_item(Reader *r, uint64_t limit, int depth);

static bool verify_contents(Reader *r, uint64_t limit, const Start *start, int depth) {
    uint32_t stored_class = start->stored_class;
    if (stored_class == MAT_C_EMPTY || stored_class > MAT_C_OPAQUE) return false;
    if (stored_class == MAT_C_SPARSE) return refuse(r, HOLDS_SPARSE);
    if (stored_class == MAT_C_OBJECT || stored_class >= MAT_C_FUNCTION) return refuse(r, HOLDS_OBJECT);
    if (start->shape.ndims > SLF_MAX_DIMS) return refuse(r, HOLDS_DIMENSIONS);
    if (shape_count(&start->shape) < 0 || !skip_to(r, start->name.end)) return false;
    uint64_t count = (uint64_t)shape_count(&start->shape);
    bool is_complex = start->flags & MAT_F_COMPLEX;
    if (stored_class >= MAT_C_DOUBLE)
        return verify_elements(r, limit, false, count) && (!is_complex || verify_elements(r, limit, false, count));
    if (is_complex) return false;
    if (stored_class == MAT_C_CHAR) return verify_elements(r, limit, true, count);
    if (stored_class == MAT_C_STRUCT && !count_fields(r, limit, &count)) return false;
    for (uint64_t k = 0; k < count; k++)
        if (!verify_item(r, limit, depth + 1)) return false;
    return true;
}

/* matio takes an item to have no name, and to end where its contents do. */
static bool verify_item(Reader *r, uint64_t limit, int depth) {
    Tag tag;
    Start start;
    if (depth > MAX_DATA_DEPTH) return refuse(r, HOLDS_DEEP);
    if (!read_tag(r, limit, &tag) || tag.type != MAT_T_MATRIX || tag.bytes % 8) return false;
    if (tag.bytes == 0) return true;
    if (!read_start(r, tag.end, &start)) return false;
    return verify_contents(r, tag.end, &start, depth) && start.name.bytes == 0 && r->position == tag.end;
}

/* ---- Variables ---- */

/* Reads the tag of the variable at part->start, and sets part->bytes. */
static bool measure_variable(Reader *r, int64_t file_bytes, MatPart *part, uint32_t *type) {
    uint32_t bytes = 0;
    r->compressed = r->ended = false;
    if (fseeko(r->file, part->start, SEEK_SET) != 0 || !read_word(r, type) || !read_word(r, &bytes)) return false;
    part->bytes = TAG_BYTES + (int64_t)bytes;
    r->position = 0;
    return part->bytes <= file_bytes - part->start;
}

/* Goes on from there to the variable's name. Call close_variable whatever the result. */
static bool open_variable(Reader *r, MatPart part, uint32_t type, uint64_t *limit, Start *start) {
    Tag tag = {.type = type, .end = (uint64_t)part.bytes - TAG_BYTES};
    if (type == MAT_T_COMPRESSED) {
        r->stream = (z_stream){0};
        r->compressed = matio.inflateInit_(&r->stream, ZLIB_VERSION, (int)sizeof r->stream) == Z_OK;
        r->unread = tag.end;
        if (!r->compressed || !read_tag(r, UINT64_MAX, &tag)) return false;
    }
    *limit = tag.end;
    return tag.type == MAT_T_MATRIX && read_start(r, tag.end, start);
}

static void close_variable(Reader *r) {
    if (r->compressed) matio.inflateEnd(&r->stream);
}

/* Offers the variable's name. MATLAB keeps its objects' data in a variable that has none. */
static bool offer_variable(Reader *r, MatPart part, uint32_t type, Choice *choice, MatPart *chosen) {
    Start start;
    uint64_t limit = 0;
    char name[NAME_BYTES];
    bool is_sound = open_variable(r, part, type, &limit, &start) && read_bytes(r, name, start.name.bytes);
    size_t length = is_sound ? strnlen(name, start.name.bytes) : 0;
    if (length && choice_offer(choice, name, length)) *chosen = part;
    close_variable(r);
    return is_sound;
}

static bool verify_variable(Reader *r, int64_t file_bytes, MatPart part) {
    Start start;
    uint32_t type = 0;
    uint64_t limit = 0;
    bool is_sound = measure_variable(r, file_bytes, &part, &type) && open_variable(r, part, type, &limit, &start) &&
                    verify_contents(r, limit, &start, 0);
    if (is_sound && r->compressed) {
        skip_to(r, UINT64_MAX); /* to the checksum */
        is_sound = r->ended;
    }
    close_variable(r);
    return is_sound;
}

/* Damage in one variable does not keep the user from naming another. */
static slf_status choose_variable(Reader *r, Choice *choice, MatPart *chosen, slf_diag *diag) {
    const Input *input = choice->input;
    size_t position = 1, damaged = 0;
    for (MatPart part = {.start = MAT_HEADER_BYTES}; part.start < input->bytes; part.start += part.bytes, position++) {
        uint32_t type = 0;
        if (!measure_variable(r, input->bytes, &part, &type))
            return FAIL(diag, SLF_ERR_SOURCE, "'%s' is truncated: it ends inside variable %zu; copy or save it again",
                        input->path, position);
        if (!offer_variable(r, part, type, choice, chosen) && !damaged) damaged = position;
    }
    if (damaged && !(input->variable && choice->is_found))
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' is corrupt in variable %zu; copy or save it again", input->path,
                    damaged);
    return choice_settle(choice, diag);
}

typedef struct {
    char text[MAT_HEADER_BYTES - 4];
    uint16_t version, order;
} Header;

static bool read_header(const Input *input, Header *header, bool *swapped) {
    if (fseeko(input->file, 0, SEEK_SET) != 0 || fread(header, sizeof *header, 1, input->file) != 1) return false;
    *swapped = header->order == ('I' << 8 | 'M');
    if (*swapped) swap_bytes(&header->version, 2 * sizeof(uint16_t), sizeof(uint16_t));
    return true;
}

slf_status mat_verify_header(const Input *input, bool *is_hdf5, slf_diag *diag) {
    Header header;
    bool swapped = false;
    if (!read_header(input, &header, &swapped))
        return ferror(input->file)
                   ? FAIL_READ(diag, input->path, errno)
                   : FAIL(diag, SLF_ERR_SOURCE, "'%s' is truncated: it ends inside its header; copy or save it again",
                          input->path);
    *is_hdf5 = header.version == MAT_FT_MAT73;
    if (header.order == ('M' << 8 | 'I') && (*is_hdf5 || header.version == MAT_FT_MAT5)) return SLF_OK;
    return FAIL(diag, SLF_ERR_SOURCE, "'%s' is not a MAT file of version 4 to 7.3; write it with save('-v7', ...)",
                input->path);
}

slf_status mat_find_variable(Choice *choice, MatPart *out, slf_diag *diag) {
    const Input *input = choice->input;
    Reader reader = {.file = input->file};
    if (!read_header(input, &(Header){0}, &reader.swapped)) return FAIL_READ(diag, input->path, errno);
    slf_status status = choose_variable(&reader, choice, out, diag);
    if (status || verify_variable(&reader, input->bytes, *out)) return status;
    if (reader.refusal) return FAIL_HOLDS(diag, choice, reader.refusal);
    return FAIL(diag, SLF_ERR_SOURCE, "'%s' is corrupt in the variable '%s'; copy or save it again", input->path,
                choice->name.text);
}

/* Reads MAT files of version 4: each variable is five integers, a name, the real parts and the imaginary ones. Checking
 * such a file is most of reading it, so this does without matio. */
#include "io/formats.h"
#include "io/values.h"
#include "io/variables.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { NAME_BYTES = 256, CHUNK_ELEMENTS = 1024 };

/* The decimal digits of a variable's type. */
typedef enum { LITTLE_ENDIAN_IEEE, BIG_ENDIAN_IEEE, LAST_MACHINE = 4 /* after two of the VAX's, the Cray's */ } Machine;
typedef enum { AS_DOUBLE, AS_SINGLE, AS_INT32, AS_INT16, AS_UINT16, AS_UINT8 } Precision;
typedef enum { FULL, TEXT, SPARSE } Form;
static const int64_t widths[] = {8, 4, 4, 2, 2, 1};

typedef struct {
    uint32_t type, rows, columns, is_complex, name_bytes;
} Header;

typedef struct {
    Machine machine;
    Precision precision;
    Form form;
    bool swapped;
    slf_array shape;
    size_t name_bytes;
    int64_t data_start;
} Variable;

static bool parse_header(Header header, Variable *out) {
    bool swapped = header.name_bytes > NAME_BYTES;
    if (swapped) swap_bytes(&header, sizeof header, sizeof(uint32_t));
    *out =
        (Variable){.machine = header.type / 1000,
                   .precision = header.type / 10 % 100,
                   .form = header.type % 10,
                   .swapped = swapped,
                   .shape = {.is_complex = header.is_complex != 0, .ndims = 2, .dims = {header.rows, header.columns}},
                   .name_bytes = header.name_bytes};
    return out->machine <= LAST_MACHINE && out->precision <= AS_UINT8 && out->form <= SPARSE &&
           header.is_complex <= 1 && header.name_bytes >= 2 && header.name_bytes <= NAME_BYTES &&
           shape_count(&out->shape) >= 0;
}

bool mat4_recognises(const Head *head) {
    Header header;
    Variable variable;
    memcpy(&header, head->bytes, sizeof header);
    const unsigned char *name = head->bytes + sizeof header;
    return parse_header(header, &variable) && (isalpha(name[0]) || name[0] == '_') && !name[variable.name_bytes - 1];
}

static slf_status choose_variable(Choice *choice, Variable *chosen, slf_diag *diag) {
    const Input *input = choice->input;
    for (int64_t start = 0, position = 1; start < input->bytes; position++) {
        Header header;
        Variable variable;
        char name[NAME_BYTES];
        bool is_whole = fseeko(input->file, start, SEEK_SET) == 0 && fread(&header, sizeof header, 1, input->file) == 1;
        if (is_whole && !parse_header(header, &variable))
            return FAIL(diag, SLF_ERR_SOURCE, "'%s' is corrupt in variable %lld; copy or save it again", input->path,
                        (long long)position);
        is_whole = is_whole && fread(name, variable.name_bytes, 1, input->file) == 1;
        if (ferror(input->file)) return FAIL_READ(diag, input->path, errno);
        if (is_whole) {
            variable.data_start = start + (int64_t)(sizeof header + variable.name_bytes);
            start = variable.data_start +
                    shape_count(&variable.shape) * widths[variable.precision] * (1 + variable.shape.is_complex);
        }
        if (!is_whole || start > input->bytes)
            return FAIL(diag, SLF_ERR_SOURCE, "'%s' is truncated: it ends inside variable %lld; copy or save it again",
                        input->path, (long long)position);
        if (choice_offer(choice, name, strnlen(name, variable.name_bytes))) *chosen = variable;
    }
    return choice_settle(choice, diag);
}

typedef union {
    double f64[CHUNK_ELEMENTS];
    float f32[CHUNK_ELEMENTS];
    int32_t i32[CHUNK_ELEMENTS];
    int16_t i16[CHUNK_ELEMENTS];
    uint16_t u16[CHUNK_ELEMENTS];
    uint8_t u8[CHUNK_ELEMENTS];
} Chunk;

static double element_of(const Chunk *chunk, Precision precision, size_t k) {
    switch (precision) {
    case AS_DOUBLE: return chunk->f64[k];
    case AS_SINGLE: return chunk->f32[k];
    case AS_INT32: return chunk->i32[k];
    case AS_INT16: return chunk->i16[k];
    case AS_UINT16: return chunk->u16[k];
    case AS_UINT8: break;
    }
    return chunk->u8[k];
}

/* The precision only says how the numbers are stored: MATLAB loads them all as doubles. */
static slf_status read_numbers(const Input *input, const Variable *variable, slf_value **out, slf_diag *diag) {
    if (fseeko(input->file, variable->data_start, SEEK_SET) != 0) return FAIL_READ(diag, input->path, errno);
    slf_status status = slf_array_new(&variable->shape, out, diag);
    if (status) return status;
    double *numbers = slf_value_array(*out)->data;
    size_t count = count_elements(*out), parts = variable->shape.is_complex ? 2 : 1;
    size_t width = (size_t)widths[variable->precision];
    for (size_t part = 0; part < parts; part++)
        for (size_t done = 0; done < count; done += CHUNK_ELEMENTS) {
            Chunk chunk;
            size_t length = count - done < CHUNK_ELEMENTS ? count - done : CHUNK_ELEMENTS;
            if (fread(&chunk, width, length, input->file) != length) return FAIL_READ(diag, input->path, EIO);
            if (variable->swapped) swap_bytes(&chunk, length * width, width);
            for (size_t k = 0; k < length; k++)
                numbers[(done + k) * parts + part] = element_of(&chunk, variable->precision, k);
        }
    return SLF_OK;
}

static bool are_codes(const double *numbers, size_t count, double most) {
    for (size_t k = 0; k < count; k++)
        if (!(numbers[k] >= 0 && numbers[k] <= most)) return false;
    return true;
}

/* MATLAB stores a character as its code, and Octave as its bytes in UTF-8, which is only looked for in one row. */
static slf_status to_characters(const Choice *choice, const slf_value *codes, slf_value **out, slf_diag *diag) {
    slf_array shape = *slf_value_array(codes);
    const double *numbers = shape.data;
    size_t count = count_elements(codes);
    if (shape.is_complex || !are_codes(numbers, count, UINT16_MAX))
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' is corrupt: '%s' is marked as text, and is none; save it again",
                    choice->input->path, choice->name.text);
    if (shape.dims[0] == 1 && are_codes(numbers, count, UINT8_MAX)) {
        unsigned char *bytes = malloc(count + 1);
        for (size_t k = 0; bytes && k < count; k++) bytes[k] = (unsigned char)numbers[k];
        slf_status status = bytes ? characters_from_bytes(choice, shape, (char *)bytes, out, diag) : FAIL_MEMORY(diag);
        free(bytes);
        return status;
    }
    shape.element_class = SLF_CHAR;
    slf_status status = slf_array_new(&shape, out, diag);
    for (size_t k = 0; !status && k < count; k++) ((uint16_t *)slf_value_array(*out)->data)[k] = (uint16_t)numbers[k];
    return status;
}

slf_status mat4_read(const Input *input, slf_value **out, slf_diag *diag) {
    Choice choice = {.input = input};
    Variable variable = {0};
    slf_status status = choose_variable(&choice, &variable, diag);
    if (status) return status;
    if (variable.form == SPARSE) return FAIL_HOLDS(diag, &choice, HOLDS_SPARSE);
    if (variable.machine > BIG_ENDIAN_IEEE) return FAIL_HOLDS(diag, &choice, "the numbers of a VAX or a Cray");
    if (variable.form == FULL) return read_numbers(input, &variable, out, diag);
    slf_value *codes = NULL;
    status = read_numbers(input, &variable, &codes, diag);
    if (!status) status = to_characters(&choice, codes, out, diag);
    slf_value_free(codes);
    return status;
}

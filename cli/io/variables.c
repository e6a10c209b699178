/* Picks a file's variable by its name, and turns stored bytes into MATLAB's characters. */
#include "io/variables.h"

#include "io/values.h"

#include <stdlib.h>

bool choice_offer(Choice *choice, const char *name, size_t length) {
    Excerpt shown = excerpt(name, length);
    const char *wanted = choice->input->variable;
    bool is_wanted = wanted ? strlen(wanted) == length && memcmp(wanted, name, length) == 0
                            : !choice->is_found || strcmp(shown.text, choice->name.text) == 0;
    size_t used = strlen(choice->present);
    if (!is_wanted || !choice->is_found)
        snprintf(choice->present + used, sizeof choice->present - used, "%s%s", used ? ", " : "", shown.text);
    if (is_wanted) choice->name = shown;
    choice->is_found |= is_wanted;
    choice->has_others |= !is_wanted;
    return is_wanted;
}

slf_status choice_settle(const Choice *choice, slf_diag *diag) {
    const char *path = choice->input->path, *wanted = choice->input->variable;
    if (choice->is_found && (wanted || !choice->has_others)) return SLF_OK;
    if (!choice->has_others) return FAIL(diag, SLF_ERR_SOURCE, "'%s' has no variables; save it again", path);
    if (wanted)
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' has no variable '%s'; it has %s", path, wanted, choice->present);
    return FAIL(diag, SLF_ERR_USAGE, "'%s' has several variables (%s); name one, as in %s:%s", path, choice->present,
                path, choice->name.text);
}

bool is_ascii(const char *bytes, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (bytes[k] & 0x80) return false;
    return true;
}

/* slf_chars_new stops at a NUL, so each goes through as a 1 and is put back. */
slf_status characters_from_utf8(const char *bytes, size_t count, slf_value **out, slf_diag *diag) {
    char *text = calloc(count + 1, 1);
    if (!text) return FAIL_MEMORY(diag);
    for (size_t k = 0; k < count; k++) text[k] = bytes[k] ? bytes[k] : 1;
    slf_status status = slf_chars_new(text, out, diag);
    uint16_t *unit = status ? NULL : slf_value_array(*out)->data;
    for (size_t k = 0; unit && k < count; k++) {
        if (text[k] != 1) continue;
        while (*unit != 1) unit++;
        *unit++ = (uint16_t)bytes[k];
    }
    free(text);
    return status;
}

slf_status characters_from_bytes(const Choice *choice, slf_array shape, const char *bytes, slf_value **out,
                                 slf_diag *diag) {
    shape.element_class = SLF_CHAR;
    size_t count = (size_t)shape_count(&shape);
    if (!is_ascii(bytes, count)) {
        if (shape.ndims != 2 || shape.dims[0] != 1)
            return FAIL_HOLDS(diag, choice, "rows of text beyond ASCII, stored as bytes that may not line up");
        slf_status status = characters_from_utf8(bytes, count, out, diag);
        if (status != SLF_ERR_USAGE) return status;
    }
    slf_status status = slf_array_new(&shape, out, diag);
    for (size_t k = 0; !status && k < count; k++) ((uint16_t *)slf_value_array(*out)->data)[k] = (uint8_t)bytes[k];
    return status;
}

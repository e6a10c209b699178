/* Reads a call's arguments: their signature, which keys the cache, and the arrays that become parameters. */
#include "api/program.h"

#include <string.h>

static void put_number(Text *signature, int64_t number) { text_append(signature, (char *)&number, sizeof number); }
static void put_string(Text *signature, const char *string) { text_append(signature, string, strlen(string) + 1); }

static void put_characters(Text *signature, const slf_array *array) {
    int64_t count = 1;
    for (int axis = 0; axis < array->ndims; axis++) count *= array->dims[axis];
    for (int64_t i = 0; i < count; i++) {
        const char *unit = array->data;
        int64_t rest = i;
        for (int axis = 0; axis < array->ndims; axis++) {
            unit += rest % array->dims[axis] * array->strides[axis];
            rest /= array->dims[axis];
        }
        text_append(signature, unit, sizeof(uint16_t));
    }
}

static void describe_array(Call *call, Text *signature, const slf_value *value) {
    const slf_array *array = &value->array;
    char traits[] = {(char)array->element_class, (char)(array->is_complex != 0), (char)(array->device != NULL)};
    text_append(signature, traits, sizeof traits);
    if (value_is_parameter(value))
        VEC_PUSH(&call->ctx, call->arguments, (Argument){.array = array});
    else if (array->device)
        fail_at(&call->ctx, NO_SPAN, SLF_ERR_USAGE, "an array of characters must be in host memory");
    else
        put_characters(signature, array);
}

static void describe(Call *call, Text *signature, const slf_value *value, int depth) {
    if (depth > MAX_NESTING)
        fail_at(&call->ctx, NO_SPAN, SLF_ERR_UNSUPPORTED, "an argument nests cells and structs more than %d deep",
                MAX_NESTING);
    int64_t counts[] = {value->kind, value->array.ndims, (int64_t)value->field_count};
    text_append(signature, (const char *)counts, sizeof counts);
    text_append(signature, (const char *)value->array.dims, (size_t)value->array.ndims * sizeof *value->array.dims);
    if (value->kind == SLF_ARRAY) describe_array(call, signature, value);
    if (value->kind == SLF_STRING) put_string(signature, value->string);
    for (size_t i = 0; i < value->field_count; i++) put_string(signature, value->fields[i]);
    for (size_t i = 0; i < value->item_count; i++) describe(call, signature, value->items[i], depth + 1);
}

static void note_supplied_results(Call *call, const Request *request) {
    for (size_t i = 0; request->results && i < request->nresults; i++) {
        const slf_value *result = request->results[i];
        if (!result) continue;
        if (result->kind != SLF_ARRAY)
            fail_at(&call->ctx, NO_SPAN, SLF_ERR_USAGE, "the value supplied for result %zu is not an array", i + 1);
        VEC_PUSH(&call->ctx, call->supplied, &result->array);
    }
}

void request_describe(Call *call, Request *request) {
    if (request->nargs > MAX_ITEMS || request->nresults > MAX_ITEMS)
        fail_at(&call->ctx, NO_SPAN, SLF_ERR_UNSUPPORTED,
                "a call may have at most %d arguments and as many results; put them in numeric arrays", MAX_ITEMS);
    call_drop_arguments(call);
    request->signature = (Text){.ctx = &call->ctx};
    put_number(&request->signature, (int64_t)request->nresults);
    put_number(&request->signature, request->has_state);
    put_number(&request->signature, call->options.as_statement != 0);
    put_number(&request->signature, (intptr_t)call->device);
    for (size_t i = 0; i < request->nargs; i++) {
        if (!request->args || !request->args[i])
            fail_at(&call->ctx, NO_SPAN, SLF_ERR_USAGE, "argument %zu is NULL", i + 1);
        describe(call, &request->signature, request->args[i], 0);
    }
    put_number(&request->signature, (int64_t)request->answers.count);
    for (size_t i = 0; i < request->answers.count; i++)
        describe(call, &request->signature, request->answers.items[i], 0);
    note_supplied_results(call, request);
    request_describe_layout(call, request);
}

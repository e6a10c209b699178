/* Turns the yields of a run into the values that the caller gets. */
#include "api/program.h"
#include "runtime/array_file.h"
#include "runtime/region.h"

void results_announce(Call *call, const ResultForm *forms, Yield *yields, slf_value *const *results, size_t nresults) {
    for (size_t i = 0; i < nresults; i++) {
        if (forms[i].kind != SLF_ARRAY) continue;
        if (results[i])
            yields[forms[i].yield].supplied = &results[i]->array;
        else if (call->options.place_result && !call->options.keep_on_device)
            yields[forms[i].yield].place =
                arena_copy(&call->ctx, &(ResultPlace){i, forms[i].element_class}, 1, sizeof(ResultPlace));
    }
}

static bool is_all_real(Call *call, const slf_array *array) {
    enum { AT_FIRST = 8, AT_A_TIME = 1024 };
    double numbers[2 * AT_A_TIME];
    ElemType elem = array->element_class == SLF_SINGLE ? T_F32 : T_F64;
    for (Region part = region_of_all(array); part.start < part.pitch; part.start += part.width) {
        int64_t most = part.start ? AT_A_TIME : AT_FIRST;
        part.width = most < part.pitch - part.start ? most : part.pitch - part.start;
        call_check(call, region_copy(array, part, TO_DEVICE, numbers, part.width, call->diag));
        for (size_t i = 0; i < (size_t)part.width; i++)
            if (scalar_load(elem, numbers, 2 * i + 1).f != 0) return false;
    }
    return true;
}

static slf_value **copy_of(Call *call, const slf_array *array, slf_device *device) {
    slf_value **copy = call_new_array(call, array, device);
    call_transfer(call, &(*copy)->array, array);
    return copy;
}

static slf_array yield_as(const Yield *yields, const ResultForm *form) {
    slf_array array = yields[form->yield].array;
    array.element_class = form->element_class;
    return array;
}

static slf_value **copy_off_device(Call *call, const slf_array *array, const ResultPlace *place) {
    slf_value **copy = call_new_result(call, array, place);
    call_transfer(call, &(*copy)->array, array);
    return copy;
}

static slf_value **build_array(Call *call, const ResultForm *form, Yield *yields) {
    Yield *yield = &yields[form->yield];
    slf_array array = yield_as(yields, form);
    slf_device *device = call->options.keep_on_device && form->element_class != SLF_CHAR ? call->device : NULL;
    slf_value **value = yield->owner;
    if (value &&
        (yield->place ? yield->is_placed
                      : (*value)->array.device == device && (*value)->array.element_class == form->element_class))
        yield->owner = NULL;
    else
        value = device ? copy_of(call, &array, device) : copy_off_device(call, &array, yield->place);
    if (!form->narrows || !array.is_complex || device || !is_all_real(call, &(*value)->array)) return value;
    slf_array real_parts = (*value)->array;
    real_parts.is_complex = 0;
    return copy_off_device(call, &real_parts, yield->place);
}

static slf_value **build_value(Call *call, const ResultForm *form, Yield *yields) {
    if (form->kind == SLF_ARRAY) return build_array(call, form, yields);
    slf_value **value = call_value_slot(call);
    if (form->kind == SLF_STRING)
        call_check(call, slf_string_new(form->string, value, call->diag));
    else if (form->kind == SLF_CELL)
        call_check(call, slf_cell_new(form->ndims, form->dims, value, call->diag));
    else
        call_check(call, slf_struct_new(form->ndims, form->dims, form->fields, form->field_count, value, call->diag));
    for (size_t i = 0; i < form->item_count; i++) {
        slf_value **slot = build_value(call, &form->items[i], yields);
        slf_value *item = *slot;
        *slot = NULL;
        size_t fields = form->field_count;
        call_check(call, slf_value_set(*value, fields ? i / fields : i, fields ? form->fields[i % fields] : NULL, item,
                                       call->diag));
    }
    return value;
}

static const char *array_in_words(Context *ctx, const slf_array *array) {
    Text text = {.ctx = ctx};
    for (int axis = 0; axis < array->ndims; axis++)
        text_printf(&text, "%s%lld", axis ? "x" : "", (long long)array->dims[axis]);
    text_printf(&text, " %s%s", array->is_complex ? "complex " : "", slf_class_name(array->element_class));
    return text_string(&text);
}

/* A real array may be supplied for a result that would be real if it were new. */
static void narrow_for(Call *call, const ResultForm *form, Yield *yield, const slf_array *supplied) {
    if (!form->narrows || !yield->array.is_complex || supplied->is_complex) return;
    bool is_readable = array_on_host(&yield->array) || array_in_file(&yield->array);
    slf_array parts = is_readable ? yield->array : (*copy_of(call, &yield->array, NULL))->array;
    if (!is_all_real(call, &parts)) return;
    yield->array = parts;
    yield->array.is_complex = 0;
}

static void check_supplied(Call *call, const ResultForm *form, const Yield *yields, const slf_array *to, size_t index) {
    if (form->kind != SLF_ARRAY)
        fail_at(&call->ctx, NO_SPAN, SLF_ERR_USAGE, "result %zu is not an array, so it cannot be supplied; pass NULL",
                index + 1);
    slf_array from = yield_as(yields, form);
    if (!arrays_agree(&from, to))
        fail_at(&call->ctx, NO_SPAN, SLF_ERR_USAGE, "result %zu is %s, but the array supplied for it is %s", index + 1,
                array_in_words(&call->ctx, &from), array_in_words(&call->ctx, to));
}

/* A yield may be an argument as it came, which filling a supplied result could then overwrite. */
static void move_out_of_the_way(Call *call, Yield *yield) {
    if (yield->is_delivered) return;
    if (yield->supplied && yield->supplied->data == yield->array.data && array_is_dense(yield->supplied) &&
        array_is_dense(&yield->array))
        return;
    for (size_t i = 0; i < call->supplied.count; i++)
        if (arrays_overlap(call->supplied.items[i], &yield->array))
            yield->array = (*copy_of(call, &yield->array, yield->array.device))->array;
}

slf_value ***results_build(Call *call, const ResultForm *forms, Yield *yields, slf_value *const *results,
                           size_t nresults) {
    slf_value ***built = NEW_ARRAY(&call->ctx, slf_value **, nresults);
    for (size_t i = 0; i < nresults; i++) {
        if (!results[i]) continue;
        if (forms[i].kind == SLF_ARRAY) narrow_for(call, &forms[i], &yields[forms[i].yield], &results[i]->array);
        check_supplied(call, &forms[i], yields, &results[i]->array, i);
    }
    for (size_t i = 0; i < nresults; i++) {
        if (results[i])
            move_out_of_the_way(call, &yields[forms[i].yield]);
        else
            built[i] = build_value(call, &forms[i], yields);
    }
    for (size_t i = 0; i < nresults; i++) {
        if (!results[i]) continue;
        slf_array from = yield_as(yields, &forms[i]);
        if (from.data != results[i]->array.data) call_transfer(call, &results[i]->array, &from);
    }
    return built;
}

void results_hand_over(slf_value ***built, slf_value **results, size_t nresults) {
    for (size_t i = 0; i < nresults; i++) {
        if (!built[i]) continue;
        results[i] = *built[i];
        *built[i] = NULL;
    }
}

/* A MATLAB value while a function is being specialised. An array's elements are an IR node; everything else (a cell's
 * size, a struct's fields, a string's text) is known outright. Values never change: copy one to make another. */
#ifndef SLF_FRONT_VALUE_H
#define SLF_FRONT_VALUE_H

#include "ir/build.h"

typedef struct Evaluator Evaluator;

typedef struct {
    Context *ctx;
    IrBuilder *b; /* b->span is the place in the user's code that is being evaluated */
    Evaluator *evaluator;
} Compiler;

typedef struct Value Value;
typedef struct Handle Handle;

typedef enum { VALUE_ARRAY, VALUE_STRING, VALUE_CELL, VALUE_STRUCT, VALUE_HANDLE } ValueKind;

/* Negating the indices (modulo the extents) on all of `axes` at once conjugates the array. */
typedef struct {
    unsigned axes;     /* a bit each; 0 if nothing is known */
    IrNode *condition; /* a T_BOOL scalar that says whether it holds; NULL if it always does */
} Symmetry;

/* Says that an array is whole(mask), so that it can be worked on and stored back without being compacted. */
typedef struct {
    IrNode *mask;
    const Value *whole; /* of the mask's shape */
} Selection;

/* Says that `product` is column * row: a matrix product, which may fuse into a sum. */
typedef struct {
    IrNode *product, *column, *row;
} OuterProduct;

struct Value {
    ValueKind kind;

    /* VALUE_ARRAY */
    slf_class element_class;
    IrNode *node; /* of class_elem(element_class) */
    bool narrows; /* stored as complex, but real to MATLAB if every imaginary part is zero */
    Symmetry symmetry;
    const Selection *selection; /* or NULL */
    const OuterProduct *outer;  /* or NULL; it only counts while its product is `node` */

    /* VALUE_STRING: one "string", in UTF-8. Text in single quotes is an array of SLF_CHAR. */
    const char *string;
    const struct Template *deferred; /* if not NULL, the text instead; see BUILTIN_SHOWS_TEXT */

    /* VALUE_CELL and VALUE_STRUCT */
    int ndims; /* 2 or more, without trailing ones past the second */
    const int64_t *dims;
    const char *const *fields;
    size_t field_count;
    const Value *const *items; /* a cell's elements, or a struct's at [element * field_count + field] */
    const char *class_name;    /* a struct that stands for an object, such as "MException"; else NULL */

    /* VALUE_HANDLE */
    const Handle *handle;
};

/* ---- Classes ---- */

ElemType class_elem(slf_class element_class); /* T_BOOL for logical, T_U16 for char */
const char *class_name(slf_class element_class);
bool class_from_name(const char *name, slf_class *out);
static inline bool class_is_float(slf_class element_class) { return element_class <= SLF_SINGLE; }
static inline bool class_is_integer(slf_class element_class) {
    return element_class >= SLF_INT8 && element_class <= SLF_UINT64;
}

/* ---- Arrays ---- */

/* Fails if an array of this shape could have more than MAX_ELEMENTS, in all or along one axis. */
void limit_elements(Compiler *c, const Shape *shape);
/* The class follows from the element type, and T_INDEX becomes double. A complex one narrows, as the result of
 * nearly every MATLAB operation does. */
const Value *value_of(Compiler *c, IrNode *node);
/* The same with a given class: for char, and for results that keep the class of an operand. */
const Value *value_array(Compiler *c, slf_class element_class, IrNode *node);
/* A copy to adjust before anyone else sees it. */
Value *value_copy(Compiler *c, const Value *value);
const Value *value_number(Compiler *c, double number);
const Value *value_bool(Compiler *c, bool truth);
const Value *value_empty(Compiler *c); /* [] */
const Value *value_zeros(Compiler *c, slf_class element_class, bool is_complex, const Shape *shape);
/* A constant; `data` is copied. */
const Value *value_constant(Compiler *c, slf_class element_class, const int64_t *dims, int ndims, const void *data);
/* A row of characters; 0x0 if there are none. */
const Value *value_chars(Compiler *c, const char *utf8);

/* ---- The other kinds. Their constructors keep `fields` and `items`, and copy `dims`. ---- */

/* Fails if a cell or a struct array of this shape would have more than MAX_ITEMS elements. */
void limit_items(Compiler *c, const Shape *shape);
const Value *value_string(Compiler *c, const char *utf8);
const Value *value_cell(Compiler *c, const int64_t *dims, int ndims, const Value *const *items);
const Value *value_cell_row(Compiler *c, const Value *const *items, size_t count);
const Value *value_struct(Compiler *c, const int64_t *dims, int ndims, const char *const *fields, size_t field_count,
                          const Value *const *items);
const Value *value_empty_struct(Compiler *c); /* 1x1, without fields */

size_t value_count(const Value *container);              /* the elements of a cell or a struct array */
int value_field_index(const Value *s, const char *name); /* -1 if there is none */
const Value *value_field(const Value *s, size_t element, const char *name); /* NULL if there is none */
size_t value_item_count(const Value *container);                            /* the length of `items` */
const Value *value_with_item(Compiler *c, const Value *container, size_t position, const Value *item);
const Value *value_add_field(Compiler *c, const Value *s, const char *name); /* as [], unless it is there */
/* Sets the field of one element. A new field is [] in the others. */
const Value *value_with_field(Compiler *c, const Value *s, size_t element, const char *name, const Value *item);

/* ---- Any kind ---- */

Shape value_shape(Compiler *c, const Value *value);
const char *value_class_name(const Value *value); /* as class() gives it */
bool value_is_text(const Value *value);           /* a string, or characters in at most one row */
static inline bool value_is_complex(const Value *value) {
    return value->kind == VALUE_ARRAY && value->node->type.is_complex;
}
/* Whether it is 1x1, or without elements, whatever happens at run time. */
bool value_is_scalar(const Value *value);
bool value_is_empty(const Value *value);

/* Whether it is free of handles and objects, which exist only while a function is being specialised. */
bool value_can_leave(const Value *value);

/* For messages: "3x4", with "?" for an extent that is only known at run time; and "a 3x4 double". */
const char *shape_text(Compiler *c, const Shape *shape);
const char *value_text(Compiler *c, const Value *value);

#endif

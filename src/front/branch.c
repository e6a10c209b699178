/* A branch whose condition is a run-time value. Both sides run, each into its own block and on its own copy of the
 * variables; then whatever differs between them becomes a result of the IF. */
#include "front/evaluator.h"

#include "front/hoist.h"
#include "front/join.h"
#include "front/packed.h"

/* A side of at most this many scalar steps is computed either way, and selected. */
enum { MAX_SELECTED_NODES = 12 };
/* Loops with more rounds than this are not worth unrolling for a branch that may never be taken. */
enum { CHEAP_UNROLL = 64 };

typedef struct Branch Branch;

typedef struct {
    const Branch *branch;
    bool taken;
    IrBlock *block;
    Store store;
    const Value **results;
    Failure *failure;
} Side;

typedef struct {
    IrNode **destination;
    IrNode *nodes[2];
} Yield;

struct Branch {
    IrNode *condition;
    BranchFn *run;
    void *data;
    const Value **results;
    int count;
    const NameSet *live;
    Store entry;
    Side sides[2]; /* taken, then not */
    VEC(Yield) yields;
    size_t slot; /* the one being merged; past the store's for a result */
};

/* ---- Merging ---- */

_Noreturn static void fail_to_merge(Compiler *c, const Branch *branch, const Value *x, const Value *y) {
    const char *name = branch->slot < branch->entry.count ? slot_name(c, branch->slot) : "the result";
    fail_to_join(c, name, y, x, "under a condition that depends on the data");
}

static void merge_nodes(Compiler *c, Branch *branch, IrNode **destination, IrNode *x, IrNode *y) {
    *destination = x;
    if (x != y) VEC_PUSH(c->ctx, branch->yields, (Yield){destination, {x, y}});
}

static slf_class merged_class(Compiler *c, const Branch *branch, const Value *x, const Value *y) {
    if (x->element_class == y->element_class) return x->element_class;
    const IrBlock *outside = branch->sides[0].block->parent;
    bool x_widens = in_scope(x->node, outside) && class_may_widen(x, y->element_class);
    bool y_widens = in_scope(y->node, outside) && class_may_widen(y, x->element_class);
    bool are_floats = class_is_float(x->element_class) && class_is_float(y->element_class);
    if (branch->condition->known != KNOWN_INSIDE || (!x_widens && !y_widens && !are_floats))
        fail_to_merge(c, branch, x, y);
    if (!x_widens && !y_widens) return SLF_DOUBLE;
    return x_widens && !(y_widens && value_is_empty(y)) ? y->element_class : x->element_class;
}

static const Value *merge_arrays(Compiler *c, Branch *branch, const Value *x, const Value *y) {
    Value *merged = value_copy(c, &(Value){.kind = VALUE_ARRAY, .element_class = merged_class(c, branch, x, y)});
    bool is_complex = value_is_complex(x) || value_is_complex(y);
    merged->narrows = x->narrows || y->narrows || value_is_complex(x) != value_is_complex(y);
    IrNode *nodes[2];
    for (int side = 0; side < 2; side++) {
        c->b->block = branch->sides[side].block;
        nodes[side] = conform(c, side ? y->node : x->node, merged->element_class, is_complex);
    }
    merge_nodes(c, branch, &merged->node, nodes[0], nodes[1]);
    unsigned axes = merged->symmetry.axes = x->symmetry.axes ? x->symmetry.axes : y->symmetry.axes;
    IrNode *x_holds = symmetry_holds(c, x, axes);
    IrNode *y_holds = symmetry_holds(c, y, axes);
    if (!is_known_true(x_holds) || !is_known_true(y_holds))
        merge_nodes(c, branch, &merged->symmetry.condition, x_holds, y_holds);
    return merged;
}

/* What the side that does not define an array yields for it. */
static const Value *filler(Compiler *c, const Branch *branch, int side, const Value *like) {
    c->b->block = branch->sides[side].block;
    Shape shape = like->node->type.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (!in_scope(shape.dims[axis].extent, c->b->block)) shape.dims[axis] = ir_static_dim(c->b, 0);
    Value *zeros = value_copy(c, value_zeros(c, like->element_class, value_is_complex(like), &shape));
    zeros->narrows = like->narrows;
    return zeros;
}

static const Value *packed_to_match(Compiler *c, const Branch *branch, int side, const Value *value,
                                    const Value *other) {
    if (!value || is_packed(value) || !is_packed(other)) return value;
    c->b->block = branch->sides[side].block;
    const Value *packed = pack_like(c, value, other);
    return packed ? packed : value;
}

/* One of the two may be NULL. */
static const Value *merge_values(Compiler *c, Branch *branch, const Value *x, const Value *y) {
    const Value *any = x ? x : y;
    if (x == y || ((!x || !y) && value_in_scope(any, branch->sides[0].block->parent))) return any;
    if (x && y && (x->kind != y->kind || (x->kind != VALUE_ARRAY && !same_outline(x, y))))
        fail_to_merge(c, branch, x, y);
    if (any->kind == VALUE_ARRAY)
        return merge_arrays(c, branch, x ? x : filler(c, branch, 0, y), y ? y : filler(c, branch, 1, x));
    if (any->kind == VALUE_HANDLE && (!x || !y)) fail_to_merge(c, branch, x, y);
    if (any->kind != VALUE_CELL && any->kind != VALUE_STRUCT) return any;

    size_t count = value_item_count(any);
    const Value **items = NEW_ARRAY(c->ctx, const Value *, count);
    descend(c);
    for (size_t i = 0; i < count; i++)
        items[i] = merge_values(c, branch, x ? x->items[i] : NULL, y ? y->items[i] : NULL);
    c->evaluator->at.depth--;
    Value *merged = value_copy(c, any);
    merged->items = items;
    return merged;
}

static void merge_slot(Compiler *c, Branch *branch, Slot *merged) {
    Slot x = slot_in(c, &branch->sides[0].store, branch->slot);
    Slot y = slot_in(c, &branch->sides[1].store, branch->slot);
    if (x.value == y.value && !x.defined && !y.defined) {
        *merged = (Slot){.value = x.value, .is_dead = x.is_dead && y.is_dead};
        return;
    }
    x.value = packed_to_match(c, branch, 0, x.value, y.value);
    y.value = packed_to_match(c, branch, 1, y.value, x.value);
    *merged = (Slot){.value = merge_values(c, branch, x.value, y.value), .is_dead = x.is_dead && y.is_dead};
    if ((x.is_dead && !y.defined) || (y.is_dead && !x.defined)) return;
    if (!x.defined && !y.defined && !x.value == !y.value) return;
    IrNode *x_defined = x.defined ? x.defined : ir_bool(c->b, x.value != NULL);
    IrNode *y_defined = y.defined ? y.defined : ir_bool(c->b, y.value != NULL);
    merge_nodes(c, branch, &merged->defined, x_defined, y_defined);
}

static bool is_selectable(const Branch *branch) {
    for (int side = 0; side < 2; side++) {
        const IrNodes *nodes = &branch->sides[side].block->nodes;
        if (nodes->count > MAX_SELECTED_NODES) return false;
        for (size_t i = 0; i < nodes->count; i++) {
            const IrNode *node = nodes->items[i];
            if (ir_op_props(node->op) != OP_PURE || !ir_is_scalar(node)) return false;
            if (node->op == IR_MAP && fn_info(node->as.fn)->props & FN_LIBM) return false;
        }
    }
    for (size_t i = 0; i < branch->yields.count; i++)
        if (!ir_is_scalar(branch->yields.items[i].nodes[0]) || !ir_is_scalar(branch->yields.items[i].nodes[1]))
            return false;
    return true;
}

static void emit_selects(Compiler *c, const Branch *branch) {
    Table replaced = {0};
    for (size_t i = 0; i < branch->yields.count; i++) {
        const Yield *yield = &branch->yields.items[i];
        IrNode *x = hoist(c->b, yield->nodes[0], c->b->block, &replaced);
        IrNode *y = hoist(c->b, yield->nodes[1], c->b->block, &replaced);
        *yield->destination = ir_select(c->b, branch->condition, x, y);
    }
}

static void emit_if(Compiler *c, const Branch *branch) {
    for (size_t i = 0; i < branch->yields.count; i++)
        for (int side = 0; side < 2; side++)
            VEC_PUSH(c->ctx, branch->sides[side].block->yields, branch->yields.items[i].nodes[side]);
    IrNode *node = ir_if(c->b, branch->condition, branch->sides[0].block, branch->sides[1].block);
    for (size_t i = 0; i < branch->yields.count; i++)
        *branch->yields.items[i].destination = ir_result(c->b, node, (int)i);
}

static void merge_sides(Compiler *c, void *data) {
    Branch *branch = data;
    Store merged = store_copy(c, &branch->entry);
    for (branch->slot = 0; branch->slot < merged.count; branch->slot++)
        merge_slot(c, branch, &merged.items[branch->slot]);
    for (int i = 0; i < branch->count; i++)
        branch->results[i] = merge_values(c, branch, branch->sides[0].results[i], branch->sides[1].results[i]);
    c->b->block = branch->sides[0].block->parent;
    if (is_selectable(branch))
        emit_selects(c, branch);
    else
        emit_if(c, branch);
    Store spent[] = {c->evaluator->store, branch->entry, branch->sides[0].store, branch->sides[1].store};
    for (size_t i = 0; i < COUNT_OF(spent); i++) store_recycle(c, spent[i]);
    c->evaluator->store = merged;
}

/* ---- Running the sides ---- */

static void run_side(Compiler *c, void *data) {
    Side *side = data;
    const Branch *branch = side->branch;
    SrcSpan span = c->b->span;
    c->b->block = side->block;
    establish(c, side->taken ? branch->condition : ir_unary(c->b, FN_NOT, branch->condition));
    branch->run(c, branch->data, side->taken, side->results);
    if (branch->live) clear_dead(c, branch->live);
    c->b->block = side->block->parent;
    c->b->span = span;
}

static Failure *try_side(Compiler *c, Branch *branch, bool taken) {
    Evaluator *ev = c->evaluator;
    Side *side = &branch->sides[!taken];
    *side = (Side){.branch = branch, .taken = taken, .block = ir_block_new(c->b, c->b->block)};
    side->results = NEW_ARRAY(c->ctx, const Value *, branch->count);
    size_t kept_slots = ev->kept_slots;
    side->failure = attempt(c, run_side, side);
    side->store = ev->store;
    ev->store = store_copy(c, &branch->entry);
    ev->kept_slots = kept_slots;
    return side->failure;
}

static bool unrolling_is_cheap(const Compiler *c) {
    double rounds = 1;
    for (const StagedLoop *loop = c->evaluator->at.loop; loop; loop = loop->outer) rounds *= loop->count->range.hi;
    return rounds <= CHEAP_UNROLL;
}

/* Deals with a side that failed, and tells which side is left to run unconditionally. */
static bool settle_failure(Compiler *c, const Branch *branch, const Side *side) {
    const Failure *failure = side->failure;
    bool is_unstageable = failure->kind == FAILURE_UNSTAGEABLE;
    if (branch->condition->known != KNOWN_INSIDE && (is_unstageable || c->evaluator->at.open_tries))
        return need_truth(c, branch->condition, "a condition");
    IrNode *negated = ir_unary(c->b, FN_NOT, branch->condition);
    if (is_unstageable || (c->evaluator->at.open_tries && failure->status == SLF_ERR_SOURCE)) {
        if (is_unstageable && unrolling_is_cheap(c)) fail_again(c, failure);
        if (assume_numbered(c, side->taken ? negated : branch->condition, ASSUME_NOT_TAKEN)) return !side->taken;
        if (is_unstageable) fail_again(c, failure);
        fail_uncatchable(c);
    }
    c->b->block = side->block;
    emit_failure(c, failure);
    c->b->block = side->block->parent;
    ir_if(c->b, side->taken ? branch->condition : negated, side->block, ir_block_new(c->b, c->b->block));
    establish(c, side->taken ? negated : branch->condition);
    return !side->taken;
}

/* Returns true if the branch is done. Otherwise *taken is the one side that can go on. */
static bool stage_both_sides(Compiler *c, Branch *branch, bool *taken) {
    limit_control_depth(c);
    branch->entry = store_copy(c, &c->evaluator->store);
    if (try_side(c, branch, true) || try_side(c, branch, false)) {
        *taken = settle_failure(c, branch, &branch->sides[!branch->sides[0].failure]);
        return false;
    }
    const Failure *failure = attempt(c, merge_sides, branch);
    if (!failure) return true;
    if (branch->condition->known == KNOWN_INSIDE) fail_again(c, failure);
    *taken = need_truth(c, branch->condition, "a condition");
    return false;
}

void stage_branch(Compiler *c, IrNode *condition, BranchFn *run, void *data, const Value **results, int count,
                  const NameSet *live) {
    condition = settled(c, condition);
    bool taken = false;
    /* Recursion is inlined, so the test that ends it has to be decided. */
    Known decided = c->evaluator->at.frame->is_recursive ? KNOWN_DEVICE : KNOWN_HOST;
    if (condition->known <= decided || is_known_true(condition) || is_known_false(condition)) {
        taken = need_truth(c, condition, "a condition");
    } else {
        Branch *branch = NEW(c->ctx, Branch);
        *branch = (Branch){
            .condition = condition, .run = run, .data = data, .results = results, .count = count, .live = live};
        if (stage_both_sides(c, branch, &taken)) return;
    }
    run(c, data, taken, results);
}

void stage_if(Compiler *c, IrNode *condition, BranchFn *branch, void *data, const Value **results, int count) {
    stage_branch(c, condition, branch, data, results, count, NULL);
}

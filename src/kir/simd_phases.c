#include "kir/simd_phases.h"

/* ---- Values between PHASEs ---- */

static void copy_node(Phases *p, const KNode *source);

static bool is_computed_again(const KNode *node) {
    if (node->op == K_FN) return node->elem == T_INDEX || (!node->from_memory && !node->varies);
    return node->op == K_PART || (node->op == K_LOAD && !simd_changes(node->as.array));
}

static bool is_in_scope(const KBuilder *b, const KNode *node) {
    return !node || !node->block || kir_block_within(b->block, node->block);
}

static void bring_into_scope(Phases *p, const KNode *source) {
    Copier *c = &p->copier;
    if (!source->block || source->op == K_VAR) return;
    KComplex *value = &c->values[source->id];
    if (is_in_scope(c->b, value->re) && is_in_scope(c->b, value->im)) return;
    if (is_computed_again(source)) {
        copy_node(p, source);
        return;
    }
    *value = kb_load(c->b, p->kept[source->id], kb_index(c->b, 0));
    simd_keep_range(value->re, source);
}

static void use_kept_var(Copier *c, const KNode *source, KArray *var) {
    KNode *zero = kb_index(c->b, 0);
    KNode *old = source->op == K_SET ? NULL : simd_copy_load(c, var, zero).re;
    if (source->op == K_GET) {
        simd_keep_range(c->values[source->id].re = old, source);
        return;
    }
    KNode *value = simd_copy_of(c, source->args[1]);
    simd_copy_store(c, var, zero, (KComplex){old ? kb_reduce_step(c->b, source->as.fn, old, value) : value, NULL});
}

static void copy_node(Phases *p, const KNode *source) {
    for (int k = 0; k < source->nargs; k++) bring_into_scope(p, source->args[k]);
    KArray *var = source->nargs && source->args[0]->op == K_VAR ? p->kept[source->args[0]->id] : NULL;
    if (var)
        use_kept_var(&p->copier, source, var);
    else
        simd_copy_node(&p->copier, source);
}

static void copy_block(Copier *c, const KBlock *block) {
    simd_copy_locals(c, block);
    for (size_t k = 0; k < block->nodes.count; k++) copy_node((Phases *)c, block->nodes.items[k]);
}

/* ---- PHASEs ---- */

Phases phases_start(Context *ctx, const KFunc *func) {
    return (Phases){simd_copier(ctx, func, copy_block), NEW_ARRAY(ctx, KArray *, func->node_count)};
}

KNode *phases_value(Phases *p, KNode *source) {
    bring_into_scope(p, source);
    return simd_copy_of(&p->copier, source);
}

void phases_close(Phases *p) {
    Copier *c = &p->copier;
    if (c->round) kb_end(c->b);
    c->round = NULL;
    c->stored.count = 0;
}

/* Every value is kept, and pruning drops those that no other PHASE loads. */
void phases_copy(Phases *p, const KNode *source) {
    Copier *c = &p->copier;
    if (source->op == K_COUNTER) return;
    if (!c->round) kb_phase(c->b);
    c->round = c->b->block;
    copy_node(p, source);
    if (!(kir_op_props(source->op) & K_HAS_VALUE) || is_computed_again(source)) return;
    KComplex value = c->values[source->id];
    if (source->op == K_VAR) value.re = value.re->args[0];
    KBlock *phase = c->b->block;
    c->b->block = phase->parent;
    p->kept[source->id] = kb_local(c->b, source->elem, value.im, 1, "scalar", 0);
    c->b->block = phase;
    simd_copy_store(c, p->kept[source->id], kb_index(c->b, 0), value);
}

/* ---- A local that only one PHASE touches, and afresh each time, is shared by the strip's vectors ---- */

/* `homes` has, by array id, the one PHASE's block, or the array's own scope if there are several. */
static void note_home(KNode *node, void *data) {
    if (!kir_is_load_or_store(node) || !kir_is_local(node->as.array)) return;
    const KBlock **home = (const KBlock **)data + node->as.array->id, *scope = node->as.array->scope;
    const KBlock *block = node->block;
    while (block != scope && block->parent != scope) block = block->parent;
    *home = block != scope && block->owner->op == K_PHASE && (!*home || *home == block) ? block : scope;
}

static void narrow_scopes(Context *ctx, KBlock *block, const KBlock **homes) {
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        if (node->op == K_FOR) narrow_scopes(ctx, node->as.loop.body, homes);
        for (size_t j = block->locals.count; j-- > 0 && node->op == K_PHASE;) {
            KArray *local = block->locals.items[j];
            if (homes[local->id] != node->as.loop.body) continue;
            block->locals.items[j] = block->locals.items[--block->locals.count];
            local->scope = node->as.loop.body;
            VEC_PUSH(ctx, node->as.loop.body->locals, local);
        }
    }
}

KFunc *phases_finish(Phases *p) {
    Context *ctx = p->copier.b->ctx;
    KFunc *func = p->copier.b->func;
    phases_close(p);
    kir_prune(ctx, func);
    const KBlock **homes = NEW_ARRAY(ctx, const KBlock *, func->arrays.count);
    kir_walk_block(func->body, note_home, (void *)homes);
    narrow_scopes(ctx, func->body, homes);
    kir_mark_variation(func);
    return func;
}

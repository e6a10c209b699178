/* Loads and stores under lanes. An index is taken apart into a scalar and a pattern of lanes. Where the pattern holds
 * only as a rule, as with a clamped or wrapped index or a short last group, a test picks between it and lane-by-lane
 * access. */
#include "kir/simd.h"

#include <stdlib.h>

enum {
    MAX_MEMBERS = 128,
    MAX_INDEX_DEPTH = 8,
};

/* Lane l's element is at base + offsets[l]. If `regular`, it is also at group.base + group.pattern[l] whenever
 * `condition` holds. */
typedef struct {
    KNode *base, *offsets;
    bool regular, is_guess; /* a guess is right for most vectors, if not nearly all */
    KNode *condition;
    Accesses group;
} Address;

struct StoreGroup {
    KNode *index; /* that the members' offsets count from */
    KNode *mask;
    Address address;
};

/* ---- Taking an index apart ---- */

/* The value in one lane of a node that depends on nothing else. */
static bool evaluate(const KNode *node, int lane, int depth, Scalar *out) {
    if (node->op == K_CONST || (node->op == K_BUILTIN && node->lanes)) {
        *out = node->op == K_CONST ? node->as.value : (Scalar){.i = lane};
        return true;
    }
    if (node->op != K_FN || !node->lanes || depth == MAX_INDEX_DEPTH || elem_is_float(node->elem)) return false;
    Scalar args[3] = {0};
    for (int k = 0; k < node->nargs; k++)
        if (!evaluate(node->args[k], lane, depth + 1, &args[k])) return false;
    *out = scalar_apply(node->as.fn, node->elem, node->args[node->nargs - 1]->elem, args);
    return true;
}

/* By how much an index rises from lane to lane, except where it meets a limit or wraps round. */
static bool usual_slope(const Simd *s, const KNode *index, int depth, int64_t *out) {
    *out = 0;
    for (int k = 0; k < index->linear.count; k++) {
        const KNode *atom = index->linear.terms[k].atom;
        int64_t slope = atom == s->lane;
        if (atom->lanes && atom != s->lane) {
            if (atom->op != K_FN || depth == MAX_INDEX_DEPTH) return false;
            ScalarFn fn = atom->as.fn;
            const KNode *x = atom->args[fn == FN_SELECT], *y = atom->args[atom->nargs - 1];
            bool divides = (fn == FN_DIV || fn == FN_REM) && !y->lanes && y->hi >= 4 * (int64_t)s->lanes;
            if (!divides && fn != FN_MIN && fn != FN_MAX && fn != FN_SELECT) return false;
            if (!usual_slope(s, x->lanes ? x : y, depth + 1, &slope)) return false;
            if (fn == FN_DIV) slope = 0;
        }
        if (llabs(slope) > MAX_LANES || (slope && llabs(index->linear.terms[k].factor) > INT32_MAX)) return false;
        *out += slope * index->linear.terms[k].factor;
    }
    return true;
}

static bool has_stride(const Simd *s, const Address *address, int64_t stride) {
    for (int lane = 0; lane < s->lanes; lane++)
        if (address->group.pattern[lane] != lane * stride) return false;
    return address->regular;
}

static void find_pattern(Simd *s, Address *address) {
    KBuilder *b = s->b;
    KNode *offsets = address->offsets;
    Scalar first, value;
    int64_t slope = 0;
    address->condition = kb_bool(b, true);
    address->regular = true;
    if (evaluate(offsets, 0, 0, &first)) {
        address->group.base = kb_offset(b, address->base, first.i);
        for (int lane = 0; lane < s->lanes; lane++)
            if (evaluate(offsets, lane, 0, &value)) address->group.pattern[lane] = value.i - first.i;
    } else if (usual_slope(s, offsets, 0, &slope) && llabs(slope) <= 2) {
        address->is_guess = true;
        KNode *start = simd_extract(s, offsets, kb_index(b, 0));
        address->group.base = kb_add(b, address->base, start);
        address->condition = simd_all(s, kb_binary(b, FN_EQ, offsets, kb_axpy(b, slope, s->lane, start)));
        for (int lane = 0; lane < s->lanes; lane++) address->group.pattern[lane] = lane * slope;
    } else {
        address->regular = false;
    }
}

/* `trusted`: every lane's index is in range, even if the lane holds no slice or has left its loop. */
static Address take_apart(Simd *s, KArray *array, KNode *index, bool trusted) {
    KBuilder *b = s->b;
    Address address = {.offsets = kb_index(b, 0), .group.array = array};
    for (int k = 0; k < index->linear.count; k++) {
        KTerm term = index->linear.terms[k];
        if (term.atom->lanes) address.offsets = kb_axpy(b, term.factor, term.atom, address.offsets);
    }
    address.base = kb_sub(b, index, address.offsets);
    if (address.base->lanes) return (Address){kb_index(b, 0), index, .group.array = array};
    find_pattern(s, &address);
    if (trusted) return address;
    address.condition = kb_and(b, address.condition, simd_all_present(s));
    if (s->masks.in_range) address.condition = kb_and(b, address.condition, simd_all(s, s->masks.in_range));
    return address;
}

static KNode *flat_index(Simd *s, const Storage *storage, KNode *index, int part) {
    KNode *flat = kb_axpy(s->b, storage->scale, index, kb_index(s->b, part * storage->part_offset));
    if (storage->vector_pitch) flat = kb_axpy(s->b, storage->vector_pitch, s->vector, flat);
    return storage->per_lane ? kb_add(s->b, flat, s->lane) : flat;
}

static bool is_trusted(const Simd *s, const KNode *index) {
    return !index->lanes || (!s->present && !s->masks.in_range);
}

static bool always(const KNode *condition) { return kir_is_const(condition) && condition->as.value.i; }

/* ---- Loads ---- */

static KNode *gather(Simd *s, const Address *address, int64_t offset, bool trusted) {
    KArray *array = address->group.array;
    return simd_gather(s, array,
                       simd_places(s, array, kb_offset(s->b, address->base, offset), address->offsets, trusted), 0);
}

static void add_member(Accesses *group, int64_t offset, KNode *value) {
    int k = 0;
    while (k < group->count && group->members[k].offset != offset) k++;
    if (k == MAX_MEMBERS) return;
    group->members[k] = (Member){offset, value};
    group->count += k == group->count;
}

bool simd_differ_by_constant(const KNode *x, const KNode *y) {
    if (x->linear.count != y->linear.count) return false;
    for (int k = 0; k < x->linear.count; k++)
        if (kir_factor(y, x->linear.terms[k].atom) != x->linear.terms[k].factor) return false;
    return true;
}

static bool changes_within(const KNode *node, const KBlock *body, int depth) {
    if (node->block != body) return false;
    bool changes = node->op != K_FN || depth == MAX_INDEX_DEPTH;
    for (int k = 0; k < node->nargs && !changes; k++) changes = changes_within(node->args[k], body, depth + 1);
    return changes;
}

static void add_element(const Simd *s, const KArray *array, int64_t distance, int part, Accesses *group) {
    const Storage *storage = &s->storage[array->id];
    if (llabs(distance * storage->scale) > MAX_LANES) return;
    for (int p = 0; p <= array->pair; p++)
        add_member(group, distance * storage->scale + (p - part) * storage->part_offset, NULL);
}

/* Whether two indices have the same terms, apart from a counter each. */
static bool have_same_origin(const KNode *x, const KNode *x_counter, const KNode *y, const KNode *y_counter) {
    if (x->linear.count - !!kir_factor(x, x_counter) != y->linear.count - !!kir_factor(y, y_counter)) return false;
    for (int k = 0; k < x->linear.count; k++) {
        KTerm term = x->linear.terms[k];
        if (term.atom != x_counter && kir_factor(y, term.atom) != term.factor) return false;
    }
    return true;
}

/* The fields of a record that other short loops read. The load's own loop is at round `own_round`. */
static void list_fields(Simd *s, const KNode *load, int part, int64_t own_round, Accesses *group) {
    const KNode *own = load->block->owner, *index = load->args[0];
    int64_t own_offset = index->linear.offset + own_round * kir_factor(index, own->as.loop.counter);
    for (size_t k = 0; k < own->block->nodes.count; k++) {
        const KNode *loop = own->block->nodes.items[k];
        if (loop == own || loop->op != K_EACH || !kir_is_const(loop->args[0]) || loop->args[0]->lo > MAX_LANES)
            continue;
        for (size_t j = 0; j < loop->as.loop.body->nodes.count; j++) {
            const KNode *other = loop->as.loop.body->nodes.items[j], *counter = loop->as.loop.counter;
            if (other->op != K_LOAD || other->as.array != load->as.array ||
                !have_same_origin(index, own->as.loop.counter, other->args[0], counter))
                continue;
            for (int64_t round = 0; round < loop->args[0]->lo; round++)
                add_element(s, load->as.array,
                            other->args[0]->linear.offset + round * kir_factor(other->args[0], counter) - own_offset,
                            part, group);
        }
    }
}

/* Lists the elements near a load's that its block reads too, in this round or, if its loop is unrolled, in later ones.
 * They are certain to be in range. */
static void list_neighbours(Simd *s, const KNode *load, int part, Accesses *group) {
    const KArray *array = load->as.array;
    const KNode *index = load->args[0];
    add_member(group, 0, NULL);
    if (kir_is_local(array)) return;
    int64_t step = 0, rounds = 1;
    if (s->unrolled.loop && load->block == s->unrolled.loop->as.loop.body) {
        const KNode *counter = s->unrolled.loop->as.loop.counter;
        step = kir_factor(index, counter);
        for (int k = 0; k < index->linear.count; k++) {
            const KNode *atom = index->linear.terms[k].atom;
            if (atom != counter && changes_within(atom, load->block, 0)) step = 0;
        }
        if (step) rounds = s->unrolled.rounds_left;
        const KNode *now = s->values[counter->id].re;
        if (step && kir_is_const(now)) list_fields(s, load, part, now->lo, group);
    }
    for (size_t k = 0; k < load->block->nodes.count; k++) {
        const KNode *other = load->block->nodes.items[k];
        if (other->op != K_LOAD || other->as.array != array || !simd_differ_by_constant(index, other->args[0]))
            continue;
        for (int64_t round = 0; round < rounds && round < MAX_LANES; round++)
            add_element(s, array, other->args[0]->linear.offset - index->linear.offset + round * step, part, group);
    }
}

static bool load_regular(Simd *s, Address *address, bool *moved) {
    Accesses *group = &address->group;
    if (!has_stride(s, address, 0)) return simd_load_shuffled(s, group, 0, moved);
    group->members[0].value = kb_load(s->b, group->array, group->base).re;
    return moved[0] = true;
}

/* The VARs that carry the values out of the branch go before it, but are known only once it is made. */
static bool load_guarded(Simd *s, Address *address, bool trusted, bool *moved) {
    KBuilder *b = s->b;
    Accesses *group = &address->group;
    KBlock *outer = b->block;
    KNode *branch = simd_open_detached(s);
    bool done = load_regular(s, address, moved);
    for (int k = 0; k < group->count; k++) {
        if (!moved[k]) continue;
        b->block = outer;
        KNode *var = simd_vector_var(s, kb_number(b, group->array->elem, 0));
        b->block = branch->as.branch.then;
        kb_set(b, var, group->members[k].value);
        kb_else(b);
        b->block->rare = !address->is_guess;
        kb_set(b, var, gather(s, address, group->members[k].offset, trusted));
        group->members[k].value = var;
    }
    b->block = outer;
    if (done) simd_attach(s, branch, address->condition);
    for (int k = 0; k < group->count; k++)
        if (moved[k]) group->members[k].value = kb_get(b, group->members[k].value);
    return done;
}

static uint64_t load_key(const KArray *array, const KNode *index) { return (uint64_t)array->id << 32 | index->id; }

static KNode *load_part(Simd *s, const KNode *load, int part) {
    const Storage *storage = &s->storage[load->as.array->id];
    KArray *array = storage->parts[part];
    KNode *element = simd_value(s, load->args[0]), *index = flat_index(s, storage, element, part);
    simd_flush(s, array);
    if (!index->lanes) return kb_load(s->b, array, index).re;
    KNode *known = table_get(&s->loaded, load_key(array, index));
    if (known && kir_block_within(s->b->block, known->block)) return known;

    bool trusted = is_trusted(s, element), moved[MAX_MEMBERS] = {false};
    Member members[MAX_MEMBERS];
    Address address = take_apart(s, array, index, trusted);
    address.group.members = members;
    list_neighbours(s, load, part, &address.group);
    bool done = address.regular && (always(address.condition) ? load_regular(s, &address, moved)
                                                              : load_guarded(s, &address, trusted, moved));
    if (!done) {
        Places places = simd_places(s, array, address.base, address.offsets, trusted);
        if (!simd_gather_word(s, &address.group, places, moved)) return simd_gather(s, array, places, 0);
    }
    for (int k = 0; k < address.group.count && !kir_is_local(array); k++)
        if (moved[k])
            table_put(s->ctx, &s->loaded, load_key(array, kb_offset(s->b, index, members[k].offset)), members[k].value);
    return members[0].value;
}

/* What lies before an array may be subnormal, which would slow the arithmetic of all lanes. */
static KNode *loaded_value(Simd *s, const KNode *load, int part) {
    KNode *value = kb_cast(s->b, load->elem, load_part(s, load, part));
    if (!s->masks.is_head || !value->lanes || !elem_is_float(load->elem)) return value;
    return kb_select(s->b, s->masks.active, value, kb_number(s->b, load->elem, 0));
}

KComplex simd_load(Simd *s, const KNode *load) {
    if (s->ahead[load->id].re) return s->ahead[load->id];
    KComplex value = {loaded_value(s, load, 0), NULL};
    if (load->as.array->pair) value.im = loaded_value(s, load, 1);
    return value;
}

/* ---- Stores ---- */

static void scatter(Simd *s, const StoreGroup *stores, Member member) {
    const Address *address = &stores->address;
    KNode *args[] = {kb_offset(s->b, address->base, member.offset), member.value, address->offsets, stores->mask};
    KNode *node = kb_node(s->b, K_STORE, address->group.array->elem, args, 4);
    node->as.array = address->group.array;
    node->lanes = s->lanes;
}

/* Whether the members fill the stretch that their lanes span, so that no later store could join them usefully. */
static bool is_complete(const Simd *s, const Address *address) {
    const Accesses *group = &address->group;
    for (int k = 0; k < group->count; k++)
        if (group->members[k].offset != k) return false;
    return has_stride(s, address, group->count) || has_stride(s, address, -group->count);
}

static void write_unmasked(Simd *s, StoreGroup stores) {
    const Accesses *group = &stores.address.group;
    bool moved[MAX_MEMBERS] = {false};
    KNode *streaming = s->streaming;
    if (s->masks.active || !is_complete(s, &stores.address))
        s->streaming = NULL;
    else if (!streaming)
        stores.address.group.streams = simd_lines_streaming(s, group);
    stores.mask = kb_bool(s->b, true);
    for (int k = 0; k < group->count; k++)
        if (!moved[k] && !(stores.address.regular && simd_store_shuffled(s, group, k, moved)))
            scatter(s, &stores, group->members[k]);
    s->streaming = streaming;
}

static void write_group(Simd *s, const StoreGroup *stores) {
    KBuilder *b = s->b;
    const Address *address = &stores->address;
    bool only_absent = s->present && !s->masks.active && !always(stores->mask);
    KNode *whole = only_absent ? simd_all_present(s) : simd_all(s, stores->mask);
    if (address->regular) whole = kb_and(b, whole, address->condition);
    bool guarded = kb_guard(b, whole);
    write_unmasked(s, *stores);
    if (!guarded) return;
    kb_else(b);
    b->block->rare = !s->masks.active && !address->is_guess;
    for (int k = 0; k < address->group.count; k++) scatter(s, stores, address->group.members[k]);
    kb_end(b);
}

void simd_flush(Simd *s, const KArray *array) {
    size_t kept = 0;
    for (size_t k = 0; k < s->stores.count; k++) {
        StoreGroup *stores = s->stores.items[k];
        if (!array || stores->address.group.array == array)
            write_group(s, stores);
        else
            s->stores.items[kept++] = stores;
    }
    s->stores.count = kept;
}

/* NULL if no stores to the array are waiting. */
static StoreGroup *waiting_stores(const Simd *s, const KArray *array) {
    for (size_t k = 0; k < s->stores.count; k++)
        if (s->stores.items[k]->address.group.array == array) return s->stores.items[k];
    return NULL;
}

static void queue_store(Simd *s, KArray *array, KNode *index, KNode *value, KNode *mask, bool trusted) {
    StoreGroup *stores = waiting_stores(s, array);
    if (!stores || stores->mask != mask || stores->address.group.count == MAX_MEMBERS ||
        !simd_differ_by_constant(index, stores->index)) {
        simd_flush(s, array);
        stores = NEW(s->ctx, StoreGroup);
        *stores = (StoreGroup){index, mask, take_apart(s, array, index, trusted)};
        stores->address.group.members = NEW_ARRAY(s->ctx, Member, MAX_MEMBERS);
        VEC_PUSH(s->ctx, s->stores, stores);
    }
    if (!value->lanes) value = kb_get(s->b, simd_vector_var(s, value));
    add_member(&stores->address.group, index->linear.offset - stores->index->linear.offset, value);
    if (is_complete(s, &stores->address)) simd_flush(s, array);
}

/* No other thread sees a local, so inactive lanes may write back what they find. */
static bool store_blended(Simd *s, KArray *array, KNode *index, KNode *value) {
    Address address = take_apart(s, array, index, true);
    if (!has_stride(s, &address, 1) || !always(address.condition)) return false;
    simd_flush(s, array);
    KNode *old = simd_load_run(s, array, address.group.base, s->lanes);
    simd_store_run(s, array, address.group.base, kb_select(s->b, s->masks.active, value, old), s->lanes);
    return true;
}

static void store_part(Simd *s, const KNode *store, int part) {
    const KArray *source = store->as.array;
    const Storage *storage = &s->storage[source->id];
    KArray *array = storage->parts[part];
    KNode *element = simd_value(s, store->args[0]), *index = flat_index(s, storage, element, part);
    KNode *value = kb_cast(s->b, array->elem, simd_value(s, store->args[1 + part]));
    bool trusted = is_trusted(s, element);
    if (!s->lanes) {
        kb_store(s->b, array, index, (KComplex){value, NULL});
        return;
    }
    KNode *mask = simd_live_mask(s);
    if (kir_is_local(source) && trusted) {
        if (!s->masks.active || kir_block_within(source->scope, s->masks.narrowed))
            mask = kb_bool(s->b, true);
        else if (store_blended(s, array, index, value))
            return;
    }
    queue_store(s, array, index, value, mask, trusted);
}

void simd_store(Simd *s, const KNode *store) {
    for (int part = 0; part <= store->as.array->pair; part++) store_part(s, store, part);
}

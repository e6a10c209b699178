/* A piece is a run of statements of one block. It works on the printed text, so that it sees every name that a dialect
 * uses, and numbers those afresh: the passes of equal transforms then come out equal, and are compiled once.
 *
 * What a piece only reads is a parameter. What it changes or makes for later, and the private arrays that outlive it,
 * are copied through a struct. So no variable has its address taken, and on both sides they can stay in registers. */
#include "emit/pieces.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The names that a kernel's head declares, other than those of arrays and arguments. */
static const struct {
    const char *type, *name;
} head_names[] = {
    {"i64", "first"},  {"i64", "end"},       {"i64", "group"},  {"i64", "groups"},
    {"i32", "report"}, {"i32", "stray"},     {"i32", "member"}, {"i32", "team"},
    {"u32", "thread"}, {"u32", "teammates"}, {"u32", "ticket"}, {"Status *", "status"},
};

/* A statement that holds one of these takes part in ending the kernel early, so it stays there. */
static const char *const staying_words[] = {"return", "stopped"};

typedef struct {
    const KNode *node;
    uint32_t end;    /* the id after those inside it */
    size_t last_use; /* in the text */
    bool stays;
} NodeFacts;

typedef struct {
    const KBlock *scope;
    uint32_t first, last; /* one more than the ids of its accesses */
} ArrayFacts;

typedef struct {
    Printer *p;
    Context *ctx;
    PieceRules rules;
    const char *text; /* of the whole kernel */
    size_t copied;    /* how much of that `kernel` stands for */
    NodeFacts *nodes;
    ArrayFacts *arrays;
    Text pieces, kernel;
    Table known; /* a Piece, by the hash of its text */
    int count;
} Cutting;

/* ---- Words ---- */

static bool is_word_letter(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

/* The length of the word at `at`, or else of all up to the next word. */
static size_t token_length(const char *at, const char *end) {
    size_t length = 1;
    while (at + length < end && is_word_letter(at[length]) == is_word_letter(*at)) length++;
    return length;
}

/* Whether the token is a name such as v12, a5 or p3. */
static bool is_numbered(const char *token, size_t length, uint32_t *number) {
    if (length < 2 || !strchr("vap", *token) || strspn(token + 1, "0123456789") != length - 1) return false;
    *number = (uint32_t)strtoul(token + 1, NULL, 10);
    return true;
}

static bool has_staying_word(const char *at, const char *end) {
    for (size_t length = 0; at < end; at += length) {
        length = token_length(at, end);
        for (size_t k = 0; k < COUNT_OF(staying_words); k++)
            if (is_word(at, length, staying_words[k])) return true;
    }
    return false;
}

/* ---- The survey ---- */

static void note_access(Cutting *c, const KNode *node) {
    ArrayFacts *array = &c->arrays[node->as.array->id];
    if (!array->first) array->first = node->id + 1;
    array->last = node->id + 1;
}

/* Returns whether a statement stays. `at` moves past the block's text. */
static bool survey_block(Cutting *c, const KBlock *block, size_t *at, uint32_t *next_id) {
    bool any_stays = false;
    for (size_t k = 0; k < block->locals.count; k++) c->arrays[block->locals.items[k]->id].scope = block;
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        TextSpan span = c->p->statements[node->id];
        any_stays |= has_staying_word(c->text + *at, c->text + span.start);
        bool stays = false;
        *at = span.start;
        *next_id = node->id + 1;
        if (kir_is_load_or_store(node)) note_access(c, node);
        KBlock *inner[2];
        for (int i = 0, count = kir_blocks(node, inner); i < count; i++)
            stays |= survey_block(c, inner[i], at, next_id);
        stays |= has_staying_word(c->text + *at, c->text + span.end);
        *at = span.end;
        any_stays |= stays;
        c->nodes[node->id] =
            (NodeFacts){node, *next_id, 0, stays || node->op == K_BREAK_UNLESS || node->op == K_COUNTER};
    }
    return any_stays;
}

static void find_last_uses(Cutting *c) {
    const char *end = c->text + strlen(c->text);
    size_t length = 0;
    for (const char *at = c->text; at < end; at += length) {
        uint32_t id = 0;
        length = token_length(at, end);
        if (*at == 'v' && is_numbered(at, length, &id)) c->nodes[id].last_use = (size_t)(at - c->text);
    }
}

/* ---- One piece ---- */

/* The statements with ids from `first` up to `end`, and the text of each part of their piece and of its call. */
typedef struct {
    const KBlock *block;
    uint32_t first, end;
    TextSpan span;
    Table changed; /* the VARs that it sets and the arrays that it stores to */
    Table names;   /* each new one, by the letter and the number of the old */
    Text fields, parameters, opening, body, closing;
    Text declarations, before, arguments, after;
} Run;

typedef struct {
    const char *text;
    int number;
} Piece;

static const char *value_type(Printer *p, const KNode *node) {
    if (node->op == K_LOAD_RUN)
        return arena_printf(p->out->ctx, "RUN(%s, %d)", array_type(p, &(KArray){.elem = node->elem}), node->lanes);
    Text *out = p->out, type = {.ctx = out->ctx};
    p->out = &type;
    print_value_type(p, node);
    p->out = out;
    return text_string(&type);
}

static void add_parameter(Run *run, const char *type, const char *name, const char *argument) {
    text_printf(&run->parameters, "%s %s, ", type, name);
    text_printf(&run->arguments, "%s, ", argument);
}

static void pass_value(Cutting *c, Run *run, const NodeFacts *facts, const char *old, const char *name) {
    bool is_made = facts->node->id >= run->first;
    if (is_made && facts->last_use < run->span.end) return;
    const char *type = value_type(c->p, facts->node);
    if (!is_made && !table_get(&run->changed, pointer_key(facts->node))) {
        add_parameter(run, type, name, old);
        return;
    }
    if (is_made) {
        text_printf(&run->declarations, "%s %s; ", type, old);
    } else {
        text_printf(&run->before, "state->%s = %s; ", name, old);
        text_printf(&run->opening, "    %s %s = state->%s;\n", type, name, name);
    }
    text_printf(&run->fields, "%s %s; ", type, name);
    text_printf(&run->closing, "    state->%s = %s;\n", name, name);
    text_printf(&run->after, " %s = state->%s;", old, name);
}

static bool is_in_a_loop_within(const KBlock *block, const KBlock *scope) {
    for (; block != scope; block = block->parent)
        if (block->owner->op == K_FOR) return true;
    return false;
}

static void pass_private_array(Cutting *c, Run *run, const KArray *array, const char *old, const char *name) {
    const ArrayFacts *facts = &c->arrays[array->id];
    if (!kir_block_within(run->block, facts->scope)) return; /* the piece declares it */
    bool comes_round = is_in_a_loop_within(run->block, facts->scope);
    bool comes_in = comes_round || facts->first <= run->first;
    bool goes_out = (comes_round || facts->last > run->end) && table_get(&run->changed, pointer_key(array));
    const char *copy = c->rules.copy_function;
    const char *declared = arena_printf(c->ctx, "%s %s[%lld]", array_type(c->p, array), name, (long long)array->length);
    text_printf(&run->opening, "    %s = {0};\n", declared);
    if (comes_in || goes_out) text_printf(&run->fields, "%s; ", declared);
    if (comes_in) {
        text_printf(&run->before, "%s(state->%s, %s, sizeof %s); ", copy, name, old, old);
        text_printf(&run->opening, "    %s(%s, state->%s, sizeof %s);\n", copy, name, name, name);
    }
    if (goes_out) {
        text_printf(&run->closing, "    %s(state->%s, %s, sizeof %s);\n", copy, name, name, name);
        text_printf(&run->after, " %s(%s, state->%s, sizeof %s);", copy, old, name, old);
    }
}

/* Locals may share their memory, and a GPU's compiler keeps too much of a table that it knows to be constant. */
static void pass_array(Cutting *c, Run *run, const KArray *array, const char *old, const char *name) {
    if (array->space == SPACE_PRIVATE) {
        pass_private_array(c, run, array, old, name);
        return;
    }
    bool is_apart = !kir_is_local(array) && !array->is_in_place && array->space != SPACE_TABLE;
    const char *type = arena_printf(c->ctx, "%s%s *%s", array->space < SPACE_OUTPUT ? "const " : "",
                                    array_type(c->p, array), is_apart ? c->rules.restrict_keyword : "");
    add_parameter(run, type, name, old);
}

static void pass_argument(const Cutting *c, Run *run, int index, const char *old, const char *name) {
    const KNode *scalar = NULL;
    kernel_argument(c->p->func, index, &scalar);
    ENSURE(c->ctx, scalar != NULL);
    add_parameter(run, scalar->elem == T_INDEX ? "i64" : scalar_type(scalar), name, old);
}

static const char *renamed(Cutting *c, Run *run, char letter, uint32_t number) {
    uint64_t key = (uint64_t)letter << 32 | number;
    char *name = table_get(&run->names, key);
    if (name) return name;
    name = arena_printf(c->ctx, "%c%zu", letter, run->names.count);
    table_put(c->ctx, &run->names, key, name);
    const char *old = arena_printf(c->ctx, "%c%u", letter, number);
    if (letter == 'v') pass_value(c, run, &c->nodes[number], old, name);
    if (letter == 'a') pass_array(c, run, c->p->func->arrays.items[number], old, name);
    if (letter == 'p') pass_argument(c, run, (int)number, old, name);
    return name;
}

static void pass_if_in_head(Cutting *c, Run *run, const char *token, size_t length) {
    for (size_t k = 0; k < COUNT_OF(head_names); k++) {
        if (!is_word(token, length, head_names[k].name) || table_get(&run->names, k)) continue;
        table_put(c->ctx, &run->names, k, run);
        add_parameter(run, head_names[k].type, head_names[k].name, head_names[k].name);
    }
}

static void note_changes(Cutting *c, Run *run) {
    for (uint32_t id = run->first; id < run->end; id++) {
        const KNode *node = c->nodes[id].node;
        if (node->op == K_SET) table_put(c->ctx, &run->changed, pointer_key(node->args[0]), run);
        if (node->op == K_STORE) table_put(c->ctx, &run->changed, pointer_key(node->as.array), run);
    }
}

static void write_body(Cutting *c, Run *run, size_t indentation) {
    const char *end = c->text + run->span.end;
    for (const char *at = c->text + run->span.start; at < end;) {
        const char *line_end = strchr(at, '\n') + 1;
        if (strspn(at, " ") >= indentation) at += indentation;
        text_indent(&run->body, 1);
        for (size_t length = 0; at < line_end; at += length) {
            uint32_t number = 0;
            length = token_length(at, line_end);
            if (is_numbered(at, length, &number)) {
                text_put(&run->body, renamed(c, run, *at, number));
            } else {
                pass_if_in_head(c, run, at, length);
                text_append(&run->body, at, length);
            }
        }
    }
}

/* Returns the name of the run's piece, which is defined unless an equal one has been. */
static const char *define_piece(Cutting *c, const Run *run) {
    const char *fields = run->fields.length ? text_string(&run->fields) : "char unused; ";
    const char *body =
        arena_printf(c->ctx, "%s%s%s", text_string(&run->opening), text_string(&run->body), text_string(&run->closing));
    const char *text = arena_printf(c->ctx, "%s%s%s", fields, text_string(&run->parameters), body);
    uint64_t key = hash_bytes(0, text, strlen(text));
    const Piece *known = table_get(&c->known, key);
    bool is_new = !known || strcmp(known->text, text) != 0;
    Piece piece = is_new ? (Piece){text, ++c->count} : *known;
    const char *name = arena_printf(c->ctx, "%s_piece%d", c->p->func->launch->name, piece.number);
    if (!is_new) return name;
    table_put(c->ctx, &c->known, key, arena_copy(c->ctx, &piece, 1, sizeof piece));
    text_printf(&c->pieces, "typedef struct { %s} %s_state;\n%s void %s(%s%s_state *state) {\n%s}\n", fields, name,
                c->rules.qualifiers, name, text_string(&run->parameters), name, body);
    return name;
}

static void cut_run(Cutting *c, const KBlock *block, uint32_t first, uint32_t end, size_t text_end) {
    if (end - first < c->rules.fewest) return;
    Run run = {.block = block, .first = first, .end = end, .span = {c->p->statements[first].start, text_end}};
    run.fields = run.parameters = run.opening = run.body = run.closing = (Text){.ctx = c->ctx};
    run.declarations = run.before = run.arguments = run.after = (Text){.ctx = c->ctx};
    const char *start = c->text + run.span.start;
    int indentation = (int)strspn(start, " ");
    note_changes(c, &run);
    write_body(c, &run, (size_t)indentation);
    const char *name = define_piece(c, &run);
    text_append(&c->kernel, c->text + c->copied, run.span.start - c->copied);
    text_printf(&c->kernel, "%.*s%s{ %s_state *state = (%s_state *)&states; %s%s(%sstate);%s }\n", indentation, start,
                text_string(&run.declarations), name, name, text_string(&run.before), name, text_string(&run.arguments),
                text_string(&run.after));
    c->copied = text_end;
}

/* ---- Choosing the runs ---- */

static void cut_block(Cutting *c, const KBlock *block) {
    uint32_t first = 0, end = 0; /* of the run so far */
    size_t text_end = 0;
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        const NodeFacts *facts = &c->nodes[node->id];
        uint32_t size = facts->end - node->id;
        bool is_opened = facts->stays || size > c->rules.most;
        if (first == end || is_opened || size >= c->rules.alone || facts->end - first > c->rules.most) {
            cut_run(c, block, first, end, text_end);
            first = node->id;
        }
        end = facts->end;
        text_end = c->p->statements[node->id].end;
        KBlock *inner[2];
        for (int i = 0, count = is_opened ? kir_blocks(node, inner) : 0; i < count; i++) cut_block(c, inner[i]);
        if (!is_opened && size >= c->rules.alone) cut_run(c, block, first, end, text_end);
        if (is_opened || size >= c->rules.alone) first = end;
    }
    cut_run(c, block, first, end, text_end);
}

void cut_into_pieces(Printer *p) {
    Text *out = p->out;
    Context *ctx = out->ctx;
    Cutting c = {.p = p, .ctx = ctx, .rules = *p->dialect->pieces, .pieces.ctx = ctx, .kernel.ctx = ctx};
    c.text = arena_string(ctx, out->bytes + p->definitions_end, out->length - p->definitions_end);
    c.nodes = NEW_ARRAY(ctx, NodeFacts, p->func->node_count);
    c.arrays = NEW_ARRAY(ctx, ArrayFacts, p->func->arrays.count);
    survey_block(&c, p->func->body, &(size_t){0}, &(uint32_t){0});
    find_last_uses(&c);
    if (p->piece_nodes) {
        c.rules.most = p->piece_nodes;
        c.rules.fewest = 1;
    }
    size_t head_length = c.copied = p->statements[0].start;
    cut_block(&c, p->func->body);
    if (c.count == 0) return;
    out->length = p->definitions_end;
    text_put(out, text_string(&c.pieces));
    text_append(out, c.text, head_length);
    text_put(out, "    union {");
    for (int k = 1; k <= c.count; k++) text_printf(out, " %s_piece%d_state s%d;", p->func->launch->name, k, k);
    text_put(out, " } states;\n");
    text_put(out, text_string(&c.kernel));
    text_put(out, c.text + c.copied);
}

#include "analyzer/analysis/crash/provenance.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/snapshot/authorship.h"
#include "analyzer/values/variables/variables.h"

enum {
    MAX_STEPS = 2000,
    MAX_DEPTH = 24,
};

struct tracer {
    struct goc_runtime *rt;
    const struct goc_blocks *blocks;
    const struct goc_site *site;
    size_t steps;
    int depth;
    struct goc_alias alias;
};

struct place {
    enum goc_storage storage;
    int64_t where;
};

static const struct goc_symbolic nothing;

static struct goc_symbolic trace(struct tracer *t, uint32_t at, struct place place);

static const struct goc_insn *insn_at(const struct tracer *t, uint32_t at)
{
    return &t->blocks->insns.all.items[at];
}

/* The slot `offset` bytes above the stack pointer, before an instruction. */
static struct place slot_at(const struct tracer *t, uint32_t at, int64_t offset)
{
    int64_t pushed = t->rt->arch->lr_reg == CF_NO_REG ? t->rt->arch->word_size : 0;
    return (struct place){ GOC_IN_FRAME,
                           offset - pushed - goc_func_sp_delta(&t->blocks->func, insn_at(t, at)->address) };
}

/* The same variable in the scope of the traced instruction; NULL if it is not visible there. The entries of one
 * declaration share their name's pointer. */
static const struct goc_variable *visible_twin(const struct tracer *t, const struct goc_variable *variable)
{
    CF_EACH (twin, &goc_scope_at(t->rt, t->site)->variables) {
        if (twin->name == variable->name && goc_is_declared(t->site, twin) && goc_is_source_name(twin->name))
            return twin;
    }
    return NULL;
}

/*
 * Several variables can hold one value; this takes the last declared of the innermost call. It skips those of inlined
 * runtime code, such as Lock, since the line that the verdict shows does not name them.
 */
static struct goc_symbolic variable_in(struct tracer *t, uint32_t at, struct place place)
{
    const struct goc_site *site = goc_site_at(t->rt->program, insn_at(t, at)->address);
    const struct goc_variable *best = NULL;
    struct goc_symbolic symbolic = nothing;
    if (site == NULL)
        return nothing;
    CF_EACH (variable, &goc_scope_at(t->rt, site)->variables) {
        for (size_t i = 0; i < variable->piece_count && !variable->doubtful; i++) {
            const struct goc_piece *piece = &variable->pieces[i];
            uint64_t offset = (uint64_t)(place.where - piece->where);
            if (piece->storage != place.storage || offset >= (place.storage == GOC_IN_FRAME ? piece->size : 1))
                continue;
            const struct goc_variable *twin = visible_twin(t, variable);
            if (twin == NULL || goc_is_runtime_location(&t->site->locations[twin->call]))
                continue;
            bool wins =
                best == NULL || twin->call < best->call || (twin->call == best->call && twin->line > best->line);
            if (best != NULL && twin->call == best->call && twin->type == best->type)
                t->alias = (struct goc_alias){ wins ? twin->name : best->name, wins ? best->name : twin->name,
                                               twin->line == best->line || twin->role == GOC_ROLE_ARGUMENT };
            if (!wins)
                continue;
            best = twin;
            symbolic = (struct goc_symbolic){ variable->boxed ? GOC_SYMBOLIC_ADDRESS : GOC_SYMBOLIC_CONTENTS,
                                              variable->name, variable->type, (int64_t)(piece->offset + offset) };
        }
    }
    return symbolic;
}

static struct goc_symbolic trace_register(struct tracer *t, uint32_t at, int reg)
{
    return reg == CF_NO_REG ? (struct goc_symbolic){ GOC_SYMBOLIC_CONSTANT }
                            : trace(t, at, (struct place){ GOC_IN_REGISTER, reg });
}

/* base + offset, as the instruction computes it. */
static struct goc_symbolic trace_address(struct tracer *t, uint32_t at, int64_t offset)
{
    const struct goc_insn *insn = insn_at(t, at);
    if (insn->base != t->rt->arch->sp_reg)
        return goc_symbolic_add(t->rt, trace_register(t, at, insn->base), offset);
    struct goc_symbolic symbolic = variable_in(t, at, slot_at(t, at, offset));
    symbolic.form = symbolic.form == GOC_SYMBOLIC_CONTENTS ? GOC_SYMBOLIC_ADDRESS : GOC_SYMBOLIC_UNKNOWN;
    return symbolic;
}

static struct goc_symbolic trace_lookup(struct tracer *t, uint32_t at)
{
    struct goc_runtime *rt = t->rt;
    struct goc_symbolic map = goc_symbolic_narrow(rt, trace_register(t, at, rt->cpu->argument_regs[GOC_MAP_ARGUMENT]));
    if (map.form != GOC_SYMBOLIC_CONTENTS || map.type->kind != GOC_KIND_MAP)
        return nothing;
    const char *text = cf_arena_printf(rt->query->arena, "%s[...]", map.text);
    return text != NULL ? (struct goc_symbolic){ GOC_SYMBOLIC_ADDRESS, text, goc_type_parts(map.type)->elem } : nothing;
}

/* Only the first word of the first result is sure to be in a known register. */
static struct goc_symbolic trace_result(struct tracer *t, uint32_t at, int reg)
{
    struct goc_runtime *rt = t->rt;
    const struct goc_func *callee = &t->blocks->callees[at];
    if (callee->name == NULL || !rt->release.register_arguments || reg != rt->cpu->argument_regs[0])
        return nothing;
    if (cf_has_prefix(callee->name, "runtime.mapaccess"))
        return trace_lookup(t, at);
    const struct goc_site *entry = goc_site_at(rt->program, callee->entry);
    if (entry == NULL || goc_is_in_package(callee->name, "runtime"))
        return nothing;
    CF_EACH (variable, &goc_scope_at(rt, entry)->variables) {
        if (variable->role != GOC_ROLE_RESULT || variable->call != entry->depth - 1)
            continue;
        enum goc_kind kind = variable->type->kind;
        const char *text = cf_arena_printf(rt->query->arena, "%s(...)", entry->locations[variable->call].function);
        bool in_register = kind >= GOC_KIND_CHAN && kind != GOC_KIND_STRUCT;
        return text != NULL && in_register ? (struct goc_symbolic){ GOC_SYMBOLIC_CONTENTS, text, variable->type }
                                           : nothing;
    }
    return nothing;
}

static struct goc_symbolic trace_indexed_load(struct tracer *t, uint32_t at)
{
    const struct goc_insn *insn = insn_at(t, at);
    struct goc_symbolic index = trace_register(t, at, insn->index_reg);
    bool named = index.form == GOC_SYMBOLIC_CONTENTS && index.type->kind < GOC_KIND_FLOAT32;
    return goc_symbolic_index(t->rt, trace_address(t, at, insn->offset), named ? index.text : "...", 0);
}

static bool defines_register(struct tracer *t, uint32_t at, int reg, struct goc_symbolic *out)
{
    const struct goc_insn *insn = insn_at(t, at);
    int64_t word = t->rt->arch->word_size;
    bool loads = insn->effect == GOC_EFFECT_LOAD && insn->width == word && (insn->reg == reg || insn->reg2 == reg);
    int64_t offset = insn->offset + (loads && insn->reg != reg ? word : 0);
    *out = nothing;
    if (insn->flow == GOC_FLOW_CALL) {
        if (goc_keeps_registers(t->blocks->callees[at].name))
            return false;
        *out = trace_result(t, at, reg);
    } else if (loads) {
        *out = insn->base == t->rt->arch->sp_reg ? trace(t, at, slot_at(t, at, offset))
                                                 : goc_symbolic_load(t->rt, trace_address(t, at, offset));
    } else if (insn->effect == GOC_EFFECT_SET && insn->reg == reg) {
        *out = offset == 0 && insn->base != t->rt->arch->sp_reg ? trace_register(t, at, insn->base)
                                                                : trace_address(t, at, offset);
    } else if ((insn->written >> reg & 1) == 0) {
        return false;
    } else if (insn->indexed && insn->width == word && insn->index_reg != CF_NO_REG &&
               (cf_has_prefix(insn->text, "mov ") || cf_has_prefix(insn->text, "ldr "))) {
        *out = trace_indexed_load(t, at);
    }
    return true;
}

static bool defines_slot(struct tracer *t, uint32_t at, int64_t slot, struct goc_symbolic *out)
{
    const struct goc_insn *insn = insn_at(t, at);
    int64_t word = t->rt->arch->word_size;
    *out = nothing;
    if (insn->flow == GOC_FLOW_CALL)
        return slot < slot_at(t, at, t->rt->cpu->min_frame_size + t->blocks->callees[at].args_size).where;
    if (!insn->writes_memory || insn->base != t->rt->arch->sp_reg)
        return false;
    int64_t into = slot - slot_at(t, at, insn->offset).where;
    if (into <= -word || into >= (int64_t)insn->width * (insn->reg2 != CF_NO_REG ? 2 : 1))
        return false;
    if (insn->effect == GOC_EFFECT_STORE && insn->width == word && insn->reg != CF_NO_REG && into % word == 0)
        *out = trace_register(t, at, into == 0 ? insn->reg : insn->reg2);
    return true;
}

/* Goes back from before instruction `at` to the start of its block, and gives whether it found the value's source. */
static bool trace_in_block(struct tracer *t, uint32_t first, uint32_t at, struct place place, struct goc_symbolic *out)
{
    for (;; at--) {
        *out = ++t->steps > MAX_STEPS ? nothing : variable_in(t, at, place);
        if (out->form != GOC_SYMBOLIC_UNKNOWN || t->steps > MAX_STEPS)
            return true;
        if (at == first)
            return false;
        if (place.storage == GOC_IN_FRAME ? defines_slot(t, at - 1, place.where, out)
                                          : defines_register(t, at - 1, (int)place.where, out))
            return true;
    }
}

static bool trace_block_end(struct tracer *t, const struct goc_block *block, struct place place,
                            struct goc_symbolic *out)
{
    uint32_t last = block->end - 1;
    return (place.storage == GOC_IN_FRAME ? defines_slot(t, last, place.where, out)
                                          : defines_register(t, last, (int)place.where, out)) ||
           trace_in_block(t, block->first, last, place, out);
}

static struct goc_symbolic symbolic_on_entry(const struct tracer *t, struct place place)
{
    const struct goc_type *closure = goc_closure_type(t->rt, t->blocks->func.entry);
    bool holds_closure = closure != NULL && place.storage == GOC_IN_REGISTER && place.where == t->rt->cpu->closure_reg;
    return holds_closure ? (struct goc_symbolic){ GOC_SYMBOLIC_ADDRESS, "", closure } : nothing;
}

static bool agree(const struct goc_symbolic *a, const struct goc_symbolic *b)
{
    return a->form == b->form && a->type == b->type && a->offset == b->offset &&
           (a->text == b->text || (a->text != NULL && b->text != NULL && strcmp(a->text, b->text) == 0));
}

/* `queue` has room for every block, and starts with the one whose beginning was reached. */
static struct goc_symbolic trace_predecessors(struct tracer *t, struct place place, uint32_t *queue, bool *seen)
{
    struct goc_symbolic agreed = nothing;
    for (size_t next = 0, count = 1; next < count; next++) {
        const struct goc_block *block = &t->blocks->all.items[queue[next]];
        for (size_t i = 0; i < block->previous.len + (queue[next] == 0); i++) {
            struct goc_symbolic symbolic;
            uint32_t from = i < block->previous.len ? block->previous.items[i] : 0;
            if (i == block->previous.len) {
                symbolic = symbolic_on_entry(t, place);
            } else if (seen[from]) {
                continue;
            } else if (seen[from] = true, !trace_block_end(t, &t->blocks->all.items[from], place, &symbolic)) {
                queue[count++] = from;
                continue;
            }
            if (symbolic.form == GOC_SYMBOLIC_UNKNOWN ||
                (agreed.form != GOC_SYMBOLIC_UNKNOWN && !agree(&agreed, &symbolic)))
                return nothing;
            agreed = symbolic;
        }
    }
    return agreed;
}

static struct goc_symbolic trace(struct tracer *t, uint32_t at, struct place place)
{
    uint32_t block = 0;
    struct goc_symbolic symbolic = nothing;
    if (t->depth == MAX_DEPTH || !goc_blocks_find(t->blocks, insn_at(t, at)->address, &at, &block))
        return nothing;
    t->depth++;
    if (!trace_in_block(t, t->blocks->all.items[block].first, at, place, &symbolic)) {
        uint32_t *queue = calloc(t->blocks->all.len + 1, sizeof *queue);
        bool *seen = calloc(t->blocks->all.len, sizeof *seen);
        if (queue != NULL && seen != NULL) {
            queue[0] = block;
            symbolic = trace_predecessors(t, place, queue, seen);
        }
        free(queue);
        free(seen);
    }
    t->depth--;
    return symbolic;
}

struct goc_symbolic goc_trace_with_alias(struct goc_runtime *rt, const struct goc_blocks *blocks,
                                         const struct goc_site *site, int reg, struct goc_alias *alias)
{
    struct tracer tracer = { rt, blocks, site };
    uint32_t at = 0;
    uint32_t block = 0;
    struct goc_symbolic traced =
        goc_blocks_find(blocks, site->pc, &at, &block) ? trace_register(&tracer, at, reg) : nothing;
    *alias = tracer.alias;
    return traced;
}

struct goc_symbolic goc_trace_register(struct goc_runtime *rt, const struct goc_blocks *blocks,
                                       const struct goc_site *site, int reg)
{
    struct goc_alias alias;
    struct goc_symbolic traced = goc_trace_with_alias(rt, blocks, site, reg, &alias);
    return alias.mixed_up ? nothing : traced;
}

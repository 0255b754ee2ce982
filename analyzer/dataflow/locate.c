/* Turns a symbol into a recipe, by which its value is read from a stopped frame. */
#include "analyzer/dataflow/flow.h"
#include "analyzer/dataflow/terms.h"
#include "analyzer/runtime/access/cpu.h"

/* The recipe for what `place` holds, plus `offset`. */
static struct goc_recipe recipe_at(const struct goc_code *code, size_t place, int64_t offset)
{
    if (place < CF_REG_COUNT)
        return (struct goc_recipe){ .start = GOC_FROM_REGISTER, .reg = (int8_t)place, .offsets = { offset } };
    return (struct goc_recipe){ GOC_FROM_FRAME, .loads = 1,
                                .offsets = { code->slots.items[place - CF_REG_COUNT], offset } };
}

static bool find_recipe(const struct goc_code *code, const struct goc_symbol *values, size_t first,
                        struct goc_symbol symbol, unsigned loads_left, struct goc_recipe *out);

/* The index must be in a slot. Where nothing is scaled, either term can be the index. */
static bool find_sum_recipe(const struct goc_code *code, const struct goc_symbol *values, size_t first,
                            struct goc_symbol symbol, unsigned loads_left, struct goc_recipe *out)
{
    const struct derivation *sum = &code->derived.items[index_of(symbol)];
    for (size_t place = CF_MAX(first, CF_REG_COUNT); values != NULL && place < code->places; place++) {
        bool swapped = sum->scale == 1 && values[place].term == sum->base.term;
        if (!swapped && values[place].term != sum->index)
            continue;
        struct goc_symbol base = { swapped ? sum->index : sum->base.term,
                                   (int64_t)((uint64_t)symbol.offset - (uint64_t)values[place].offset * sum->scale) };
        if (!find_recipe(code, values, first, base, loads_left - 1, out) || out->index.scale != 0)
            return false;
        out->index.scale = sum->scale;
        out->index.step = out->loads;
        out->index.slot = code->slots.items[place - CF_REG_COUNT];
        return true;
    }
    return false;
}

/* `values` are those of all places, of which the ones from `first` on may be used; NULL stands for the entry. */
static bool find_recipe(const struct goc_code *code, const struct goc_symbol *values, size_t first,
                        struct goc_symbol symbol, unsigned loads_left, struct goc_recipe *out)
{
    if (kind_of(symbol) == TERM_FIXED) {
        *out = (struct goc_recipe){ symbol.term == GOC_TERM_FRAME ? GOC_FROM_FRAME : GOC_FROM_ZERO,
                                    .offsets = { symbol.offset } };
        return true;
    }
    if (loads_left == 0)
        return false;
    if (values == NULL && kind_of(symbol) == TERM_ENTRY) {
        *out = recipe_at(code, index_of(symbol), symbol.offset);
        return true;
    }
    /* Slots are tried first, as a caller may lack the registers. */
    for (size_t place = code->places; values != NULL && place-- > first;) {
        if (values[place].term == symbol.term) {
            *out = recipe_at(code, place, (int64_t)((uint64_t)symbol.offset - (uint64_t)values[place].offset));
            return true;
        }
    }
    if (kind_of(symbol) == TERM_SUM)
        return find_sum_recipe(code, values, first, symbol, loads_left, out);
    if (kind_of(symbol) != TERM_LOAD ||
        !find_recipe(code, values, first, code->derived.items[index_of(symbol)].base, loads_left - 1, out))
        return false;
    out->offsets[++out->loads] = symbol.offset;
    return true;
}

bool goc_cursor_locate(const struct goc_cursor *cursor, struct goc_symbol symbol, bool registers,
                       struct goc_recipe *out)
{
    const struct goc_code *code = cursor->code;
    size_t first = registers ? 0 : CF_REG_COUNT + slot_from(code, code->sp[cursor->at] + code->outgoing);
    return find_recipe(code, cursor->values, first, symbol, GOC_MAX_LOADS, out);
}

bool goc_code_origin(const struct goc_code *code, struct goc_symbol symbol, struct goc_recipe *out)
{
    return find_recipe(code, NULL, 0, symbol, GOC_MAX_LOADS, out);
}

bool goc_code_adjacent(const struct goc_code *code, struct goc_symbol first, struct goc_symbol second)
{
    if (kind_of(first) != TERM_RESULT || kind_of(second) != TERM_RESULT || first.offset != 0 || second.offset != 0)
        return false;
    const struct goc_insn *a = &code->blocks.insns.all.items[index_of(first) >> PLACE_BITS];
    const struct goc_insn *b = &code->blocks.insns.all.items[index_of(second) >> PLACE_BITS];
    const int8_t *regs = code->rt->cpu->argument_regs;
    for (size_t i = 1; a == b && a->flow == GOC_FLOW_CALL && i < CF_COUNT(code->rt->cpu->argument_regs); i++) {
        if ((int)(first.term % MAX_PLACES) == regs[i - 1] && (int)(second.term % MAX_PLACES) == regs[i])
            return true;
    }
    if (a->effect != GOC_EFFECT_LOAD || b->effect != GOC_EFFECT_LOAD)
        return false;
    if (a == b)
        return (int)(second.term % MAX_PLACES) == a->reg2 && first.term != second.term;
    if (a->base != b->base || b->offset - a->offset != code->rt->arch->word_size)
        return false;
    for (const struct goc_insn *insn = CF_MIN(a, b); a->base != CF_NO_REG && insn < CF_MAX(a, b); insn++) {
        if (insn->flow != GOC_FLOW_NEXT || (insn->written >> a->base & 1) != 0)
            return false;
    }
    return true;
}

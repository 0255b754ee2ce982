/* Finds what each place holds at the start of each block. cursor.c goes on from there. */
#include "analyzer/dataflow/flow.h"

#include "analyzer/dataflow/terms.h"
#include "analyzer/runtime/access/cpu.h"

enum {
    MAX_VALUES = 1 << 21, /* blocks times places */
    MAX_PASSES = 24,
    OPTIMISTIC_PASSES = 8, /* after these a merge is final, since nested loops may otherwise never converge */
};

static int compare_offsets(const void *a, const void *b)
{
    return CF_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* The words of the frame that the code loads or stores through the stack pointer. */
static enum cf_status find_slots(struct goc_code *code)
{
    const struct cf_arch *arch = code->rt->arch;
    code->sp = CF_NEW(code->arena, int64_t, code->blocks.insns.all.len + 1);
    if (code->sp == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < code->blocks.insns.all.len; i++) {
        const struct goc_insn *insn = &code->blocks.insns.all.items[i];
        bool same = i > 0 && insn[-1].flow == GOC_FLOW_NEXT && (insn[-1].written >> arch->sp_reg & 1) == 0;
        int64_t pushed = arch->lr_reg == CF_NO_REG ? arch->word_size : 0;
        code->sp[i] = same ? code->sp[i - 1] : -pushed - goc_func_sp_delta(&code->blocks.func, insn->address);
        if (insn->flow == GOC_FLOW_CALL && code->blocks.callees[i].name != NULL)
            code->outgoing = CF_MAX(code->outgoing, code->blocks.callees[i].args_size);
        bool moves = insn->effect == GOC_EFFECT_LOAD || insn->effect == GOC_EFFECT_STORE;
        if (!moves || insn->base != arch->sp_reg || insn->width != arch->word_size)
            continue;
        CF_TRY(CF_PUSH(code->arena, &code->slots, code->sp[i] + insn->offset));
        if (insn->reg2 != CF_NO_REG)
            CF_TRY(CF_PUSH(code->arena, &code->slots, code->sp[i] + insn->offset + arch->word_size));
    }
    code->outgoing += code->rt->cpu->min_frame_size;

    CF_SORT(&code->slots, compare_offsets);
    size_t kept = 0;
    CF_EACH (slot, &code->slots)
        if (kept == 0 || code->slots.items[kept - 1] != *slot)
            code->slots.items[kept++] = *slot;
    code->slots.len = kept;
    code->places = CF_REG_COUNT + kept;
    return code->places < MAX_PLACES ? CF_OK : CF_LIMIT;
}

/* Gives whether the state at the block's start changed. A loop that leaves a value as it is needs no merge for it. */
static bool merge_into(struct goc_code *code, uint32_t index, bool keep_merges)
{
    const struct goc_block *block = &code->blocks.all.items[index];
    bool changed = !code->visited[index];
    for (size_t place = 0; place < code->places; place++) {
        struct goc_symbol merged = symbol_of(TERM_MERGE, index, place);
        struct goc_symbol value = index == 0 ? symbol_of(TERM_ENTRY, 0, place) : merged;
        bool found = index == 0;
        CF_EACH (from, &block->previous) {
            struct goc_symbol incoming = code->ends[*from * code->places + place];
            if (!code->visited[*from] || goc_symbols_equal(incoming, merged))
                continue;
            value = !found || goc_symbols_equal(value, incoming) ? incoming : merged;
            found = true;
        }
        struct goc_symbol *start = &code->starts[index * code->places + place];
        if (keep_merges && goc_symbols_equal(*start, merged))
            continue;
        changed |= !goc_symbols_equal(*start, value);
        *start = value;
    }
    return changed;
}

static enum cf_status find_fixed_point(struct goc_code *code)
{
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        bool changed = false;
        CF_EACH (index, &code->blocks.order) {
            if (!merge_into(code, *index, pass >= OPTIMISTIC_PASSES))
                continue;
            const struct goc_cursor *cursor = goc_code_seek(code, *index, code->blocks.all.items[*index].end);
            memcpy(code->ends + *index * code->places, cursor->values, code->places * sizeof *cursor->values);
            code->visited[*index] = changed = true;
        }
        if (!changed)
            return CF_OK;
    }
    return CF_LIMIT;
}

enum cf_status goc_code_follow(struct goc_runtime *rt, struct goc_disasm *disasm, const struct goc_func *func,
                               bool exact, struct cf_arena *arena, struct goc_code **out)
{
    struct goc_code *code = CF_NEW(arena, struct goc_code, 1);
    if (code == NULL)
        return CF_NO_MEMORY;
    code->rt = rt;
    code->arena = arena;
    CF_TRY(goc_blocks_of(rt, disasm, func, arena, &code->blocks));
    CF_TRY(find_slots(code));
    code->exact = exact;
    if (exact)
        CF_TRY(goc_find_address_taken(rt, &code->blocks, code->sp, arena, &code->address_taken));
    size_t count = code->blocks.all.len * code->places;
    if (count > MAX_VALUES)
        return CF_LIMIT;
    code->starts = CF_NEW(arena, struct goc_symbol, count);
    code->ends = CF_NEW(arena, struct goc_symbol, count);
    code->visited = CF_NEW(arena, bool, code->blocks.all.len);
    code->cursor = (struct goc_cursor){ .code = code, .values = CF_NEW(arena, struct goc_symbol, code->places) };
    if (code->starts == NULL || code->ends == NULL || code->visited == NULL || code->cursor.values == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = find_fixed_point(code);
    cf_arena_release(arena, code->ends, count * sizeof *code->ends);
    CF_TRY(status);
    *out = code;
    return CF_OK;
}

const struct goc_blocks *goc_code_blocks(const struct goc_code *code)
{
    return &code->blocks;
}

#include "analyzer/dataflow/blocks.h"

enum {
    MAX_FUNCTION_SIZE = 1 << 17
};

static const char *const never_returning[] = {
    "runtime.panic", "runtime.goPanic", "runtime.gopanic",   "runtime.throw",
    "runtime.fatal", "runtime.Goexit",  "runtime.morestack",
};

bool goc_never_returns(const char *name)
{
    for (size_t i = 0; name != NULL && i < CF_COUNT(never_returning); i++)
        if (cf_has_prefix(name, never_returning[i]))
            return true;
    return false;
}

bool goc_keeps_registers(const char *callee)
{
    return callee != NULL &&
           (cf_has_prefix(callee, "runtime.duff") || cf_has_prefix(callee, "runtime.gcWriteBarrier") ||
            cf_has_prefix(callee, "gcWriteBarrier"));
}

static uint32_t insn_at(const struct goc_blocks *blocks, cf_addr pc)
{
    size_t low = 0;
    size_t high = blocks->insns.all.len;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(blocks->insns.all.items[middle].address <= pc ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

static uint32_t block_at(const struct goc_blocks *blocks, uint32_t insn)
{
    size_t low = 0;
    size_t high = blocks->all.len;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(blocks->all.items[middle].first <= insn ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

static bool is_inside(const struct goc_blocks *blocks, cf_addr pc)
{
    return pc >= blocks->func.entry && pc < blocks->func.end;
}

static bool jumps_inside(const struct goc_blocks *blocks, const struct goc_insn *insn)
{
    return (insn->flow == GOC_FLOW_JUMP || insn->flow == GOC_FLOW_BRANCH) && is_inside(blocks, insn->target);
}

static bool falls_through(const struct goc_blocks *blocks, uint32_t index)
{
    enum goc_flow flow = blocks->insns.all.items[index].flow;
    return flow == GOC_FLOW_NEXT || flow == GOC_FLOW_BRANCH ||
           (flow == GOC_FLOW_CALL && !goc_never_returns(blocks->callees[index].name));
}

static enum cf_status split(struct goc_runtime *rt, struct cf_arena *arena, struct goc_blocks *blocks)
{
    size_t count = blocks->insns.all.len;
    bool *starts = CF_NEW(arena, bool, count + 1);
    blocks->callees = CF_NEW(arena, struct goc_func, count);
    if (starts == NULL || blocks->callees == NULL)
        return CF_NO_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        const struct goc_insn *insn = &blocks->insns.all.items[i];
        if (jumps_inside(blocks, insn))
            starts[insn_at(blocks, insn->target)] = true;
        else if (insn->target != 0 && !goc_func_at(rt->program, insn->target, &blocks->callees[i]))
            blocks->callees[i].name = NULL;
        starts[i + 1] |= insn->flow == GOC_FLOW_BRANCH || !falls_through(blocks, i);
    }
    starts[count] = true;
    for (uint32_t first = 0, i = 1; i <= count; i++) {
        if (starts[i]) {
            CF_TRY(CF_PUSH(arena, &blocks->all, (struct goc_block){ .first = first, .end = i }));
            first = i;
        }
    }
    return CF_OK;
}

static enum cf_status link_direct(struct cf_arena *arena, struct goc_blocks *blocks, bool *entered)
{
    for (uint32_t i = 0; i < blocks->all.len; i++) {
        struct goc_block *block = &blocks->all.items[i];
        const struct goc_insn *last = &blocks->insns.all.items[block->end - 1];
        if (falls_through(blocks, block->end - 1) && i + 1 < blocks->all.len)
            CF_TRY(CF_PUSH(arena, &block->next, i + 1));
        if (jumps_inside(blocks, last))
            CF_TRY(CF_PUSH(arena, &block->next, block_at(blocks, insn_at(blocks, last->target))));
        block->returns = last->flow == GOC_FLOW_RETURN ||
                         (last->flow == GOC_FLOW_JUMP && last->target != 0 && !is_inside(blocks, last->target));
        CF_EACH (next, &block->next)
            entered[*next] = true;
    }
    return CF_OK;
}

/*
 * The targets of a switch's jump table are taken to be the blocks after it that nothing else enters, up to the next
 * table. Two such blocks are no targets: where a recovered panic resumes, and the jump back to the entry after
 * morestack.
 */
static enum cf_status link_tables(struct cf_arena *arena, struct goc_blocks *blocks, const bool *entered)
{
    struct goc_block *table = NULL;
    for (uint32_t i = 0; i < blocks->all.len; i++) {
        struct goc_block *block = &blocks->all.items[i];
        const struct goc_insn *first = &blocks->insns.all.items[block->first];
        const struct goc_insn *last = &blocks->insns.all.items[block->end - 1];
        bool resumes =
            blocks->func.defer_return != 0 && first->address == blocks->func.entry + blocks->func.defer_return;
        bool restarts = last->target == blocks->func.entry;
        if (table != NULL && !entered[i] && !resumes && !restarts)
            CF_TRY(CF_PUSH(arena, &table->next, i));
        if (last->flow == GOC_FLOW_JUMP && last->target == 0)
            table = block;
    }
    return CF_OK;
}

static enum cf_status put_in_order(struct cf_arena *arena, struct goc_blocks *blocks)
{
    struct visit {
        uint32_t block;
        uint32_t edge;
    } *stack = CF_NEW(arena, struct visit, blocks->all.len);
    if (stack == NULL)
        return CF_NO_MEMORY;
    blocks->all.items[0].reachable = true;
    for (size_t depth = 1; depth > 0;) {
        struct visit *top = &stack[depth - 1];
        const struct goc_block *block = &blocks->all.items[top->block];
        if (top->edge == block->next.len) {
            CF_TRY(CF_PUSH(arena, &blocks->order, top->block));
            depth--;
            continue;
        }
        uint32_t index = block->next.items[top->edge++];
        struct goc_block *next = &blocks->all.items[index];
        CF_TRY(CF_PUSH(arena, &next->previous, top->block));
        if (!next->reachable)
            stack[depth++] = (struct visit){ index, 0 };
        next->reachable = true;
    }
    for (size_t i = 0, j = blocks->order.len - 1; i < j; i++, j--) {
        uint32_t swapped = blocks->order.items[i];
        blocks->order.items[i] = blocks->order.items[j];
        blocks->order.items[j] = swapped;
    }
    return CF_OK;
}

enum cf_status goc_blocks_of(struct goc_runtime *rt, struct goc_disasm *disasm, const struct goc_func *func,
                             struct cf_arena *arena, struct goc_blocks *out)
{
    if (func->end <= func->entry || func->end - func->entry > MAX_FUNCTION_SIZE)
        return CF_LIMIT;
    struct goc_blocks blocks = { .func = *func };
    CF_TRY(goc_disasm_range(disasm, (struct goc_range){ func->entry, func->end }, arena, &blocks.insns));
    CF_TRY(split(rt, arena, &blocks));
    bool *entered = CF_NEW(arena, bool, blocks.all.len);
    if (entered == NULL)
        return CF_NO_MEMORY;
    CF_TRY(link_direct(arena, &blocks, entered));
    CF_TRY(link_tables(arena, &blocks, entered));
    CF_TRY(put_in_order(arena, &blocks));
    *out = blocks;
    return CF_OK;
}

bool goc_blocks_find(const struct goc_blocks *blocks, cf_addr pc, uint32_t *insn, uint32_t *block)
{
    *insn = insn_at(blocks, pc);
    *block = block_at(blocks, *insn);
    return is_inside(blocks, pc) && blocks->all.items[*block].reachable;
}

struct goc_block_search goc_blocks_search(const struct goc_blocks *blocks, uint32_t start, bool backwards,
                                          struct cf_arena *arena)
{
    bool *seen = CF_NEW(arena, bool, blocks->all.len);
    uint32_t *queue = CF_NEW(arena, uint32_t, blocks->all.len + 1);
    if (seen == NULL || queue == NULL)
        return (struct goc_block_search){ 0 };
    queue[0] = start;
    size_t count = 1;
    for (size_t done = 0; done < count; done++) {
        const struct goc_block *block = &blocks->all.items[queue[done]];
        for (size_t i = 0; i < (backwards ? block->previous.len : block->next.len); i++) {
            uint32_t other = backwards ? block->previous.items[i] : block->next.items[i];
            if (!seen[other])
                queue[count++] = other;
            seen[other] = true;
        }
    }
    return (struct goc_block_search){ seen, queue, count };
}

#include "analyzer/analysis/waits/stuck/idioms.h"

#include "analyzer/dataflow/flow.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/access/cpu.h"

static bool is_named(const char *name, const char *wanted)
{
    return name != NULL && strcmp(name, wanted) == 0;
}

static enum goc_sequel sequel_of_call(struct goc_runtime *rt, const struct goc_blocks *blocks, uint32_t at, bool loops)
{
    const struct goc_insn *insn = &blocks->insns.all.items[at];
    const char *callee = blocks->callees[at].name;
    if (insn->flow != GOC_FLOW_CALL || is_named(callee, "time.Sleep"))
        return GOC_SEQUEL_NONE;
    if (callee == NULL) {
        const struct goc_site *site = goc_site_at(rt->program, insn->address);
        if (site != NULL && !goc_is_standard_location(site->locations))
            return GOC_SEQUEL_ANYTHING;
    } else if (is_named(callee, "runtime.newproc") ||
               !goc_is_standard_location(&(struct goc_location){ .symbol = callee })) {
        return loops ? GOC_SEQUEL_ANYTHING : GOC_SEQUEL_NONE;
    }
    return loops ? GOC_SEQUEL_LIBRARY : GOC_SEQUEL_NONE;
}

enum goc_sequel goc_sequel_of(struct goc_runtime *rt, const struct goc_site *site)
{
    struct goc_blocks blocks;
    uint32_t insn;
    uint32_t own;
    enum goc_sequel most = GOC_SEQUEL_NONE;
    if (goc_read_blocks(rt, &site->func, &blocks) != CF_OK || !goc_blocks_find(&blocks, site->pc, &insn, &own))
        return most;
    const bool *ahead = goc_blocks_search(&blocks, own, false, rt->query->arena).reached;
    for (uint32_t i = 0; ahead != NULL && i < blocks.all.len; i++) {
        const struct goc_block *block = &blocks.all.items[i];
        for (uint32_t at = ahead[i] ? block->first : i == own ? insn + 1 : block->end; at < block->end; at++) {
            enum goc_sequel sequel = sequel_of_call(rt, &blocks, at, ahead[own]);
            most = CF_MAX(most, sequel);
        }
    }
    return most;
}

static bool passes(const struct goc_runtime *rt, const struct goc_cursor *cursor, const struct goc_func *callee,
                   struct goc_symbol value)
{
    size_t count = CF_COUNT(rt->cpu->argument_regs);
    if (callee->name != NULL)
        count = CF_MIN(count, (size_t)callee->args_size / rt->arch->word_size);
    for (unsigned i = 0; i < count; i++) {
        struct goc_recipe argument = goc_argument_recipe(rt, i);
        if (goc_cursor_pass(cursor, &argument).term == value.term)
            return true;
    }
    return false;
}

/* Whether the instruction lets other code have `value`, or a copy of what that points to. */
static bool shares(const struct goc_runtime *rt, const struct goc_cursor *cursor, struct goc_symbol value)
{
    static const char *const waits[] = { "runtime.chanrecv", "sync.(*WaitGroup).Add", "sync.(*WaitGroup).Wait" };
    const struct goc_blocks *blocks = goc_code_blocks(cursor->code);
    const struct goc_insn *insn = &blocks->insns.all.items[cursor->at];
    const struct goc_func *callee = &blocks->callees[cursor->at];
    if (insn->flow == GOC_FLOW_CALL)
        return (callee->name == NULL || !cf_has_any_prefix(callee->name, waits, CF_COUNT(waits))) &&
               passes(rt, cursor, callee, value);
    uint32_t base = goc_cursor_register(cursor, insn->base).term;
    if (insn->width == 0 || (base == GOC_TERM_FRAME && !insn->indexed))
        return false;
    if (!insn->writes_memory)
        return base == value.term;
    return goc_cursor_register(cursor, insn->reg).term == value.term ||
           goc_cursor_register(cursor, insn->reg2).term == value.term;
}

static bool is_unshared(const struct goc_runtime *rt, struct goc_code *code, struct goc_symbol value)
{
    static const char *const allocators[] = { "runtime.makechan", "runtime.newobject", "runtime.mallocgc" };
    const struct goc_blocks *blocks = goc_code_blocks(code);
    bool made_here = false;
    struct goc_recipe place;
    CF_EACH (index, &blocks->order) {
        const struct goc_block *block = &blocks->all.items[*index];
        for (struct goc_cursor *cursor = goc_code_seek(code, *index, block->first); cursor->at < block->end;) {
            const char *callee = blocks->callees[cursor->at].name;
            bool makes = callee != NULL && cf_has_any_prefix(callee, allocators, CF_COUNT(allocators)) &&
                         !goc_cursor_locate(cursor, value, true, &place);
            if (shares(rt, cursor, value))
                return false;
            goc_cursor_step(cursor);
            made_here |= makes && goc_cursor_locate(cursor, value, true, &place);
        }
    }
    return made_here;
}

bool goc_waits_on_unshared(struct goc_runtime *rt, const struct goc_site *site)
{
    const struct goc_cursor *cursor = goc_seek_pc(rt, &site->func, site->pc, true);
    struct goc_recipe argument = goc_argument_recipe(rt, 0);
    return cursor != NULL && is_unshared(rt, cursor->code, goc_cursor_pass(cursor, &argument));
}

bool goc_drains_timer(struct goc_runtime *rt, const struct goc_site *site)
{
    const struct goc_cursor *cursor = goc_seek_pc(rt, &site->func, site->pc, false);
    const struct goc_blocks *blocks = cursor != NULL ? goc_code_blocks(cursor->code) : NULL;
    uint32_t insn;
    uint32_t own;
    if (blocks == NULL || !goc_blocks_find(blocks, site->pc, &insn, &own) || blocks->all.items[own].previous.len != 1)
        return false;
    const struct goc_block *test = &blocks->all.items[blocks->all.items[own].previous.items[0]];
    const char *last = NULL;
    for (uint32_t at = test->first; at < test->end; at++)
        last = blocks->callees[at].name != NULL ? blocks->callees[at].name : last;
    return test->next.len == 2 && (is_named(last, "time.stopTimer") || is_named(last, "time.(*Timer).Stop"));
}

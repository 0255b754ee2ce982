#include "analyzer/analysis/crash/closed_channel.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/operands.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/data/channel.h"

enum {
    CASES_ARGUMENT = 0, /* of selectgo; the sends come first */
    SENDS_ARGUMENT = 3,
    MAX_CASES = 1 << 16,
};

static bool is_closed(struct goc_runtime *rt, cf_addr addr, struct goc_channel *out)
{
    return addr != 0 && goc_read_channel(rt, addr, out) == CF_OK && out->closed;
}

/* Of several that are closed, select may have chosen any, so none is named. */
static cf_addr closed_case(const struct goc_unwinder *u)
{
    cf_addr cases = goc_argument_or_zero(u, CASES_ARGUMENT);
    uint64_t sends = goc_argument_or_zero(u, SENDS_ARGUMENT);
    cf_addr found = 0;
    for (uint64_t i = 0; cases != 0 && i < CF_MIN(sends, (uint64_t)MAX_CASES); i++) {
        cf_addr addr; /* a case is a channel, then the address of a value */
        struct goc_channel channel;
        if (cf_mem_word(u->rt->mem, cases + 2 * i * u->rt->mem->word_size, &addr) != CF_OK)
            return 0;
        if (addr == found || !is_closed(u->rt, addr, &channel))
            continue;
        if (found != 0)
            return 0;
        found = addr;
    }
    return found;
}

/* The index of the call that raised the newest panic about a channel; 0 if there is none. */
static size_t find_operation(const struct goc_stack *stack)
{
    static const char *const operations[] = { "runtime.chansend", "runtime.closechan", "runtime.selectgo" };
    for (size_t i = 1; i < stack->len; i++) {
        const char *callee = stack->calls[i - 1].location->symbol;
        const char *symbol = stack->calls[i].location->symbol;
        if (callee != NULL && symbol != NULL && strcmp(callee, "runtime.gopanic") == 0 &&
            cf_has_any_prefix(symbol, operations, CF_COUNT(operations)))
            return i;
    }
    return 0;
}

bool goc_find_closed_channel(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_closed_channel *out)
{
    if (rt == NULL || verdict->kind != GOC_CRASH_PANIC || verdict->goroutine == NULL)
        return false;
    const struct goc_g *g = verdict->goroutine->g;
    const struct goc_stack *stack = goc_stack_of(rt, g);
    size_t index = find_operation(stack);
    struct goc_call_walk walk;
    goc_calls_begin(&walk, rt, g);
    if (index == 0 || !goc_calls_seek(&walk, stack, index))
        return false;
    bool selects = strcmp(stack->calls[index].location->symbol, "runtime.selectgo") == 0;
    cf_addr addr = selects ? closed_case(&walk.u) : goc_argument_or_zero(&walk.u, 0);
    struct goc_channel channel;
    *out = (struct goc_closed_channel){ 0 };
    if (is_closed(rt, addr, &channel)) {
        const struct goc_type *elem = goc_type_of_descriptor(rt->types, channel.elem_descriptor);
        out->addr = addr;
        out->type = elem != NULL ? cf_arena_printf(rt->query->arena, "chan %s", elem->name) : NULL;
        out->name = goc_name_from_variables(rt, addr, NULL);
    }
    while (index + 1 < stack->len && stack->calls[index].system)
        index++;
    if (out->name == NULL && !selects)
        out->name = goc_trace_argument(rt, &stack->calls[index], 0, GOC_KIND_CHAN).text;
    if (out->name == NULL)
        out->name = goc_name_from_variables(rt, out->addr, g);
    return out->addr != 0 || out->name != NULL;
}

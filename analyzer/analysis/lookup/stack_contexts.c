#include "analyzer/analysis/lookup/stack_contexts.h"

#include "analyzer/query/hint.h"
#include "analyzer/runtime/heap/conform.h"

enum {
    MAX_FAILURES = 4 /* among goroutines with the same stack, after which the rest are not searched */
};

struct context_types {
    const struct goc_type *interface;
    const struct goc_type *derived[3];
    const struct goc_type *request;
};

/* What the search of one stack tells about the next goroutine with it. */
struct hint {
    const struct goc_slot *slot;
    unsigned failures;
};

static enum cf_status find_types(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_func func;
    struct context_types *types = result;
    types->interface = goc_type_named(rt->types, "context.Context");
    if (types->interface == NULL || types->interface->descriptor == 0)
        return CF_NOT_FOUND;
    types->derived[0] = goc_type_named(rt->types, "context.timerCtx");
    types->derived[1] = goc_type_named(rt->types, "context.cancelCtx");
    types->derived[2] = goc_type_named(rt->types, "context.valueCtx");
    if (goc_func_named(rt->program, "net/http.init", &func))
        types->request = goc_type_named(rt->types, "net/http.Request");
    return CF_OK;
}

static const struct context_types *types_of(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct context_types), find_types };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}

/* Candidates are guesses, so an unreadable word is no damage. */
static cf_addr word_at(const struct goc_runtime *rt, cf_addr addr)
{
    uint64_t word;
    return cf_mem_word(rt->mem, addr, &word) == CF_OK ? word : 0;
}

static bool is_writable(const struct goc_runtime *rt, cf_addr addr)
{
    const struct cf_region *region = cf_mem_region(rt->mem, addr);
    return region != NULL && region->writable;
}

static struct goc_value guess_interface_at(struct goc_runtime *rt, const struct context_types *types, cf_addr addr)
{
    cf_addr itab = word_at(rt, addr);
    if (itab == 0 || word_at(rt, itab) != types->interface->descriptor)
        return goc_failed_value(rt, CF_NOT_FOUND);
    return goc_referent(goc_value_at(rt, types->interface, addr));
}

static struct goc_value interface_at(struct goc_runtime *rt, const struct context_types *types, cf_addr addr)
{
    struct goc_value context = guess_interface_at(rt, types, addr);
    bool is_sound = goc_has_address(context) && goc_parent_context(context).status == CF_OK &&
                    (goc_is_derived_context(context.type) ? goc_object_conforms(rt, context.type, context.addr)
                                                          : goc_fields_conform(rt, context.type, context.addr));
    return is_sound ? context : goc_failed_value(rt, CF_NOT_FOUND);
}

static struct goc_value derived_at(struct goc_runtime *rt, const struct context_types *types, cf_addr addr)
{
    for (size_t i = 0; i < CF_COUNT(types->derived); i++) {
        struct goc_value context = goc_value_at(rt, types->derived[i], addr);
        if (goc_object_conforms(rt, types->derived[i], addr) && goc_parent_context(context).status == CF_OK)
            return context;
    }
    return goc_failed_value(rt, CF_NOT_FOUND);
}

struct goc_value goc_context_of_closure(struct goc_runtime *rt, cf_addr closure)
{
    const struct context_types *types = types_of(rt);
    struct goc_func func;
    /* The name starts with that of any function that WithCancel was inlined into. */
    if (types == NULL || !goc_func_at(rt->program, word_at(rt, closure), &func) || func.name == NULL ||
        (strstr(func.name, ".WithCancel") == NULL && strstr(func.name, ".WithDeadline") == NULL))
        return goc_failed_value(rt, CF_NOT_FOUND);
    return derived_at(rt, types, word_at(rt, closure + rt->mem->word_size));
}

struct goc_value goc_context_in_slot(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                     const struct goc_slot *slot)
{
    const struct context_types *types = types_of(rt);
    cf_addr at = goroutine->g->stack.end - slot->depth;
    cf_addr word = word_at(rt, at);
    if (types == NULL || !is_writable(rt, word) || goc_range_has(goroutine->g->stack, word))
        return goc_failed_value(rt, CF_NOT_FOUND);
    struct goc_value context = interface_at(rt, types, at - rt->mem->word_size);
    if (context.status == CF_OK)
        return context;
    /* The compiler may spill the halves of an interface apart. */
    cf_addr first = word_at(rt, word);
    if (first != 0 && !is_writable(rt, first) && word_at(rt, first) == types->interface->descriptor) {
        context = derived_at(rt, types, word);
        return context.status == CF_OK ? context : interface_at(rt, types, word);
    }
    if (goc_object_conforms(rt, types->request, word)) {
        struct goc_value field = goc_follow(goc_value_at(rt, types->request, word), "ctx");
        return field.status == CF_OK ? interface_at(rt, types, field.addr) : field;
    }
    return goc_context_of_closure(rt, word);
}

struct goc_value goc_guess_context_in_slot(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                           const struct goc_slot *slot)
{
    const struct context_types *types = types_of(rt);
    struct goc_value context =
        types != NULL ? guess_interface_at(rt, types, goroutine->g->stack.end - slot->depth - rt->mem->word_size)
                      : goc_failed_value(rt, CF_NOT_FOUND);
    return context.status == CF_OK ? context : goc_context_in_slot(rt, goroutine, slot);
}

/* The Done channel is mostly the context's own, or its parent's. */
void goc_prefetch_contexts(struct goc_runtime *rt, const struct goc_stack_group *group, size_t index,
                           const struct goc_slot *slot)
{
    if (index % GOC_PREFETCH_BATCH != 0)
        return;
    cf_addr contexts[GOC_PREFETCH_BATCH];
    size_t count = goc_slot_words(rt, group, index, slot->depth, CF_COUNT(contexts), contexts);
    goc_prefetch_path(rt, goc_guess_context_in_slot(rt, group->members.items[index], slot).type, contexts, count,
                      "Context");
}

static const struct goc_slot *find_innermost(struct goc_runtime *rt, const struct goc_goroutine *goroutine)
{
    const struct goc_slots *slots = goc_slots_of(rt, goroutine);
    for (enum goc_trust trust = GOC_SLOT_LIVE; trust <= GOC_SLOT_SPILLED; trust++) {
        CF_EACH (frame, &slots->frames) {
            CF_EACH (slot, &frame->all) {
                /* Only an argument is sure to have been set. */
                bool is_argument = slot->depth <= frame->arguments_depth;
                enum goc_trust own = slot->trust != GOC_SLOT_OBJECT ? slot->trust
                                     : is_argument                  ? GOC_SLOT_SPILLED
                                                                    : GOC_SLOT_STALE;
                if (own == trust && goc_context_in_slot(rt, goroutine, slot).status == CF_OK)
                    return slot;
            }
        }
    }
    return NULL;
}

struct goc_value goc_context_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine)
{
    static const struct goc_hint_kind kind = { sizeof(struct hint) };
    struct hint *hint = goc_hint_at(rt->query, &kind, (uintptr_t)goroutine->stack);
    struct goc_value context = goc_failed_value(rt, CF_NOT_FOUND);
    if (hint == NULL || types_of(rt) == NULL)
        return context;
    if (hint->slot != NULL)
        context = goc_context_in_slot(rt, goroutine, hint->slot);
    if (context.status == CF_OK || hint->failures >= MAX_FAILURES)
        return context;
    const struct goc_slot *slot = find_innermost(rt, goroutine);
    hint->failures += slot == NULL;
    hint->slot = slot != NULL ? slot : hint->slot;
    return slot != NULL ? goc_context_in_slot(rt, goroutine, slot) : context;
}

/* One that is cancelled and no longer live belongs to some step that is over, such as a dial. */
static struct goc_value current_context(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                        const struct goc_slot *slot)
{
    struct goc_value context = goc_context_in_slot(rt, goroutine, slot);
    bool is_over = context.status == CF_OK && slot->trust != GOC_SLOT_LIVE &&
                   goc_referent(goc_follow(goc_canceller_of(context), "err")).status == CF_OK;
    return is_over ? goc_failed_value(rt, CF_NOT_FOUND) : context;
}

/* 0 if it is `base`, or does not descend from it. */
static int distance(struct goc_value context, struct goc_value base)
{
    for (int i = 0; i < GOC_MAX_CONTEXT_CHAIN && context.status == CF_OK; i++, context = goc_parent_context(context))
        if (context.addr == base.addr)
            return i;
    return 0;
}

struct goc_value goc_context_below(struct goc_runtime *rt, const struct goc_goroutine *goroutine, struct goc_value base)
{
    static const struct goc_hint_kind kind = { sizeof(struct hint) };
    struct hint *hint = goc_hint_at(rt->query, &kind, (uintptr_t)goroutine->stack);
    if (hint == NULL || base.status != CF_OK)
        return base;
    struct goc_value best = hint->slot != NULL ? current_context(rt, goroutine, hint->slot) : base;
    if (distance(best, base) > 0)
        return best;
    if (hint->failures >= MAX_FAILURES)
        return base;
    best = base;
    int furthest = 0;
    const struct goc_slots *slots = goc_slots_of(rt, goroutine);
    CF_EACH (frame, &slots->frames) {
        CF_EACH (slot, &frame->all) {
            struct goc_value context = current_context(rt, goroutine, slot);
            int steps = distance(context, base);
            if (steps > furthest) {
                best = context;
                furthest = steps;
                hint->slot = slot;
            }
        }
    }
    hint->failures += furthest == 0;
    return best;
}

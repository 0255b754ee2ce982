#include "analyzer/analysis/waits/resources/prefetch.h"

enum {
    RECORD_BYTES = 96, /* of a sudog, a channel, a timer or a pollDesc */
    STEPS = 4
};

/* What is being fetched for one goroutine. An address is 0 if there is none. */
struct fetch {
    const struct goc_group_wait *group;
    cf_addr pointer; /* to a timer, a pollDesc, a Cond or a sudog */
    cf_addr sudog;
    cf_addr channel;
};

static cf_addr fetch(const struct goc_runtime *rt, cf_addr addr, size_t size)
{
    if (addr != 0)
        cf_mem_prefetch(rt->mem, addr, size);
    return addr;
}

static struct fetch first_step(const struct goc_runtime *rt, const struct goc_g *g, const struct goc_group_wait *group)
{
    cf_addr base = group->how.kind == GOC_WAIT_SLEEP ? g->addr : g->sp;
    return (struct fetch){ group, fetch(rt, group->hint != 0 ? base + group->hint : 0, 1),
                           fetch(rt, g->waiting, RECORD_BYTES) };
}

/* False once there is no more to fetch. */
static bool next_step(struct goc_parking *parking, struct fetch *at)
{
    struct goc_runtime *rt = parking->rt;
    struct fetch from = *at;
    struct goc_channel channel;
    struct goc_sudog sudog;
    cf_addr target;
    *at = (struct fetch){ from.group };
    if (from.pointer != 0 && cf_mem_word(rt->mem, from.pointer, &target) == CF_OK)
        fetch(rt, target, RECORD_BYTES);
    if (from.channel != 0 && goc_read_channel(rt, from.channel, &channel) == CF_OK)
        fetch(rt, channel.timer, RECORD_BYTES);
    if (from.sudog != 0 && goc_read_sudog(parking, from.sudog, &sudog) == CF_OK) {
        bool on_channel = sudog.channel != 0;
        at->sudog = fetch(rt, on_channel ? sudog.link : 0, RECORD_BYTES);
        if (from.group->own_resources)
            fetch(rt, on_channel ? sudog.channel : sudog.elem, on_channel ? RECORD_BYTES : 1);
        at->channel = from.group->own_timers ? sudog.channel : 0;
    }
    return at->sudog != 0 || at->channel != 0;
}

void goc_prefetch_waits(struct goc_parking *parking, const struct goc_g *gs, struct goc_group_wait *const *groups,
                        size_t count)
{
    const struct goc_runtime *rt = parking->rt;
    struct fetch fetches[GOC_WAIT_BATCH];
    size_t active = 0;
    /* The steps read, and an observer should hear only of reads that are needed. */
    for (size_t i = 0; i < count && rt->mem->observer.touch == NULL; i++) {
        if (!groups[i]->waits)
            continue;
        fetches[active] = first_step(rt, &gs[i], groups[i]);
        active += groups[i]->own_resources || groups[i]->selects || gs[i].waiting == 0;
    }
    for (size_t step = 1; step < STEPS; step++) {
        size_t kept = 0;
        for (size_t i = 0; i < active; i++)
            if (next_step(parking, &fetches[i]))
                fetches[kept++] = fetches[i];
        active = kept;
    }
}

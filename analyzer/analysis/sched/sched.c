#include "analyzer/analysis/sched/sched.h"

#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "corefile/base/limits.h"
#include "corefile/base/walk.h"

struct named_constant {
    const char *constant;
    const char *name;
};

static const struct named_constant p_statuses[] = {
    { "runtime._Pidle", "idle" },     { "runtime._Prunning", "running" }, { "runtime._Psyscall", "syscall" },
    { "runtime._Pgcstop", "gcstop" }, { "runtime._Pdead", "dead" },
};

static const struct named_constant gc_phases[] = {
    { "runtime._GCoff", "off" },
    { "runtime._GCmark", "mark" },
    { "runtime._GCmarktermination", "mark termination" },
};

static const char *name_of(struct goc_value place, const struct named_constant *names, size_t count)
{
    int64_t actual;
    int64_t value;
    for (size_t i = 0; goc_read_int(place, &actual) == CF_OK && i < count; i++)
        if (goc_constant(place.rt, names[i].constant, &value) == CF_OK && value == actual)
            return names[i].name;
    return NULL;
}

static struct goc_figure figure(struct goc_value place)
{
    struct goc_figure figure = { 0 };
    enum cf_status status = goc_read_int(place, &figure.value);
    figure.known = status == CF_OK;
    if (!figure.known)
        cf_damage_note(place.rt->query->damage, status, 0, "one of the scheduler's counts");
    return figure;
}

static enum cf_status enqueue(struct goc_runtime *rt, cf_addr addr, struct goc_run_queue *queue)
{
    const struct goc_g *g = goc_g_at(rt, addr);
    return g != NULL ? CF_PUSH(rt->query->arena, &queue->gs, g) : CF_INVALID;
}

static enum cf_status read_local_queue(struct goc_value p, struct goc_run_queue *queue)
{
    struct goc_value ring = goc_field(p, "runq");
    uint64_t size;
    uint64_t head;
    uint64_t tail;
    cf_addr g;
    CF_TRY(goc_read_length(ring, &size));
    CF_TRY(goc_read_uint(goc_field(p, "runqhead"), &head));
    CF_TRY(goc_read_uint(goc_field(p, "runqtail"), &tail));
    CF_TRY(goc_read_uint(goc_field(p, "runnext"), &g));
    uint32_t count = (uint32_t)(tail - head);
    if (count > size)
        return CF_INVALID;
    if (g != 0)
        CF_TRY(enqueue(p.rt, g, queue));
    for (uint32_t i = 0; i < count; i++) {
        CF_TRY(goc_read_uint(goc_index(ring, (head + i) % size), &g));
        CF_TRY(enqueue(p.rt, g, queue));
    }
    return CF_OK;
}

static enum cf_status read_p(struct goc_value place, struct goc_sched *sched)
{
    struct goc_p p = { .addr = place.addr };
    CF_TRY(goc_read_int(goc_field(place, "id"), &p.id));
    CF_TRY(goc_read_uint(goc_field(place, "schedtick"), &p.sched_tick));
    CF_TRY(goc_read_uint(goc_field(place, "syscalltick"), &p.syscall_tick));
    p.status = name_of(goc_field(place, "status"), p_statuses, CF_COUNT(p_statuses));
    cf_addr m;
    CF_TRY(goc_read_uint(goc_field(place, "m"), &m));
    p.m = goc_m_at(place.rt, m);
    enum cf_status status = read_local_queue(place, &p.queue);
    p.queue.incomplete = status != CF_OK;
    if (status != CF_OK)
        CF_TRY(cf_damage_note(place.rt->query->damage, status, p.addr, "a P's run queue"));
    return CF_PUSH(place.rt->query->arena, &sched->ps, p);
}

static enum cf_status read_ps(struct goc_runtime *rt, struct goc_sched *sched)
{
    struct goc_value allp = goc_global(rt, "runtime.allp");
    uint64_t count;
    CF_TRY(goc_read_length(allp, &count));
    if (count > CF_MAX_PROCESSORS)
        return CF_LIMIT;
    sched->gomaxprocs = (struct goc_figure){ (int64_t)count, true };
    for (uint64_t i = 0; i < count; i++) {
        struct goc_value p = goc_deref(goc_index(allp, i));
        enum cf_status status = read_p(p, sched);
        if (status != CF_OK)
            CF_TRY(cf_damage_note(rt->query->damage, status, p.addr, "a P"));
    }
    return CF_OK;
}

static enum cf_status read_global_queue(struct goc_value head, struct goc_run_queue *queue)
{
    cf_addr g;
    CF_TRY(goc_read_uint(head, &g));
    struct goc_value link = goc_field(goc_struct_at(head.rt, "runtime.g", 0), "schedlink");
    for (struct cf_walk walk = cf_walk_begin(goc_goroutines(head.rt)->gs.len); g != 0;) {
        CF_TRY(cf_walk_step(&walk, g));
        CF_TRY(enqueue(head.rt, g, queue));
        CF_TRY(goc_read_uint(goc_value_at(head.rt, link.type, g + link.addr), &g));
    }
    return CF_OK;
}

static bool stops_world(struct goc_runtime *rt, const struct goc_g *g)
{
    return g != NULL && ((g->wait_reason != NULL && strcmp(g->wait_reason, "stopping the world") == 0) ||
                         goc_find_call(goc_stack_of(rt, g), "runtime.stopTheWorldWithSema") != NULL);
}

/*
 * A dying runtime freezes the world with the same flag, and with a count of Ps to wait for that can never be met. A
 * stop that began after that has put in a count of its own, and waits for nothing but the dying thread.
 */
static void read_world(struct goc_value global, struct goc_sched *sched)
{
    sched->stopping_world = figure(goc_field(global, "gcwaiting"));
    if (sched->stopping_world.value == 0)
        return;
    bool frozen = figure(goc_field(global, "stopwait")).value > CF_MAX_PROCESSORS;
    bool dying = false;
    CF_EACH (m, &goc_goroutines(global.rt)->ms) {
        dying |= m->dying != 0;
        if (stops_world(global.rt, m->g))
            sched->stopper = m->g;
    }
    if (dying && !frozen)
        sched->stopper = NULL;
    sched->stopping_world.value = sched->stopper != NULL || !(frozen || dying);
}

static enum cf_status read_sched(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_sched *sched = result;
    const struct goc_goroutines *all = goc_goroutines(rt);
    sched->m_count = all->ms.len;
    memcpy(sched->by_status, all->by_status, sizeof sched->by_status);

    struct goc_value global = goc_global(rt, "runtime.sched");
    sched->idle_ps = figure(goc_field(global, "npidle"));
    sched->idle_ms = figure(goc_field(global, "nmidle"));
    sched->idle_locked_ms = figure(goc_field(global, "nmidlelocked"));
    sched->spinning_ms = figure(goc_field(global, "nmspinning"));
    sched->created_ms = figure(goc_field(global, "mnext"));
    sched->freed_ms = figure(goc_field(global, "nmfreed"));
    read_world(global, sched);
    sched->gc_phase = name_of(goc_global(rt, "runtime.gcphase"), gc_phases, CF_COUNT(gc_phases));

    enum cf_status status = read_ps(rt, sched);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, 0, "the list of Ps"));
    status = read_global_queue(goc_field(global, "runq.head"), &sched->global_queue);
    sched->global_queue.incomplete = status != CF_OK;
    return status != CF_OK ? cf_damage_note(rt->query->damage, status, 0, "the global run queue") : CF_OK;
}

const struct goc_sched *goc_sched(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_sched), read_sched };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}

const struct goc_p *goc_p_of(const struct goc_sched *sched, const struct goc_m *m)
{
    for (size_t i = 0; m != NULL && m->p != 0 && i < sched->ps.len; i++)
        if (sched->ps.items[i].addr == m->p)
            return &sched->ps.items[i];
    return NULL;
}

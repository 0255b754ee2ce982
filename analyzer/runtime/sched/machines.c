#include "analyzer/runtime/sched/machines.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/sched/salvage.h"
#include "corefile/base/limits.h"
#include "corefile/base/walk.h"

enum {
    M_ID,
    M_THREAD_ID,
    M_NEXT,
    M_CURG,
    M_G0,
    M_GSIGNAL,
    M_LOCKED_G,
    M_CAUGHT_SIGNAL,
    M_P,
    M_VDSO_PC,
    M_VDSO_SP,
    M_DYING,
    M_THROWING,
    M_SPINNING,
    M_BLOCKED,
    M_IN_CGO,
};

static const struct goc_field_spec m_fields[] = {
    [M_ID] = { "id" },
    [M_THREAD_ID] = { "procid" },
    [M_NEXT] = { "alllink" },
    [M_CURG] = { "curg" },
    [M_G0] = { "g0" },
    [M_GSIGNAL] = { "gsignal" },
    [M_LOCKED_G] = { "lockedg" },
    [M_CAUGHT_SIGNAL] = { "caughtsig" },
    [M_P] = { "p" },
    [M_VDSO_PC] = { "vdsoPC" },
    [M_VDSO_SP] = { "vdsoSP" },
    [M_DYING] = { "dying" },
    [M_THROWING] = { "throwing" },
    [M_SPINNING] = { "spinning" },
    [M_BLOCKED] = { "blocked" },
    [M_IN_CGO] = { "incgo" },
};
static const struct goc_layout_spec m_spec = GOC_LAYOUT_SPEC("runtime.m", m_fields);

static struct goc_range stack_of(struct goc_value g)
{
    return (struct goc_range){ goc_uint_or_zero(goc_field(g, "stack.lo")), goc_uint_or_zero(goc_field(g, "stack.hi")) };
}

static struct goc_m decode_m(struct goc_runtime *rt, const struct goc_record *record)
{
    struct goc_value g0 = goc_struct_at(rt, "runtime.g", goc_record_uint(record, M_G0));
    struct goc_value gsignal = goc_struct_at(rt, "runtime.g", goc_record_uint(record, M_GSIGNAL));
    return (struct goc_m){
        .addr = record->addr,
        .id = goc_record_int(record, M_ID),
        .thread_id = goc_record_uint(record, M_THREAD_ID),
        .curg = goc_record_uint(record, M_CURG),
        .g0 = g0.addr,
        .gsignal = gsignal.addr,
        .locked_g = goc_record_uint(record, M_LOCKED_G),
        .caught_signal = goc_record_uint(record, M_CAUGHT_SIGNAL),
        .g0_sp = goc_uint_or_zero(goc_field(g0, "sched.sp")),
        .p = goc_record_uint(record, M_P),
        .g0_stack = stack_of(g0),
        .signal_stack = stack_of(gsignal),
        .vdso_pc = goc_record_uint(record, M_VDSO_PC),
        .vdso_sp = goc_record_uint(record, M_VDSO_SP),
        .dying = (int)goc_record_int(record, M_DYING),
        .throwing = (int)goc_record_int(record, M_THROWING),
        .spinning = goc_record_uint(record, M_SPINNING) != 0,
        .blocked = goc_record_uint(record, M_BLOCKED) != 0,
        .in_cgo = goc_record_uint(record, M_IN_CGO) != 0,
    };
}

static enum cf_status add_m(struct goc_runtime *rt, const struct goc_record *record, struct goc_machines *machines)
{
    CF_TRY(cf_map_put(rt->query->arena, &machines->by_addr, record->addr, machines)); /* until the Ms stop moving */
    return CF_PUSH(rt->query->arena, &machines->all, decode_m(rt, record));
}

static enum cf_status read_list(struct goc_runtime *rt, struct goc_machines *machines)
{
    cf_addr addr;
    CF_TRY(goc_read_uint(goc_global(rt, "runtime.allm"), &addr));
    for (struct cf_walk walk = cf_walk_begin(CF_MAX_THREADS); addr != 0;) {
        struct goc_record record;
        CF_TRY(cf_walk_step(&walk, addr));
        CF_TRY(goc_record_load(rt, goc_layout(rt, &m_spec), addr, &record));
        if (cf_map_get(&machines->by_addr, addr) != NULL || goc_record_uint(&record, M_G0) == 0)
            return CF_INVALID;
        CF_TRY(add_m(rt, &record, machines));
        addr = goc_record_uint(&record, M_NEXT);
    }
    return CF_OK;
}

/* The list starts with the newest M, which a cut loses first. The others are found by their g0. */
static enum cf_status add_salvaged(struct goc_runtime *rt, struct goc_machines *machines)
{
    CF_EACH (g0, &goc_salvage(rt)->gs) {
        cf_addr addr = goc_uint_or_zero(goc_field(goc_struct_at(rt, "runtime.g", *g0), "m"));
        struct goc_record record;
        if (addr != 0 && machines->all.len < CF_MAX_THREADS && cf_map_get(&machines->by_addr, addr) == NULL &&
            goc_record_load(rt, goc_layout(rt, &m_spec), addr, &record) == CF_OK &&
            goc_record_uint(&record, M_G0) == *g0)
            CF_TRY(add_m(rt, &record, machines));
    }
    return CF_OK;
}

static int compare_ms(const void *a, const void *b)
{
    return CF_ORDER(((const struct goc_m *)a)->id, ((const struct goc_m *)b)->id);
}

static enum cf_status index_machines(struct goc_runtime *rt, struct goc_machines *machines)
{
    struct cf_map threads = { 0 };
    CF_EACH (thread, &rt->process->threads)
        CF_TRY(cf_map_put(rt->query->arena, &threads, (uint64_t)thread->id, thread));
    CF_EACH (m, &machines->all) {
        CF_TRY(cf_map_put(rt->query->arena, &machines->by_addr, m->addr, m));
        const struct cf_thread *thread = cf_map_get(&threads, m->thread_id);
        /* A spare M for cgo callbacks keeps the id of the last thread that borrowed it. */
        struct goc_m *rival = cf_map_get(&machines->by_thread, (uintptr_t)thread);
        if (thread == NULL || (rival != NULL && (rival->g0_stack.end != 0 || m->g0_stack.end == 0)))
            continue;
        if (rival != NULL)
            rival->thread = NULL;
        m->thread = thread;
        CF_TRY(cf_map_put(rt->query->arena, &machines->by_thread, (uintptr_t)thread, m));
    }
    return CF_OK;
}

static enum cf_status read_machines(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_machines *machines = result;
    enum cf_status status = read_list(rt, machines);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, 0, "the runtime's list of threads"));
    if (status == CF_TRUNCATED)
        CF_TRY(add_salvaged(rt, machines));
    machines->incomplete = status != CF_OK;
    CF_SORT(&machines->all, compare_ms);
    return index_machines(rt, machines);
}

const struct goc_machines *goc_machines(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_machines), read_machines };
    static const struct goc_machines none = { .incomplete = true };
    const struct goc_machines *machines = goc_memo_get(rt->query, &memo, rt, NULL);
    return machines != NULL ? machines : &none;
}

const struct goc_m *goc_m_at(struct goc_runtime *rt, cf_addr addr)
{
    return addr == 0 ? NULL : cf_map_get(&goc_machines(rt)->by_addr, addr);
}

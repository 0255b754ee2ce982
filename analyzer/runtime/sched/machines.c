#include "analyzer/runtime/sched/machines.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/sched/salvage.h"
#include "corefile/base/limits.h"
#include "corefile/base/walk.h"

enum {
    MAX_START_BYTES = 1 << 14 /* of the frames that start a thread */
};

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

/* Of a g0 or gsignal, which an M may lack. */
static enum cf_status read_stack(struct goc_runtime *rt, cf_addr addr, struct goc_range *stack, cf_addr *sp)
{
    struct goc_value g = goc_struct_at(rt, "runtime.g", addr);
    struct goc_range bounds;
    if (addr == 0)
        return CF_OK;
    CF_TRY(goc_read_uint(goc_field(g, "stack.lo"), &bounds.start));
    CF_TRY(goc_read_uint(goc_field(g, "stack.hi"), &bounds.end));
    *stack = bounds;
    return sp != NULL ? goc_read_uint(goc_field(g, "sched.sp"), sp) : CF_OK;
}

static struct goc_m decode_m(const struct goc_record *record)
{
    return (struct goc_m){
        .addr = record->addr,
        .id = goc_record_int(record, M_ID),
        .thread_id = goc_record_uint(record, M_THREAD_ID),
        .curg = goc_record_uint(record, M_CURG),
        .g0 = goc_record_uint(record, M_G0),
        .gsignal = goc_record_uint(record, M_GSIGNAL),
        .locked_g = goc_record_uint(record, M_LOCKED_G),
        .caught_signal = goc_record_uint(record, M_CAUGHT_SIGNAL),
        .p = goc_record_uint(record, M_P),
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
    struct goc_m m = decode_m(record);
    enum cf_status status = read_stack(rt, m.g0, &m.g0_stack, &m.g0_sp);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, m.g0, "the bounds of a thread's stack"));
    status = read_stack(rt, m.gsignal, &m.signal_stack, NULL);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, m.gsignal, "the bounds of a thread's stack"));
    /* Only a mark that it was seen: index_machines puts the M there once the vector has stopped growing. */
    CF_TRY(cf_map_put(rt->query->arena, &machines->by_addr, m.addr, machines));
    return CF_PUSH(rt->query->arena, &machines->all, m);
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

/* The list starts with the newest M, which a truncated core loses first. The others are found by their g0. */
static enum cf_status add_salvaged(struct goc_runtime *rt, struct goc_machines *machines)
{
    CF_EACH (g0, &goc_salvage(rt)->gs) {
        cf_addr addr;
        struct goc_record record;
        if (goc_read_uint(goc_field(goc_struct_at(rt, "runtime.g", *g0), "m"), &addr) == CF_OK && addr != 0 &&
            machines->all.len < CF_MAX_THREADS && cf_map_get(&machines->by_addr, addr) == NULL &&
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

/* Up to Go 1.20 an M on Windows does not record its thread. Its g0 starts just inside that thread's stack. */
static uint64_t thread_id_by_stack(const struct cf_map *by_stack, const struct goc_m *m)
{
    for (uint64_t block = 0; block < 2; block++) {
        const struct cf_thread *thread = cf_map_get(by_stack, m->g0_stack.end / MAX_START_BYTES + block);
        if (thread != NULL && thread->stack_end - m->g0_stack.end < MAX_START_BYTES)
            return (uint64_t)thread->id;
    }
    return 0;
}

static enum cf_status index_machines(struct goc_runtime *rt, struct goc_machines *machines)
{
    struct cf_map threads = { 0 };
    struct cf_map by_stack = { 0 };
    CF_EACH (thread, &rt->process->threads) {
        CF_TRY(cf_map_put(rt->query->arena, &threads, (uint64_t)thread->id, thread));
        if (thread->stack_end != 0)
            CF_TRY(cf_map_put(rt->query->arena, &by_stack, thread->stack_end / MAX_START_BYTES, thread));
    }
    CF_EACH (m, &machines->all) {
        CF_TRY(cf_map_put(rt->query->arena, &machines->by_addr, m->addr, m));
        if (m->thread_id == 0 && rt->process->abi->os == &cf_windows)
            m->thread_id = thread_id_by_stack(&by_stack, m);
        const struct cf_thread *thread = cf_map_get(&threads, m->thread_id);
        /* A spare M for cgo callbacks keeps the id of the last thread that borrowed it. */
        struct goc_m *other = cf_map_get(&machines->by_thread, (uintptr_t)thread);
        if (thread == NULL || (other != NULL && (other->g0_stack.end != 0 || m->g0_stack.end == 0)))
            continue;
        if (other != NULL)
            other->thread = NULL;
        m->thread = thread;
        CF_TRY(cf_map_put(rt->query->arena, &machines->by_thread, (uintptr_t)thread, m));
    }
    return CF_OK;
}

enum cf_status goc_read_machines(struct goc_runtime *rt, struct goc_machines *out)
{
    enum cf_status status = read_list(rt, out);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, 0, "the runtime's list of threads"));
    if (status == CF_TRUNCATED)
        CF_TRY(add_salvaged(rt, out));
    out->incomplete = status != CF_OK;
    CF_SORT(&out->all, compare_ms);
    return index_machines(rt, out);
}

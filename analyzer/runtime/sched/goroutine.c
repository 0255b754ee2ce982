#include "analyzer/runtime/sched/goroutine.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/strings.h"
#include "analyzer/runtime/sched/salvage.h"
#include "corefile/base/limits.h"
#include "corefile/base/packed.h"
#include "corefile/base/sort_records.h"
#include "corefile/mem/prefault.h"

enum {
    PREFETCH_AHEAD = 8,
    PREFAULTED_TOGETHER = 1 << 16,
    MAX_RESERVED = 1 << 21 /* goroutines; the length of the list may be damaged */
};

enum {
    G_ID,
    G_PARENT,
    G_STATUS,
    G_WAIT_REASON,
    G_WAIT_SINCE,
    G_STACK_LOW,
    G_STACK_HIGH,
    G_PC,
    G_SP,
    G_LR,
    G_SYSCALL_PC,
    G_SYSCALL_SP,
    G_GO_PC,
    G_START_PC,
    G_WAITING,
    G_LABELS,
    G_M,
    G_LOCKED_M,
};

static const struct goc_field_spec g_fields[] = {
    [G_ID] = { "goid" },
    [G_PARENT] = { "parentGoid", .optional = true },
    [G_STATUS] = { "atomicstatus" },
    [G_WAIT_REASON] = { "waitreason" },
    [G_WAIT_SINCE] = { "waitsince" },
    [G_STACK_LOW] = { "stack.lo" },
    [G_STACK_HIGH] = { "stack.hi" },
    [G_PC] = { "sched.pc" },
    [G_SP] = { "sched.sp" },
    [G_LR] = { "sched.lr" },
    [G_SYSCALL_PC] = { "syscallpc" },
    [G_SYSCALL_SP] = { "syscallsp" },
    [G_GO_PC] = { "gopc" },
    [G_START_PC] = { "startpc" },
    [G_WAITING] = { "waiting" },
    [G_LABELS] = { "labels" },
    [G_M] = { "m" },
    [G_LOCKED_M] = { "lockedm" },
};
static const struct goc_layout_spec g_spec = GOC_LAYOUT_SPEC("runtime.g", g_fields);

static const struct {
    const char *constant;
    enum goc_status status;
} status_constants[] = {
    { "runtime._Gidle", GOC_STATUS_IDLE },           { "runtime._Grunnable", GOC_STATUS_RUNNABLE },
    { "runtime._Grunning", GOC_STATUS_RUNNING },     { "runtime._Gsyscall", GOC_STATUS_SYSCALL },
    { "runtime._Gwaiting", GOC_STATUS_WAITING },     { "runtime._Gdead", GOC_STATUS_DEAD },
    { "runtime._Gdeadextra", GOC_STATUS_DEAD },      { "runtime._Gcopystack", GOC_STATUS_COPYSTACK },
    { "runtime._Gpreempted", GOC_STATUS_PREEMPTED }, { "runtime._Gleaked", GOC_STATUS_LEAKED },
};

/* Turns the target's numbers into statuses and wait reasons. */
struct decoder {
    struct goc_runtime *rt;
    const struct goc_layout *layout;
    const struct goc_machines *machines;
    enum goc_status statuses[32];
    uint64_t scan_bit;
    const char *reasons[UINT8_MAX + 1];
    bool reason_read[UINT8_MAX + 1];
    cf_addr user_start_pc; /* the last that was seen to be outside the runtime */
};

static void bind_statuses(struct decoder *decoder)
{
    int64_t value;
    for (size_t i = 0; i < CF_COUNT(status_constants); i++)
        if (goc_constant(decoder->rt, status_constants[i].constant, &value) == CF_OK &&
            (uint64_t)value < CF_COUNT(decoder->statuses))
            decoder->statuses[value] = status_constants[i].status;
    if (goc_constant(decoder->rt, "runtime._Gscan", &value) == CF_OK)
        decoder->scan_bit = (uint64_t)value;
}

static enum goc_status decode_status(const struct decoder *decoder, const struct goc_record *g)
{
    uint64_t value = goc_record_uint(g, G_STATUS) & ~decoder->scan_bit;
    return value < CF_COUNT(decoder->statuses) ? decoder->statuses[value] : GOC_STATUS_UNKNOWN;
}

static const char *decode_reason(struct decoder *decoder, uint8_t number)
{
    if (number != 0 && !decoder->reason_read[number]) {
        decoder->reason_read[number] = true;
        struct goc_value text = goc_index(goc_global(decoder->rt, "runtime.waitReasonStrings"), number);
        enum cf_status status = goc_read_string(text, &decoder->reasons[number]);
        if (status != CF_OK)
            cf_damage_note(decoder->rt->query->damage, status, 0, "the name of a wait reason");
    }
    return decoder->reasons[number];
}

/* As the runtime's isSystemGoroutine. One that runs finalizers or cleanups is the program's unless it is idle. */
static bool is_system(struct decoder *decoder, const struct goc_g *g)
{
    static const char *const run_user_code[] = { "runtime.main", "runtime.corostart", "runtime.goexit" };
    static const char *const run_callbacks[] = { "runtime.runfinq", "runtime.runFinalizers", "runtime.runCleanups" };
    const struct goc_site *start =
        g->start_pc != decoder->user_start_pc ? goc_site_at(decoder->rt->program, g->start_pc) : NULL;
    if (start == NULL || !goc_is_in_package(start->func.name, "runtime")) {
        decoder->user_start_pc = g->start_pc;
        return false;
    }
    for (size_t i = 0; i < CF_COUNT(run_user_code); i++)
        if (strcmp(start->func.name, run_user_code[i]) == 0)
            return false;
    for (size_t i = 0; i < CF_COUNT(run_callbacks); i++)
        if (strcmp(start->func.name, run_callbacks[i]) == 0)
            return g->pc == g->start_pc || (g->wait_reason != NULL && (strcmp(g->wait_reason, "finalizer wait") == 0 ||
                                                                       strcmp(g->wait_reason, "cleanup wait") == 0));
    return true;
}

static void decode_g(struct decoder *decoder, const struct goc_record *record, struct goc_g *g)
{
    bool in_syscall = goc_record_uint(record, G_SYSCALL_SP) != 0;
    cf_addr m = goc_record_uint(record, G_M);
    *g = (struct goc_g){
        .addr = record->addr,
        .id = goc_record_uint(record, G_ID),
        .parent_id = goc_record_uint(record, G_PARENT),
        .stack = { goc_record_uint(record, G_STACK_LOW), goc_record_uint(record, G_STACK_HIGH) },
        .pc = goc_record_uint(record, in_syscall ? G_SYSCALL_PC : G_PC),
        .sp = goc_record_uint(record, in_syscall ? G_SYSCALL_SP : G_SP),
        .lr = in_syscall ? 0 : goc_record_uint(record, G_LR),
        .go_pc = goc_record_uint(record, G_GO_PC),
        .start_pc = goc_record_uint(record, G_START_PC),
        .waiting = goc_record_uint(record, G_WAITING),
        .labels = goc_record_uint(record, G_LABELS),
        .m = m != 0 ? cf_map_get(&decoder->machines->by_addr, m) : NULL,
        .status = decode_status(decoder, record),
        .locked_to_thread = goc_record_uint(record, G_LOCKED_M) != 0,
        .in_syscall = in_syscall,
    };
    bool waits = g->status == GOC_STATUS_WAITING || g->status == GOC_STATUS_LEAKED;
    if (waits)
        g->wait_reason = decode_reason(decoder, (uint8_t)goc_record_uint(record, G_WAIT_REASON));
    if (waits || g->status == GOC_STATUS_SYSCALL)
        g->wait_since = goc_record_int(record, G_WAIT_SINCE);
    g->system = is_system(decoder, g);
}

enum liveness {
    LIVE,
    DEAD,
    DAMAGED
};

static enum liveness liveness_of(const struct decoder *decoder, const struct goc_record *g)
{
    enum goc_status status = decode_status(decoder, g);
    uint64_t id = goc_record_uint(g, G_ID);
    if (status == GOC_STATUS_DEAD)
        return DEAD;
    if (status == GOC_STATUS_UNKNOWN || goc_record_uint(g, G_STACK_LOW) >= goc_record_uint(g, G_STACK_HIGH))
        return DAMAGED;
    if (status == GOC_STATUS_RUNNABLE && id == 0) /* it is being created */
        return DEAD;
    return id != 0 && id <= INT64_MAX ? LIVE : DAMAGED;
}

static enum cf_status reserve(struct cf_arena *arena, struct goc_goroutines *all, size_t count)
{
    struct goc_g *gs = CF_NEW_PACKED(arena, struct goc_g, count);
    if (gs == NULL)
        return CF_NO_MEMORY;
    all->gs.items = all->gs.len > 0 ? memcpy(gs, all->gs.items, all->gs.len * sizeof *gs) : gs;
    all->gs.cap = count;
    return CF_OK;
}

static enum cf_status add_live(struct decoder *decoder, const struct goc_record *record, struct goc_goroutines *all)
{
    if (all->gs.len == all->gs.cap)
        CF_TRY(reserve(decoder->rt->query->arena, all, 2 * all->gs.len + 1));
    struct goc_g *g = &all->gs.items[all->gs.len++];
    decode_g(decoder, record, g);
    all->by_status[g->status]++;
    all->latest_wait = CF_MAX(all->latest_wait, g->wait_since);
    return CF_OK;
}

static enum cf_status add_g(struct decoder *decoder, cf_addr addr, struct goc_goroutines *all)
{
    struct goc_record record;
    enum cf_status status = goc_record_load(decoder->rt, decoder->layout, addr, &record);
    enum liveness liveness = status == CF_OK ? liveness_of(decoder, &record) : DAMAGED;
    if (liveness == LIVE)
        return add_live(decoder, &record, all);
    all->by_status[liveness == DEAD ? GOC_STATUS_DEAD : GOC_STATUS_UNKNOWN]++;
    if (liveness == DEAD)
        return CF_OK;
    all->incomplete = true;
    return cf_damage_note(decoder->rt->query->damage, status == CF_OK ? CF_INVALID : status, addr, "a goroutine");
}

/* The list is in about the order of memory, so each g is read once, here, and sorted afterwards. */
static enum cf_status add_listed(struct decoder *decoder, struct goc_goroutines *all)
{
    struct goc_runtime *rt = decoder->rt;
    struct goc_slice list;
    CF_TRY(goc_read_slice(goc_global(rt, "runtime.allgs"), &list));
    if (list.len > CF_MAX_GOROUTINES)
        return CF_LIMIT;
    CF_TRY(reserve(rt->query->arena, all, CF_MIN(list.len, (uint64_t)MAX_RESERVED)));
    cf_addr previous = 0;
    for (uint64_t i = 0; i < list.len; i++) {
        cf_addr addr;
        CF_TRY(goc_spend(rt->query, 1));
        if (i % PREFAULTED_TOGETHER == 0)
            cf_mem_prefault(rt->mem, list.data + i * rt->arch->word_size,
                            CF_MIN(list.len - i, (uint64_t)PREFAULTED_TOGETHER), rt->query->jobs);
        CF_TRY(cf_mem_word(rt->mem, list.data + i * rt->arch->word_size, &addr));
        if (addr == 0 && previous == 0 && i > 0)
            return CF_INVALID;
        cf_addr later;
        if (list.len - i > PREFETCH_AHEAD &&
            cf_mem_word(rt->mem, list.data + (i + PREFETCH_AHEAD) * rt->arch->word_size, &later) == CF_OK)
            cf_mem_prefetch(rt->mem, later, decoder->layout->extent);
        CF_TRY(add_g(decoder, addr, all));
        previous = addr;
    }
    return CF_OK;
}

static enum cf_status add_salvaged(struct decoder *decoder, struct goc_goroutines *all)
{
    struct goc_runtime *rt = decoder->rt;
    CF_EACH (addr, &goc_salvage(rt)->gs) {
        struct goc_record g;
        if (goc_record_load(rt, decoder->layout, *addr, &g) == CF_OK && liveness_of(decoder, &g) == LIVE &&
            goc_site_at(rt->program, goc_record_uint(&g, G_START_PC)) != NULL)
            CF_TRY(add_live(decoder, &g, all));
    }
    return CF_OK;
}

static int compare_gs(const void *a, const void *b)
{
    const struct goc_g *left = a;
    const struct goc_g *right = b;
    return left->id != right->id ? CF_ORDER(left->id, right->id) : CF_ORDER(left->addr, right->addr);
}

/* Only damage makes two ids equal, or has a g listed twice. */
static void sort_by_id(struct goc_goroutines *all)
{
    struct goc_g *gs = all->gs.items;
    if (all->gs.len < 2 || cf_sort_records(gs, all->gs.len, sizeof *gs, offsetof(struct goc_g, id)))
        return;
    CF_SORT(&all->gs, compare_gs);
    size_t kept = 1;
    for (size_t i = 1; i < all->gs.len; i++) {
        if (gs[i].addr != gs[kept - 1].addr)
            gs[kept++] = gs[i];
        else
            all->by_status[gs[i].status]--;
    }
    all->gs.len = kept;
}

static enum cf_status read_gs(struct decoder *decoder, struct goc_goroutines *all)
{
    struct goc_runtime *rt = decoder->rt;
    enum cf_status status = add_listed(decoder, all);
    CF_TRY(goc_query_status(rt->query));
    if (status != CF_OK) {
        all->incomplete = true;
        CF_TRY(cf_damage_note(rt->query->damage, status, 0, "the list of goroutines"));
        /* Those on threads matter most, and can be reached without it. */
        CF_EACH (m, &all->ms)
            if (m->curg != 0)
                CF_TRY(add_g(decoder, m->curg, all));
        if (status == CF_TRUNCATED)
            CF_TRY(add_salvaged(decoder, all));
    }
    sort_by_id(all);
    return CF_OK;
}

static int compare_id_with_g(const void *id, const void *g)
{
    return CF_ORDER(*(const uint64_t *)id, ((const struct goc_g *)g)->id);
}

static const struct goc_g *find_by_id(const struct goc_goroutines *all, uint64_t id)
{
    return all->gs.len == 0 ? NULL : bsearch(&id, all->gs.items, all->gs.len, sizeof *all->gs.items, compare_id_with_g);
}

static const struct goc_g *find_at(struct goc_runtime *rt, const struct goc_goroutines *all, cf_addr addr)
{
    struct goc_record record;
    if (addr == 0 || goc_record_load(rt, goc_layout(rt, &g_spec), addr, &record) != CF_OK)
        return NULL;
    const struct goc_g *g = find_by_id(all, goc_record_uint(&record, G_ID));
    return g != NULL && g->addr == addr ? g : NULL;
}

/* One memo holds both, since each points to the other. */
struct gs_and_ms {
    struct goc_goroutines goroutines;
    struct goc_machines machines;
};

static enum cf_status read_gs_and_ms(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct gs_and_ms *both = result;
    struct goc_goroutines *all = &both->goroutines;
    CF_TRY(goc_read_machines(rt, &both->machines));
    all->ms.items = both->machines.all.items;
    all->ms.len = both->machines.all.len;
    struct decoder decoder = { .rt = rt, .layout = goc_layout(rt, &g_spec), .machines = &both->machines };
    if (decoder.layout == NULL) {
        all->incomplete = true;
        return CF_OK;
    }
    bind_statuses(&decoder);
    CF_TRY(read_gs(&decoder, all));
    CF_EACH (m, &all->ms) {
        const struct goc_g *g = find_at(rt, all, m->curg);
        m->g = g != NULL && g->m == m ? g : NULL;
    }
    return CF_OK;
}

static const struct gs_and_ms *gs_and_ms(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct gs_and_ms), read_gs_and_ms };
    static const struct gs_and_ms none = { .goroutines.incomplete = true, .machines.incomplete = true };
    const struct gs_and_ms *both = goc_memo_get(rt->query, &memo, rt, NULL);
    return both != NULL ? both : &none;
}

const struct goc_goroutines *goc_goroutines(struct goc_runtime *rt)
{
    return &gs_and_ms(rt)->goroutines;
}

const struct goc_machines *goc_machines(struct goc_runtime *rt)
{
    return &gs_and_ms(rt)->machines;
}

const struct goc_g *goc_g_by_id(struct goc_runtime *rt, uint64_t id)
{
    return find_by_id(goc_goroutines(rt), id);
}

const struct goc_g *goc_g_at(struct goc_runtime *rt, cf_addr addr)
{
    return addr != 0 ? find_at(rt, goc_goroutines(rt), addr) : NULL;
}

const struct goc_m *goc_m_of_thread(struct goc_runtime *rt, const struct cf_thread *thread)
{
    return cf_map_get(&goc_machines(rt)->by_thread, (uintptr_t)thread);
}

const struct goc_m *goc_m_at(struct goc_runtime *rt, cf_addr addr)
{
    return addr == 0 ? NULL : cf_map_get(&goc_machines(rt)->by_addr, addr);
}

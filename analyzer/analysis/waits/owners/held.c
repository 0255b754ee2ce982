#include "analyzer/analysis/waits/owners/held.h"

#include "analyzer/analysis/waits/owners/duration.h"
#include "analyzer/analysis/waits/owners/releases.h"
#include "analyzer/query/memo.h"
#include "analyzer/runtime/sched/timers.h"

enum {
    LONG_NS = 400000000,
    MANY_WAITERS = 4,
    MAX_SEARCHES = 64, /* of the program's code */
};

struct finder {
    struct goc_runtime *rt;
    const struct goc_waits *waits;
    const struct goc_resource_details *details;
    struct goc_held_locks *out;
    struct cf_arena scratch;
    struct goc_frames frames; /* opened when first needed */
    struct cf_map searches;
    struct cf_map rows; /* indexes into `out`, by explanation */
    bool *listed;       /* by goroutine */
    size_t active;      /* goroutines */
};

static enum cf_status open_code(struct finder *f)
{
    if (f->frames.code != NULL)
        return CF_OK;
    f->frames = (struct goc_frames){ f->rt, NULL, &f->scratch, "lock_owner", .binds = true };
    return goc_code_reader_open(f->rt, GOC_LOCKS | GOC_UNLOCKS | GOC_SEARCH_DEEP, "lock_owner", &f->scratch,
                                &f->frames.code);
}

static bool is_global(const struct goc_runtime *rt, cf_addr addr)
{
    CF_EACH (module, &rt->program->modules)
        if (goc_range_has(module->data, addr) || goc_range_has(module->bss, addr) ||
            goc_range_has(module->noptr_data, addr) || goc_range_has(module->noptr_bss, addr))
            return true;
    return false;
}

/* Locks on the heap that are waited for with the same stack share one search. */
static enum cf_status find_missed(struct finder *f, struct goc_held_lock *held)
{
    const struct goc_resource *lock = held->lock;
    const struct goc_name *name = f->details[lock->index].name;
    uint64_t key = is_global(f->rt, lock->addr) ? lock->addr
                                                : (uintptr_t)goc_stack_of(f->rt, lock->waiters->g) +
                                                      (goc_lock_capacity(lock, GOC_RELEASE_UNLOCK) > 0);
    const struct goc_missed_unlocks *known = cf_map_get(&f->searches, key);
    if (known != NULL) {
        held->missed = *known;
        return CF_OK;
    }
    if (f->searches.len == MAX_SEARCHES) {
        goc_note_cutoff(f->rt->query, "lock_owner", "a missed Unlock was sought for only %d kinds of lock",
                        MAX_SEARCHES);
        held->missed.incomplete = true;
        return CF_OK;
    }
    CF_TRY(open_code(f));
    CF_TRY(goc_find_missed_unlocks(&f->frames, lock, name != NULL ? name->member : NULL, &held->missed));
    known = cf_arena_copy(&f->scratch, &held->missed, sizeof held->missed);
    return known != NULL ? cf_map_put(&f->scratch, &f->searches, key, known) : CF_NO_MEMORY;
}

static enum cf_status list_waiters(struct finder *f, const struct goc_resource *resource, goc_g_list *list)
{
    if (f->listed[goc_g_index(f->waits, resource->waiters->g)])
        return CF_OK;
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL; waiter = waiter->next) {
        f->listed[goc_g_index(f->waits, waiter->g)] = true;
        CF_TRY(CF_PUSH(f->rt->query->arena, list, waiter->g));
    }
    return CF_OK;
}

static enum cf_status list_behind(struct finder *f, const struct goc_g *g, goc_g_list *list)
{
    for (const struct goc_wait_owner *owner = goc_blocked_of(f->waits, g)->owned; owner != NULL;
         owner = owner->next_owned)
        if (goc_is_lock(owner->resource) || owner->resource->kind == GOC_WAIT_GROUP)
            CF_TRY(list_waiters(f, owner->resource, list));
    return CF_OK;
}

static uint64_t explanation_of(const struct finder *f, const struct goc_held_lock *held)
{
    uint64_t key = cf_hash_mix(0, 2 * (uint64_t)held->not_released + held->doubtful);
    key = cf_hash_mix(key, is_global(f->rt, held->lock->addr) ? held->lock->addr : 0);
    if (held->missed.all.len > 0)
        return cf_hash_mix(key, held->missed.all.items->lock.pc);
    return cf_hash_mix(key,
                       (uintptr_t)goc_stack_of(f->rt, held->owner != NULL ? held->owner->g : held->lock->waiters->g));
}

static enum cf_status add(struct finder *f, const struct goc_held_lock *held)
{
    struct cf_arena *arena = f->rt->query->arena;
    uint64_t key = explanation_of(f, held);
    const size_t *index = cf_map_get(&f->rows, key);
    if (f->listed[goc_g_index(f->waits, held->lock->waiters->g)])
        return CF_OK;
    if (index == NULL) {
        index = cf_arena_copy(&f->scratch, &f->out->all.len, sizeof *index);
        CF_TRY(index != NULL ? cf_map_put(&f->scratch, &f->rows, key, index) : CF_NO_MEMORY);
        CF_TRY(CF_PUSH(arena, &f->out->all, *held));
    }
    struct goc_held_lock *row = &f->out->all.items[*index];
    size_t waiters = row->waiters.len;
    size_t behind = row->behind.len;
    row->count++;
    if (held->owner != NULL && (row->owners.len == 0 || row->owners.items[row->owners.len - 1] != held->owner->g))
        CF_TRY(CF_PUSH(arena, &row->owners, held->owner->g));
    CF_TRY(list_waiters(f, held->lock, &row->waiters));
    for (; waiters < row->waiters.len; waiters++)
        CF_TRY(list_behind(f, row->waiters.items[waiters], &row->behind));
    for (; behind < row->behind.len; behind++)
        CF_TRY(list_behind(f, row->behind.items[behind], &row->behind));
    return CF_OK;
}

/* Whether some goroutine may yet release it. A waiter that may hold it has missed the Unlock in a loop. */
static bool may_have_owner(const struct finder *f, const struct goc_resource *lock)
{
    for (const struct goc_wait_owner *owner = lock->possible_owners; owner != NULL; owner = owner->next)
        if (owner->evidence != GOC_EVIDENCE_POSSIBLE || (owner->at_lock && !goc_waits_on(f->waits, owner->g, lock)))
            return true;
    return lock->kind == GOC_WAIT_ONCE || f->waits->owners_incomplete;
}

static enum cf_status explain_ownerless(struct finder *f, struct goc_held_lock *held)
{
    const struct goc_resource *lock = held->lock;
    if (lock->released_by_timer || (lock->changing_hands && held->stalled_for == 0))
        return CF_OK;
    held->not_released = true;
    bool at_rest = f->active <= 1; /* that may be the one that asked for the core */
    bool lasts = held->stalled_for > 0 || at_rest;
    if (!may_have_owner(f, lock)) {
        CF_TRY(find_missed(f, held));
        held->doubtful = held->stalled_for == 0 && (!at_rest || held->missed.how == GOC_MISS_LEFT_TO_PEER);
        /* Against a goroutine that holds some lock of unknown address, only a sure fault in the code counts. */
        bool contested = lock->possible_owners != NULL && !lock->possible_owners->at_lock;
        enum goc_miss least = contested ? GOC_MISS_ON_SOME_PATH : GOC_MISS_ALWAYS;
        if ((lasts && !contested) || (held->missed.how >= least && !held->missed.by_offset))
            return add(f, held);
    }
    goc_note_cutoff(f->rt->query, "lock_owner", "the code does not show who holds a lock that goroutines wait for");
    return CF_OK;
}

/* Whether the function that took the lock has returned, and no frame of the goroutine has an Unlock for it. */
static enum cf_status is_forgotten(struct finder *f, const struct goc_wait_owner *owner, bool *out)
{
    uint32_t insn;
    uint32_t block;
    *out = false;
    if (owner->evidence != GOC_EVIDENCE_LOCKED || owner->inferred || !owner->at_lock || f->waits->owners_incomplete)
        return CF_OK;
    CF_TRY(open_code(f));
    const struct goc_function *function = goc_read_function(f->frames.code, owner->call.pc, false);
    if (function != NULL && function->code != NULL &&
        goc_blocks_find(goc_code_blocks(function->code), owner->call.pc, &insn, &block))
        CF_EACH (event, &function->events[block].all)
            *out |= event->insn == insn && event->in_helper;
    return CF_OK;
}

/* How long a blocked goroutine may go on waiting, in nanoseconds; INT64_MAX without a timer, and 0 if it runs. */
static int64_t time_left(const struct finder *f, const struct goc_g *g)
{
    int64_t least = g->status == GOC_STATUS_WAITING || g->status == GOC_STATUS_SYSCALL ? INT64_MAX : 0;
    for (const struct goc_waiter *waiter = goc_blocked_of(f->waits, g)->cases; waiter != NULL;
         waiter = waiter->next_case) {
        const struct goc_resource_details *details = &f->details[waiter->resource->index];
        if (details->due != 0)
            least = CF_MIN(least, details->time_left_known ? details->time_left : 0);
    }
    return least;
}

/* An owner that waits for another lock is explained with that lock, if at all. */
static enum cf_status explain_owner(struct finder *f, struct goc_held_lock *held)
{
    const struct goc_waiter *own = goc_blocked_of(f->waits, held->owner->g)->cases;
    int64_t left = time_left(f, held->owner->g);
    bool sleeps_long = own != NULL && own->resource->kind == GOC_WAIT_SLEEP && left >= LONG_NS;
    bool lasts = held->stalled_for > 0 || sleeps_long;
    if ((own != NULL && (goc_is_lock(own->resource) || own->resource->in_deadlock)) || (!lasts && f->active > 0))
        return CF_OK;
    CF_TRY(is_forgotten(f, held->owner, &held->not_released));
    CF_TRY(held->not_released ? find_missed(f, held) : CF_OK);
    held->not_released &= held->missed.how >= GOC_MISS_ALWAYS;
    if (held->not_released)
        return add(f, held);
    held->missed = (struct goc_missed_unlocks){ 0 };
    held->doubtful = !lasts || held->owner->inferred || held->lock->waiter_count == 1;
    return lasts || (left >= LONG_NS && held->lock->waiter_count >= MANY_WAITERS) ? add(f, held) : CF_OK;
}

static enum cf_status explain(struct finder *f, const struct goc_resource *lock)
{
    struct goc_held_lock held = { lock, .stalled_for = goc_lock_stalled_for(f->rt, lock) };
    size_t known = f->out->all.len;
    held.stalled_for = held.stalled_for >= LONG_NS ? held.stalled_for : 0;
    CF_TRY(goc_spend(f->rt->query, lock->waiter_count));
    if (goc_lacks_owner(lock))
        return explain_ownerless(f, &held);
    for (const struct goc_wait_owner *owner = lock->owners; owner != NULL && f->out->all.len == known;
         owner = owner->next) {
        struct goc_held_lock by_owner = held;
        by_owner.owner = owner;
        CF_TRY(explain_owner(f, &by_owner));
    }
    return CF_OK;
}

static int compare_held(const void *a, const void *b)
{
    const struct goc_held_lock *left = a;
    const struct goc_held_lock *right = b;
    int order = CF_ORDER(right->waiters.len + right->behind.len, left->waiters.len + left->behind.len);
    return order != 0 ? order : CF_ORDER(left->lock->index, right->lock->index);
}

static enum cf_status explain_all(struct finder *f)
{
    CF_EACH (resource, &f->waits->resources) {
        if (!goc_is_lock(*resource) || (*resource)->in_deadlock || (*resource)->waiters->g->system)
            continue;
        if (f->listed == NULL) {
            f->active = goc_count_active(f->rt, f->waits);
            if ((f->listed = CF_NEW(&f->scratch, bool, f->waits->g_count)) == NULL)
                return CF_NO_MEMORY;
        }
        CF_TRY(explain(f, *resource));
    }
    CF_SORT(&f->out->all, compare_held);
    return CF_OK;
}

static enum cf_status find_held_locks(void *input, void *result)
{
    struct finder *f = input;
    f->out = result;
    enum cf_status status = explain_all(f);
    if (f->frames.code != NULL)
        goc_code_reader_close(f->frames.code);
    cf_arena_fini(&f->scratch);
    return status;
}

const struct goc_held_locks *goc_held_locks(struct goc_runtime *rt, const struct goc_waits *waits,
                                            const struct goc_resource_details *details)
{
    static const struct goc_memo memo = { sizeof(struct goc_held_locks), find_held_locks };
    return goc_memo_get(rt->query, &memo, &(struct finder){ rt, waits, details }, NULL);
}

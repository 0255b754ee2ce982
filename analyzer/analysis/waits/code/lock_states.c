#include "analyzer/analysis/waits/code/lock_states.h"

struct states {
    uint16_t of[GOC_MAX_FUNCTION_LOCKS];
};

struct lock {
    struct goc_lock_fact fact;
    struct goc_symbol alias; /* what it is unlocked as, where the code finds it a second time; else its object */
};

struct goc_lock_states {
    CF_VEC(struct lock) all;
    struct states *starts; /* of each block; NULL without locks */
    bool defers_unlock;    /* so what its deferred calls do is taken to be known */
};

static bool is_lock_event(const struct goc_code_event *event)
{
    return goc_action_in(event->action, GOC_LOCKS | GOC_UNLOCKS);
}

static enum goc_release_op release_of(enum goc_action action)
{
    return action == GOC_DO_LOCK || action == GOC_DO_UNLOCK ? GOC_RELEASE_UNLOCK : GOC_RELEASE_READ_UNLOCK;
}

/* The number of locks if it is not there. */
static size_t index_of(const struct goc_lock_states *locks, const struct goc_code_event *event)
{
    CF_EACH (lock, &locks->all)
        if (lock->fact.release == release_of(event->action) &&
            (goc_symbols_equal(lock->fact.object, event->object) || goc_symbols_equal(lock->alias, event->object)))
            return (size_t)(lock - locks->all.items);
    return locks->all.len;
}

static bool has_origin(const struct goc_function *function, struct goc_symbol symbol)
{
    struct goc_recipe origin;
    return goc_code_origin(function->code, symbol, &origin);
}

/* As in m[key].Lock() and m[key].Unlock(): one is never unlocked, the other never locked, and they look alike. */
static bool is_alias(const struct goc_function *function, const struct lock *taken, const struct lock *released)
{
    const struct goc_lock_fact *a = &taken->fact;
    const struct goc_lock_fact *b = &released->fact;
    if (!a->has_lock || b->has_lock || a->release != b->release || !goc_symbols_equal(a->object, taken->alias) ||
        a->has_defer || (a->has_unlock && !b->has_defer))
        return false;
    if (b->has_defer && !b->has_unlock && !has_origin(function, b->object))
        return true;
    return a->object.offset == b->object.offset &&
           !(has_origin(function, a->object) && has_origin(function, b->object));
}

/* Of several that fit, the one that is taken last, unless an earlier one is never unlocked. */
static void merge_aliases(const struct goc_function *function, struct goc_lock_states *locks)
{
    size_t kept = 0;
    for (size_t i = 0; i < locks->all.len; i++) {
        const struct lock *released = &locks->all.items[i];
        struct lock *taken = NULL;
        for (size_t j = 0; j < kept; j++)
            if (is_alias(function, &locks->all.items[j], released) &&
                (taken == NULL || taken->fact.has_unlock || !locks->all.items[j].fact.has_unlock))
                taken = &locks->all.items[j];
        if (taken == NULL) {
            locks->all.items[kept++] = *released;
            continue;
        }
        taken->alias = released->fact.object;
        taken->fact.has_unlock |= released->fact.has_unlock;
        taken->fact.has_defer |= released->fact.has_defer;
    }
    locks->all.len = kept;
}

static enum cf_status list_locks(struct cf_arena *arena, const struct goc_function *function,
                                 struct goc_lock_states *locks)
{
    CF_EACH (block, &goc_code_blocks(function->code)->order) {
        CF_EACH (event, &function->events[*block].all) {
            if (!is_lock_event(event))
                continue;
            size_t i = index_of(locks, event);
            if (i == GOC_MAX_FUNCTION_LOCKS)
                return CF_LIMIT;
            if (i == locks->all.len)
                CF_TRY(CF_PUSH(arena, &locks->all,
                               (struct lock){ { release_of(event->action), event->object }, event->object }));
            struct goc_lock_fact *fact = &locks->all.items[i].fact;
            locks->defers_unlock |= event->deferred;
            *(event->deferred                           ? &fact->has_defer
              : goc_action_in(event->action, GOC_LOCKS) ? &fact->has_lock
                                                        : &fact->has_unlock) = true;
        }
    }
    merge_aliases(function, locks);
    return CF_OK;
}

/* An Unlock that matches no Lock may still release a held lock, if the code computed its address a second time. */
static void apply_unlock(const struct goc_lock_states *locks, const struct goc_code_event *event, struct states *states)
{
    size_t index = index_of(locks, event);
    unsigned before = states->of[index];
    for (size_t i = 0; !locks->all.items[index].fact.has_lock && i < locks->all.len; i++) {
        const struct goc_lock_fact *other = &locks->all.items[i].fact;
        if ((states->of[i] & GOC_LOCK_HELD) != 0 && other->release == release_of(event->action) &&
            other->object.term != event->object.term)
            states->of[i] |= GOC_LOCK_IN_DOUBT;
    }
    bool own = (before & (GOC_LOCK_HELD | GOC_LOCK_TRIED)) != 0;
    bool callers = (before & (GOC_LOCK_UNTOUCHED | GOC_LOCK_BALANCED | GOC_LOCK_RELEASED | GOC_LOCK_RETAKEN)) != 0;
    states->of[index] =
        (uint16_t)((own ? GOC_LOCK_BALANCED : 0) | (callers ? GOC_LOCK_RELEASED : 0) | (event->uncertain ? before : 0));
}

static void apply_lock(const struct goc_code_event *event, uint16_t *state)
{
    unsigned free = *state & (GOC_LOCK_UNTOUCHED | GOC_LOCK_BALANCED | GOC_LOCK_TRIED);
    unsigned callers = *state & (GOC_LOCK_RELEASED | GOC_LOCK_RETAKEN);
    if (event->uncertain)
        *state = (uint16_t)((*state & ~free) | (free != 0 ? GOC_LOCK_TRIED : 0));
    else
        *state = (uint16_t)((free != 0 || (*state & GOC_LOCK_HELD) != 0 ? GOC_LOCK_HELD : 0) |
                            (callers != 0 ? GOC_LOCK_RETAKEN : 0));
}

/* What any other event does to a lock that is held. */
static unsigned doubt_from(const struct goc_code_event *event, const struct goc_lock_fact *lock)
{
    if (event->action == GOC_DO_STORE)
        return event->object.term == lock->object.term && lock->object.term != GOC_TERM_ZERO ? GOC_LOCK_MOVED : 0;
    if (event->action == GOC_DO_GO || event->action == GOC_DO_SEND)
        return GOC_LOCK_HANDED_OFF;
    if (event->action == GOC_DO_RECEIVE)
        return GOC_LOCK_WAITED;
    return event->action == GOC_DO_UNKNOWN && !lock->has_unlock ? GOC_LOCK_IN_DOUBT : 0;
}

/* If `to_return`, a path that has deferred the Unlock leaves the lock as it found it, whatever it does in between. */
static void apply(const struct goc_lock_states *locks, const struct goc_code_event *event, bool to_return,
                  struct states *states)
{
    if (event->deferred) {
        size_t index = index_of(locks, event);
        if (to_return && states->of[index] != 0)
            states->of[index] = locks->all.items[index].fact.has_lock ? 0 : GOC_LOCK_RELEASED;
    } else if (goc_action_in(event->action, GOC_UNLOCKS)) {
        apply_unlock(locks, event, states);
    } else if (goc_action_in(event->action, GOC_LOCKS)) {
        apply_lock(event, &states->of[index_of(locks, event)]);
    } else if (!event->runs_defers || !locks->defers_unlock) {
        for (size_t i = 0; i < locks->all.len; i++)
            if ((states->of[i] & GOC_LOCK_HELD) != 0)
                states->of[i] |= (uint16_t)doubt_from(event, &locks->all.items[i].fact);
    }
}

static struct states states_before(const struct goc_function *function, const struct states *starts, uint32_t block,
                                   uint32_t insn)
{
    struct states states = starts[block];
    CF_EACH (event, &function->events[block].all)
        if (event->insn < insn)
            apply(function->locks, event, starts != function->locks->starts, &states);
    return states;
}

static bool join(struct states *into, const struct states *from, size_t count)
{
    bool changed = false;
    for (size_t i = 0; i < count; i++) {
        changed |= (from->of[i] & ~into->of[i]) != 0;
        into->of[i] |= from->of[i];
    }
    return changed;
}

/* Iterates to a fixed point, which exists because states only grow. Other `starts` than its own are `to_return`. */
static void propagate(const struct goc_function *function, struct states *starts)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    const struct goc_lock_states *locks = function->locks;
    for (size_t i = 0; i < locks->all.len; i++)
        starts[0].of[i] = GOC_LOCK_UNTOUCHED;
    for (bool changed = true; changed;) {
        changed = false;
        CF_EACH (index, &blocks->order) {
            const struct goc_block *block = &blocks->all.items[*index];
            const struct goc_block_events *events = &function->events[*index];
            struct states end = states_before(function, starts, *index, block->end);
            CF_EACH (next, &block->next) {
                struct states along = end;
                if (events->bypassed != NULL && events->bypass_to == *next)
                    apply(locks, events->bypassed, false, &along);
                changed |= join(&starts[*next], &along, locks->all.len);
            }
        }
    }
}

enum cf_status goc_track_locks(struct cf_arena *arena, struct goc_function *function)
{
    struct goc_lock_states *locks = function->locks = CF_NEW(arena, struct goc_lock_states, 1);
    CF_TRY(locks != NULL ? list_locks(arena, function, locks) : CF_NO_MEMORY);
    if (locks->all.len == 0)
        return CF_OK;
    locks->starts = CF_NEW(arena, struct states, goc_code_blocks(function->code)->all.len);
    if (locks->starts == NULL)
        return CF_NO_MEMORY;
    propagate(function, locks->starts);
    return CF_OK;
}

static bool acts_on(const struct goc_function *function, const struct goc_code_event *event, size_t lock)
{
    return is_lock_event(event) && !event->deferred && index_of(function->locks, event) == lock;
}

static cf_addr address_of(const struct goc_function *function, uint32_t insn)
{
    return goc_code_blocks(function->code)->insns.all.items[insn].address;
}

/*
 * The last call that takes the lock before `insn`, or else the last of all: the order of the blocks puts a block after
 * its predecessors, but a slow path or a loop can come later.
 */
static void find_lock_call(const struct goc_function *function, size_t lock, uint32_t block, uint32_t insn,
                           struct goc_lock_fact *fact)
{
    bool passed = false;
    CF_EACH (index, &goc_code_blocks(function->code)->order) {
        CF_EACH (event, &function->events[*index].all) {
            bool later = passed || (*index == block && event->insn >= insn);
            if (goc_action_in(event->action, GOC_LOCKS) && acts_on(function, event, lock) &&
                (!later || fact->locked_at == 0)) {
                fact->locked_at = address_of(function, event->insn);
                fact->taken_at = event->taken_at;
            }
        }
        passed |= *index == block;
    }
}

enum cf_status goc_locks_at_return(struct cf_arena *scratch, const struct goc_function *function,
                                   struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS], size_t *count)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    *count = function->locks->all.len;
    if (*count == 0)
        return CF_OK;
    struct states *starts = CF_NEW(scratch, struct states, blocks->all.len);
    if (starts == NULL)
        return CF_NO_MEMORY;
    propagate(function, starts);
    for (size_t i = 0; i < *count; i++) {
        facts[i] = function->locks->all.items[i].fact;
        find_lock_call(function, i, 0, 0, &facts[i]);
    }
    CF_EACH (index, &blocks->order) {
        const struct goc_block *block = &blocks->all.items[*index];
        struct states end = block->returns ? states_before(function, starts, *index, block->end) : (struct states){ 0 };
        for (size_t i = 0; i < *count; i++) {
            facts[i].state |= end.of[i];
            if ((end.of[i] & GOC_LOCK_HELD) != 0 && (facts[i].unlocked_at == 0 || (end.of[i] & GOC_LOCK_BALANCED) == 0))
                facts[i].unlocked_at = address_of(function, block->end - 1);
        }
    }
    cf_arena_release(scratch, starts, blocks->all.len * sizeof *starts);
    return CF_OK;
}

/* False if it has none. One that seems both to keep and to release a lock has `if c { Lock }` and `if c { Unlock }`. */
static bool effect_of(const struct goc_function *function, const struct goc_lock_fact *fact,
                      struct goc_call_effect *out)
{
    unsigned state = fact->state & ~(unsigned)(GOC_LOCK_HANDED_OFF | GOC_LOCK_MOVED | GOC_LOCK_WAITED);
    bool keeps =
        (state & GOC_LOCK_HELD) != 0 || ((state & GOC_LOCK_TRIED) != 0 && !fact->has_unlock && !fact->has_defer);
    bool releases = (state & GOC_LOCK_RELEASED) != 0;
    *out = (struct goc_call_effect){ (enum goc_action)fact->release, .uncertain = state != GOC_LOCK_RELEASED };
    if (keeps)
        *out = (struct goc_call_effect){ fact->release == GOC_RELEASE_UNLOCK ? GOC_DO_LOCK : GOC_DO_READ_LOCK,
                                         .uncertain = state != GOC_LOCK_HELD || fact->has_defer,
                                         .taken_at = fact->taken_at };
    out->known = (fact->state & GOC_LOCK_MOVED) == 0 && goc_code_origin(function->code, fact->object, &out->object);
    if (!out->known)
        out->object = (struct goc_recipe){ .offsets = { fact->object.offset } };
    return keeps != releases && (out->known || !out->uncertain || !fact->has_lock || !fact->has_unlock);
}

enum cf_status goc_add_lock_effects(struct cf_arena *scratch, struct cf_arena *arena, struct goc_function *function)
{
    struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS];
    size_t count;
    CF_TRY(goc_locks_at_return(scratch, function, facts, &count));
    for (size_t i = 0; i < count; i++) {
        struct goc_call_effect effect;
        if (effect_of(function, &facts[i], &effect))
            CF_TRY(CF_PUSH(arena, &function->effects, effect));
    }
    return CF_OK;
}

/* A search of the paths from an instruction, each up to the first call that acts on one lock. */
struct search {
    const struct goc_function *function;
    size_t lock;
    struct goc_lock_fact *fact;
    bool escapes; /* some path has no Unlock */
    bool *seen;
    uint32_t *queue;
    size_t count;
};

/* Where the frame has not taken the lock, a call that cannot be followed may be what takes it. */
static bool ends_path(struct search *search, const struct goc_code_event *event, bool begun)
{
    bool taken = (search->fact->state & (GOC_LOCK_HELD | GOC_LOCK_RETAKEN | GOC_LOCK_TRIED)) != 0;
    if (!acts_on(search->function, event, search->lock) && (event->action != GOC_DO_UNKNOWN || taken))
        return false;
    bool unlocks = goc_action_in(event->action, GOC_UNLOCKS) && (taken || !begun);
    if (unlocks)
        search->fact->unlocked_at = address_of(search->function, event->insn);
    search->escapes |= !unlocks || event->uncertain || begun;
    return true;
}

static void search_block(struct search *search, uint32_t index, uint32_t first, bool begun)
{
    const struct goc_block *block = &goc_code_blocks(search->function->code)->all.items[index];
    const struct goc_block_events *events = &search->function->events[index];
    CF_EACH (event, &events->all)
        if (event->insn >= first && ends_path(search, event, begun && event->insn == first))
            return;
    search->escapes |= block->returns;
    CF_EACH (next, &block->next) {
        if (events->bypassed != NULL && events->bypass_to == *next && ends_path(search, events->bypassed, false))
            continue;
        if (!search->seen[*next])
            search->queue[search->count++] = *next;
        search->seen[*next] = true;
    }
}

enum cf_status goc_locks_at(struct cf_arena *scratch, const struct goc_function *function, uint32_t block,
                            uint32_t insn, bool begun, struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS],
                            size_t *count)
{
    size_t block_count = goc_code_blocks(function->code)->all.len;
    *count = function->locks->all.len;
    if (*count == 0)
        return CF_OK;
    bool *seen = CF_NEW(scratch, bool, block_count);
    uint32_t *queue = CF_NEW(scratch, uint32_t, block_count);
    if (seen == NULL || queue == NULL)
        return CF_NO_MEMORY;
    struct states states = states_before(function, function->locks->starts, block, insn);
    for (size_t i = 0; i < *count; i++) {
        struct goc_lock_fact *fact = &facts[i];
        *fact = function->locks->all.items[i].fact;
        fact->state = states.of[i];
        find_lock_call(function, i, block, insn, fact);
        CF_EACH (event, &function->events[block].all) {
            bool here = event->insn == insn && acts_on(function, event, i);
            fact->in_call |= here;
            fact->in_lock |= here && !event->in_helper && goc_action_in(event->action, GOC_LOCKS);
        }
        struct search search = { function, i, fact, .seen = memset(seen, 0, block_count), queue };
        search_block(&search, block, insn, begun);
        for (size_t done = 0; done < search.count; done++)
            search_block(&search, queue[done], 0, false);
        fact->unlocked = fact->unlocked_at == 0 ? GOC_ON_NO_PATH
                         : search.escapes       ? GOC_ON_SOME_PATHS
                                                : GOC_ON_ALL_PATHS;
    }
    return CF_OK;
}

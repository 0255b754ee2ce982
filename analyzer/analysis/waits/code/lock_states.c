#include "analyzer/analysis/waits/code/lock_states.h"

struct states {
    uint8_t of[GOC_MAX_FUNCTION_LOCKS];
};

struct goc_lock_states {
    struct goc_lock_fact locks[GOC_MAX_FUNCTION_LOCKS];
    size_t count;
    struct states *starts; /* of each block */
};

static enum goc_release_op release_of(enum goc_action action)
{
    return action == GOC_DO_LOCK || action == GOC_DO_UNLOCK ? GOC_RELEASE_UNLOCK : GOC_RELEASE_READ_UNLOCK;
}

/* `count` if it is not there. */
static size_t index_of(const struct goc_lock_states *all, const struct goc_code_event *event)
{
    size_t i = 0;
    while (i < all->count && !(all->locks[i].release == release_of(event->action) &&
                               goc_symbols_equal(all->locks[i].object, event->object)))
        i++;
    return i;
}

static enum cf_status list_locks(const struct goc_function *function, struct goc_lock_states *all)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    CF_EACH (block, &blocks->order) {
        CF_EACH (event, &function->events[*block].all) {
            if (!goc_action_in(event->action, GOC_LOCKS | GOC_UNLOCKS))
                continue;
            size_t i = index_of(all, event);
            if (i == GOC_MAX_FUNCTION_LOCKS)
                return CF_LIMIT;
            if (i == all->count)
                all->locks[all->count++] = (struct goc_lock_fact){ release_of(event->action), event->object };
            all->locks[i].has_unlock |= goc_action_in(event->action, GOC_UNLOCKS);
        }
    }
    return CF_OK;
}

/* An Unlock that matches no Lock may still release a held lock, if the code computed its address a second time. */
static void apply_unlock(const struct goc_lock_states *all, const struct goc_code_event *event, struct states *states)
{
    size_t index = index_of(all, event);
    uint8_t before = states->of[index];
    for (size_t i = 0; (before & GOC_LOCK_HELD) == 0 && i < all->count; i++)
        if ((states->of[i] & GOC_LOCK_HELD) != 0 && all->locks[i].release == all->locks[index].release &&
            all->locks[i].object.term != event->object.term)
            states->of[i] |= GOC_LOCK_IN_DOUBT;
    bool callers = (before & (GOC_LOCK_UNTOUCHED | GOC_LOCK_BALANCED | GOC_LOCK_RELEASED | GOC_LOCK_RETAKEN)) != 0;
    states->of[index] = (uint8_t)(((before & GOC_LOCK_HELD) != 0 ? GOC_LOCK_BALANCED : 0) |
                                  (callers ? GOC_LOCK_RELEASED : 0) | (event->uncertain ? before : 0));
}

static void apply(const struct goc_lock_states *all, const struct goc_code_event *event, struct states *states)
{
    if (goc_action_in(event->action, GOC_UNLOCKS)) {
        apply_unlock(all, event, states);
    } else if (goc_action_in(event->action, GOC_LOCKS)) {
        uint8_t *state = &states->of[index_of(all, event)];
        *state =
            (uint8_t)(((*state & (GOC_LOCK_UNTOUCHED | GOC_LOCK_HELD | GOC_LOCK_BALANCED)) != 0 ? GOC_LOCK_HELD : 0) |
                      ((*state & (GOC_LOCK_RELEASED | GOC_LOCK_RETAKEN)) != 0 ? GOC_LOCK_RETAKEN : 0));
    } else if (goc_action_in(event->action, 1U << GOC_DO_UNKNOWN | 1U << GOC_DO_GO | 1U << GOC_DO_SEND)) {
        for (size_t i = 0; i < all->count; i++)
            if ((states->of[i] & GOC_LOCK_HELD) != 0 && !all->locks[i].has_unlock)
                states->of[i] |= event->action == GOC_DO_UNKNOWN ? GOC_LOCK_IN_DOUBT : GOC_LOCK_HANDED_OFF;
    }
}

static struct states states_before(const struct goc_function *function, uint32_t block, uint32_t insn)
{
    struct states states = function->locks->starts[block];
    CF_EACH (event, &function->events[block].all)
        if (event->insn < insn)
            apply(function->locks, event, &states);
    return states;
}

static bool join(struct states *into, const struct states *from)
{
    bool changed = false;
    for (size_t i = 0; i < GOC_MAX_FUNCTION_LOCKS; i++) {
        changed |= (from->of[i] & ~into->of[i]) != 0;
        into->of[i] |= from->of[i];
    }
    return changed;
}

/* Iterates to a fixed point, which exists because states only grow. Gives the states at the function's returns. */
static struct states propagate(const struct goc_function *function)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    struct goc_lock_states *all = function->locks;
    struct states returned = { 0 };
    memset(&all->starts[0], GOC_LOCK_UNTOUCHED, sizeof all->starts[0]);
    for (bool changed = all->count > 0; changed;) {
        changed = false;
        CF_EACH (index, &blocks->order) {
            const struct goc_block *block = &blocks->all.items[*index];
            const struct goc_block_events *events = &function->events[*index];
            struct states end = states_before(function, *index, block->end);
            if (block->returns)
                join(&returned, &end);
            CF_EACH (next, &block->next) {
                struct states along = end;
                if (events->bypassed != NULL && events->bypass_to == *next)
                    apply(all, events->bypassed, &along);
                changed |= join(&all->starts[*next], &along);
            }
        }
    }
    return returned;
}

enum cf_status goc_track_locks(struct cf_arena *arena, struct goc_function *function)
{
    struct goc_lock_states *all = function->locks = CF_NEW(arena, struct goc_lock_states, 1);
    if (all == NULL || (all->starts = CF_NEW(arena, struct states, goc_code_blocks(function->code)->all.len)) == NULL)
        return CF_NO_MEMORY;
    CF_TRY(list_locks(function, all));
    struct states returned = propagate(function);
    for (size_t i = 0; i < all->count; i++) {
        bool writes = all->locks[i].release == GOC_RELEASE_UNLOCK;
        struct goc_call_effect effect = { (enum goc_action)all->locks[i].release,
                                          .uncertain = returned.of[i] != GOC_LOCK_RELEASED };
        effect.known = goc_code_origin(function->code, all->locks[i].object, &effect.object);
        if (returned.of[i] == GOC_LOCK_HELD && function->func.defer_return == 0 && effect.known)
            effect = (struct goc_call_effect){ writes ? GOC_DO_LOCK : GOC_DO_READ_LOCK, true, false, effect.object };
        else if ((returned.of[i] & GOC_LOCK_RELEASED) == 0)
            continue;
        CF_TRY(CF_PUSH(arena, &function->effects, effect));
    }
    return CF_OK;
}

/* The last call that takes the lock before `insn`. The order of the blocks puts a block after its predecessors. */
static cf_addr find_lock_call(const struct goc_function *function, size_t lock, uint32_t block, uint32_t insn)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    cf_addr found = 0;
    CF_EACH (index, &blocks->order) {
        CF_EACH (event, &function->events[*index].all)
            if (goc_action_in(event->action, GOC_LOCKS) && index_of(function->locks, event) == lock &&
                (*index != block || event->insn < insn))
                found = blocks->insns.all.items[event->insn].address;
        if (*index == block)
            break;
    }
    return found;
}

size_t goc_lock_facts(const struct goc_function *function, uint32_t block, uint32_t insn,
                      struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS])
{
    struct states states = states_before(function, block, insn);
    size_t count = 0;
    for (size_t i = 0; i < function->locks->count; i++) {
        if (states.of[i] == GOC_LOCK_UNTOUCHED)
            continue;
        facts[count] = function->locks->locks[i];
        facts[count].state = states.of[i];
        facts[count++].locked_at = find_lock_call(function, i, block, insn);
    }
    return count;
}

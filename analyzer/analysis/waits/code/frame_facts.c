#include "analyzer/analysis/waits/code/frame_facts.h"

#include "analyzer/runtime/access/cpu.h"

typedef CF_VEC(const struct goc_code_event *) event_list;

/* The call in progress is not ahead, unless a loop leads back to it. */
static enum cf_status list_events_ahead(const struct goc_function *function, uint32_t block, uint32_t first,
                                        struct cf_arena *arena, event_list *out)
{
    struct goc_block_search ahead = goc_blocks_search(goc_code_blocks(function->code), block, false, arena);
    if (ahead.order == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < ahead.count; i++)
        CF_EACH (event, &function->events[ahead.order[i]].all)
            if (i > 0 || event->insn >= first)
                CF_TRY(CF_PUSH(arena, out, event));
    return CF_OK;
}

/* A Done is not owed yet if the frame has an Add to the same WaitGroup ahead of it too. */
static bool is_pending_release(const event_list *ahead, const struct goc_code_event *event)
{
    if (event->action != GOC_DO_DONE)
        return goc_action_in(event->action, GOC_CHANNEL_ACTIONS);
    CF_EACH (other, ahead)
        if ((*other)->action == GOC_DO_ADD && goc_symbols_equal((*other)->object, event->object))
            return false;
    return true;
}

/* Whether it loads more than a slot of the frame, or a value that a closure captured. */
static bool reads_heap(const struct goc_runtime *rt, const struct goc_recipe *recipe)
{
    bool captured = recipe->start == GOC_FROM_REGISTER && recipe->reg == rt->cpu->closure_reg;
    return recipe->loads > (captured || recipe->start == GOC_FROM_FRAME ? 1 : 0);
}

static enum cf_status add_lock(const struct goc_runtime *rt, const struct goc_cursor *cursor, bool registers,
                               const struct goc_lock_fact *fact, struct cf_arena *arena, struct goc_frame_facts *out)
{
    struct goc_frame_lock lock = { *fact };
    struct goc_recipe origin;
    lock.located = goc_cursor_locate(cursor, fact->object, registers, &lock.where);
    bool has_origin = goc_code_origin(cursor->code, fact->object, &origin);
    lock.reloaded = (lock.located && reads_heap(rt, &lock.where)) || (has_origin && reads_heap(rt, &origin));
    lock.exposed = lock.reloaded && (fact->state & GOC_LOCK_WAITED) != 0;
    lock.fact.state &= ~(unsigned)GOC_LOCK_WAITED;
    lock.varies = !has_origin && fact->in_call && (fact->state & GOC_LOCK_UNTOUCHED) != 0 &&
                  (fact->state & GOC_LOCK_HELD) != 0 && fact->unlocked == GOC_ON_NO_PATH;
    return CF_PUSH(arena, &out->locks, lock);
}

static struct goc_frame_call *call_of(const struct goc_frame_facts *facts, const struct goc_code_event *event)
{
    for (size_t i = 0; event->action == GOC_DO_UNKNOWN && i < facts->calls.len; i++)
        if (goc_symbols_equal(facts->calls.items[i].callee, event->callee))
            return &facts->calls.items[i];
    return NULL;
}

static enum cf_status add_call(const struct goc_cursor *cursor, bool registers, const struct goc_code_event *event,
                               struct cf_arena *arena, struct goc_frame_facts *out)
{
    struct goc_frame_call call = { event->callee };
    /* A constant callee is a deferred closure, which is found as such. */
    if (call_of(out, event) != NULL || call.callee.term == GOC_TERM_ZERO ||
        !goc_cursor_locate(cursor, call.callee, registers, &call.where))
        return CF_OK;
    return CF_PUSH(arena, &out->calls, call);
}

static enum cf_status place_calls(const event_list *ahead, bool exact_pc, struct cf_arena *arena,
                                  struct goc_frame_facts *facts)
{
    const struct goc_blocks *blocks = goc_code_blocks(facts->function->code);
    const bool *behind = goc_blocks_search(blocks, facts->block, true, arena).reached;
    if (behind == NULL)
        return CF_NO_MEMORY;
    CF_EACH (index, &blocks->order) {
        CF_EACH (event, &facts->function->events[*index].all) {
            struct goc_frame_call *call = call_of(facts, event);
            if (call != NULL) {
                /* The entry leads to no block that a recovered panic resumes in, so anything may be behind one. */
                call->on_path |= behind[*index] || *index == facts->block || !blocks->all.items[facts->block].reachable;
                call->in_progress |= !exact_pc && event->insn == facts->insn && !event->in_helper;
            }
        }
    }
    CF_EACH (event, ahead) {
        struct goc_frame_call *call = call_of(facts, *event);
        if (call != NULL)
            call->on_path = true;
    }
    return CF_OK;
}

enum cf_status goc_frame_facts_of(const struct goc_runtime *rt, const struct goc_function *function, cf_addr pc,
                                  bool exact_pc, bool registers, struct cf_arena *arena, struct goc_frame_facts *out)
{
    out->function = function;
    out->opaque =
        function->code == NULL || !goc_blocks_find(goc_code_blocks(function->code), pc, &out->insn, &out->block);
    if (out->opaque)
        return CF_OK;
    const struct goc_cursor *cursor = goc_code_seek(function->code, out->block, out->insn);

    struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS];
    size_t count;
    CF_TRY(goc_locks_at(arena, function, out->block, out->insn, !exact_pc, facts, &count));
    for (size_t i = 0; i < count; i++)
        CF_TRY(add_lock(rt, cursor, registers, &facts[i], arena, out));
    CF_EACH (index, &goc_code_blocks(function->code)->order)
        CF_EACH (event, &function->events[*index].all)
            if (event->action == GOC_DO_UNKNOWN)
                CF_TRY(add_call(cursor, registers, event, arena, out));

    event_list ahead = { 0 };
    CF_TRY(list_events_ahead(function, out->block, exact_pc ? out->insn : out->insn + 1, arena, &ahead));
    CF_TRY(out->calls.len > 0 ? place_calls(&ahead, exact_pc, arena, out) : CF_OK);
    CF_EACH (event, &ahead) {
        struct goc_frame_release release = { (enum goc_release_op)(*event)->action,
                                             goc_code_blocks(function->code)->insns.all.items[(*event)->insn].address };
        if (is_pending_release(&ahead, *event) &&
            goc_cursor_locate(cursor, (*event)->object, registers, &release.where))
            CF_TRY(CF_PUSH(arena, &out->ahead, release));
    }
    return CF_OK;
}

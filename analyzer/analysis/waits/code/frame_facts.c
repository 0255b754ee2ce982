#include "analyzer/analysis/waits/code/frame_facts.h"

typedef CF_VEC(const struct goc_code_event *) event_list;

/* The call in progress is not ahead, unless a loop leads back to it. */
static enum cf_status list_events_ahead(const struct goc_function *function, uint32_t block, uint32_t first,
                                        struct cf_arena *arena, event_list *out)
{
    const struct goc_blocks *blocks = goc_code_blocks(function->code);
    bool *seen = CF_NEW(arena, bool, blocks->all.len);
    uint32_t *queue = CF_NEW(arena, uint32_t, blocks->all.len + 1);
    if (seen == NULL || queue == NULL)
        return CF_NO_MEMORY;
    queue[0] = block;
    for (size_t done = 0, count = 1; done < count; done++) {
        CF_EACH (event, &function->events[queue[done]].all)
            if (done > 0 || event->insn >= first)
                CF_TRY(CF_PUSH(arena, out, event));
        CF_EACH (next, &blocks->all.items[queue[done]].next) {
            if (!seen[*next])
                queue[count++] = *next;
            seen[*next] = true;
        }
    }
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

enum cf_status goc_frame_facts_of(const struct goc_function *function, const struct goc_frame *frame,
                                  struct cf_arena *arena, struct goc_frame_facts *out)
{
    uint32_t insn;
    uint32_t block;
    out->opaque =
        function->code == NULL || !goc_blocks_find(goc_code_blocks(function->code), frame->site->pc, &insn, &block);
    if (out->opaque)
        return CF_OK;
    const struct goc_cursor *cursor = goc_code_seek(function->code, block, insn);
    bool registers = frame->exact_pc && frame->regs != NULL;

    struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS];
    size_t count = goc_lock_facts(function, block, insn, facts);
    for (size_t i = 0; i < count; i++) {
        struct goc_frame_lock lock = { facts[i] };
        lock.located = goc_cursor_locate(cursor, facts[i].object, registers, &lock.where);
        CF_TRY(CF_PUSH(arena, &out->locks, lock));
    }

    event_list ahead = { 0 };
    CF_TRY(list_events_ahead(function, block, frame->exact_pc ? insn : insn + 1, arena, &ahead));
    CF_EACH (event, &ahead) {
        struct goc_frame_release release = { (enum goc_release_op)(*event)->action,
                                             goc_code_blocks(function->code)->insns.all.items[(*event)->insn].address };
        if (is_pending_release(&ahead, *event) &&
            goc_cursor_locate(cursor, (*event)->object, registers, &release.where))
            CF_TRY(CF_PUSH(arena, &out->ahead, release));
    }
    return CF_OK;
}

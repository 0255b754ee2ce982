#include "analyzer/analysis/waits/owners/uses.h"

#include "analyzer/extract/stacks.h"

enum {
    WAITERS_READ = 8,
    MAX_USES = 32
};

static enum cf_status add_uses(struct goc_frames *frames, const struct goc_g *g, struct goc_lock_uses *out)
{
    CF_TRY(goc_plan_frames(frames, g, true));
    CF_EACH (step, &frames->steps) {
        const struct goc_frame_facts *facts;
        size_t known = out->all.len;
        CF_TRY(goc_bound_facts(frames, g, step, &facts));
        if (facts == NULL || facts->opaque)
            break;
        CF_EACH (event, &facts->function->events[facts->block].all)
            if (event->insn == facts->insn && goc_action_in(event->action, GOC_LOCKS) && out->all.len < MAX_USES)
                CF_TRY(CF_PUSH(frames->arena, &out->all,
                               (struct goc_lock_use){ facts->function, event->object, event->taken_at }));
        if (out->all.len == known)
            break;
    }
    return CF_OK;
}

enum cf_status goc_find_lock_uses(struct goc_frames *frames, const struct goc_resource *lock, struct goc_lock_uses *out)
{
    const struct goc_stack *last = NULL;
    size_t read = 0;
    out->all.len = 0;
    for (const struct goc_waiter *waiter = lock->waiters; waiter != NULL && read++ < WAITERS_READ;
         waiter = waiter->next) {
        const struct goc_stack *stack = goc_stack_of(frames->rt, waiter->g);
        if (stack != last)
            CF_TRY(add_uses(frames, waiter->g, out));
        last = stack;
    }
    return CF_OK;
}

#include "analyzer/analysis/waits/owners/releases.h"

#include "analyzer/analysis/waits/owners/pending.h"

enum {
    TOUCHED_TOGETHER = 32 /* stacks */
};

enum cf_status goc_release_reader_open(struct goc_runtime *rt, const struct goc_waits *waits, unsigned wanted,
                                       const char *question, struct cf_arena *arena, struct goc_release_reader **out)
{
    struct goc_release_reader *reader = CF_NEW(arena, struct goc_release_reader, 1);
    uint32_t *slots = CF_NEW(arena, uint32_t, waits->resources.len * GOC_RELEASE_COUNT + 1);
    if (reader == NULL || slots == NULL)
        return CF_NO_MEMORY;
    bool binds = (wanted & GOC_SEARCH_DEEP) != 0 && (wanted & GOC_LOCKS) != 0;
    *reader = (struct goc_release_reader){ { rt, NULL, arena, question, binds }, waits, wanted, slots };
    CF_TRY(goc_code_reader_open(rt, wanted, question, arena, &reader->frames.code));
    *out = reader;
    return CF_OK;
}

void goc_release_reader_close(struct goc_release_reader *reader)
{
    goc_code_reader_close(reader->frames.code);
}

struct goc_frames *goc_frames_of(struct goc_release_reader *reader)
{
    return &reader->frames;
}

/* Most goroutines that wait for a lock have no other, and there can be very many of them. */
static bool plan_finds_anything(const struct goc_frames *frames, const struct goc_g *g)
{
    CF_EACH (step, &frames->steps) {
        const struct goc_frame_facts *facts = step->facts;
        if (step->defers || step->binds || (facts != NULL && facts->ahead.len > 0))
            return true;
        for (size_t i = 0; facts != NULL && i < facts->locks.len; i++) {
            const struct goc_lock_fact *lock = &facts->locks.items[i].fact;
            if (g->status != GOC_STATUS_WAITING || lock->state != GOC_LOCK_UNTOUCHED ||
                lock->unlocked != GOC_ON_NO_PATH)
                return true;
        }
    }
    return false;
}

/* The part of the stack that the plan mostly reads, as depths: from the innermost frame that tells, to the outermost.
 */
static struct goc_range depths_read(const struct goc_frames *frames)
{
    struct goc_range depths = { 0 };
    CF_EACH (step, &frames->steps)
        if (!step->inert)
            depths = (struct goc_range){ step->cfa, CF_MAX(depths.end, step->sp) };
    return depths;
}

/*
 * The members of a group lie far apart, so each read of one waits for memory. Reads that come back to back wait
 * together. They are real ones, since a CPU drops prefetches that come this fast.
 */
static void touch_stacks(const struct goc_frames *frames, const struct goc_goroutine *const *members, size_t count)
{
    enum {
        CACHE_LINE = 64,
        ARGUMENT_BYTES = 32,
        MAX_BYTES = 768
    };
    const struct goc_g *gs[TOUCHED_TOGETHER];
    const uint8_t *stacks[TOUCHED_TOGETHER];
    struct goc_range depths = depths_read(frames);
    uint64_t depth = depths.end;
    size_t size = CF_MIN(CF_MIN(depth - depths.start + ARGUMENT_BYTES, depth), (uint64_t)MAX_BYTES);
    size_t readable = 0;
    for (size_t i = 0; i < count; i++) {
        gs[i] = members[i]->g;
        __builtin_prefetch(&gs[i]->stack);
        __builtin_prefetch(&gs[i]->status);
    }
    for (size_t i = 0; i < count; i++)
        readable += goc_range_has(gs[i]->stack, gs[i]->stack.end - depth) &&
                    cf_mem_view(frames->rt->mem, gs[i]->stack.end - depth, size, &stacks[readable]) == CF_OK;
    for (size_t at = 0; size > 0 && at < size + CACHE_LINE - 1; at += CACHE_LINE)
        for (size_t i = 0; i < readable; i++)
            (void)*(const volatile uint8_t *)(stacks[i] + CF_MIN(at, size - 1));
}

enum cf_status goc_read_releases(struct goc_release_reader *reader, const struct goc_stack_group *group, bool thorough,
                                 struct goc_candidates *out)
{
    CF_EACH (g, &group->members) {
        /* The first goroutine's plan serves the rest, except those on a thread, whose registers differ. */
        if (g == group->members.items || (*g)->g->m != NULL || group->stack->elided > 0)
            CF_TRY(goc_plan_frames(&reader->frames, (*g)->g, thorough));
        if (!plan_finds_anything(&reader->frames, (*g)->g))
            break;
        size_t done = (size_t)(g - group->members.items);
        if (done % TOUCHED_TOGETHER == 1)
            touch_stacks(&reader->frames, g, CF_MIN(group->members.len - done, (size_t)TOUCHED_TOGETHER));
        CF_TRY(goc_spend(reader->frames.rt->query, reader->frames.steps.len));
        CF_TRY(goc_read_pending(reader, (*g)->g, out));
    }
    return CF_OK;
}

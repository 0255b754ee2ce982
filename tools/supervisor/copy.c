#include "copy.h"

#include "store.h"

#include "analyzer/runtime/heap/spans.h"
#include "analyzer/runtime/sched/goroutine.h"
#include "analyzer/target/live.h"
#include "corefile/live/live.h"

enum {
    SMALL_PROCESS = 24 << 20,  /* copying this much is quicker than an analysis */
    QUICK_TO_COPY = 384 << 20, /* well within two seconds, in any order */
};

/* In the order in which they are copied. Large objects without pointers come last, with the free pages. */
enum {
    SPANS_OF_STACKS,
    SPANS_WITH_POINTERS,
    SPANS_OF_SMALL_DATA,
    SPAN_RANKS
};

struct ranking {
    struct cf_extents spans[SPAN_RANKS];
    struct cf_arena arena;
};

static enum cf_status rank_span(void *context, const struct goc_span *span)
{
    struct ranking *ranking = context;
    int rank = span->state == GOC_SPAN_MANUAL             ? SPANS_OF_STACKS
               : span->state != GOC_SPAN_IN_USE           ? SPAN_RANKS
               : goc_class_has_pointers(span->span_class) ? SPANS_WITH_POINTERS
               : goc_size_class(span->span_class) != 0    ? SPANS_OF_SMALL_DATA
                                                          : SPAN_RANKS;
    return rank < SPAN_RANKS
               ? cf_extents_add(&ranking->arena, &ranking->spans[rank], span->start, span->start + span->size)
               : CF_OK;
}

static enum cf_status copy_ranked(struct goc_target *target, struct ranking *ranking)
{
    size_t unreadable = 0;
    goc_goroutines(target->rt); /* what is read is copied */
    CF_TRY(goc_each_span(target->rt, rank_span, ranking, &unreadable));
    for (int rank = 0; rank < SPAN_RANKS; rank++) {
        cf_extents_merge(&ranking->spans[rank]);
        CF_TRY(cf_live_copy(target->process, &ranking->spans[rank]));
    }
    return CF_OK;
}

/* Who holds the heap follows from its pointers alone. If this fails, the copy goes on by address. */
static void copy_what_matters(void *context)
{
    struct cf_process *process = context;
    struct goc_target *target;
    if (cf_live_resident_size(process) <= QUICK_TO_COPY ||
        goc_target_open_captured(&(struct goc_target_options){ .process = process }, NULL, &target) != CF_OK)
        return;
    struct ranking ranking = { 0 };
    if (target->rt != NULL)
        copy_ranked(target, &ranking);
    cf_arena_fini(&ranking.arena);
    target->process = NULL;
    goc_target_close(target);
}

bool copies_everything(const struct settings *settings, const struct cf_process *process)
{
    uint64_t size = cf_live_resident_size(process);
    bool wanted =
        size <= SMALL_PROCESS || process->ending.for_memory ||
        (!settings->reports_only && !settings->shrinks && (settings->compresses || size <= settings->max_size));
    if (!wanted || !cf_live_needs_disk(process))
        return wanted;
    /* Beside a directory in memory, the copy goes to the temporary one. */
    if (store_is_in_memory(settings))
        return process->ending.kind != CF_NOT_ENDED;
    return size <= store_free_space(settings);
}

enum cf_status copy_process(const struct settings *settings, struct cf_process *process, bool everything,
                            struct cf_error *error)
{
    struct cf_capture how = {
        .everything = everything,
        .for_core_file = true,
        .copy_first = process->ending.for_memory ? copy_what_matters : NULL,
        .context = process,
        .directory = store_is_in_memory(settings) ? NULL : settings->directory,
    };
    return cf_live_capture(process, &how, error);
}

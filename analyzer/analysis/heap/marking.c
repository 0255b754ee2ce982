#include "analyzer/analysis/heap/marking.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum {
    OBJECTS_WORTH_A_THREAD = 100000,
    NANOSECONDS = 1000000000,
    CANCEL_POLL_NS = 20000000,
};

/* All that the second thread touches. The query and its memos have no locks, so they are not here. */
struct marking {
    struct goc_marks *marks;
    struct goc_root_set *root_set;
    atomic_bool stop;
    enum cf_status status;
};

static enum cf_status mark_refs(struct marking *marking, bool unsure)
{
    for (uint32_t i = 0; i < marking->root_set->refs.len; i++) {
        const struct goc_root_ref *ref = &marking->root_set->refs.items[i];
        if (ref->unsure != unsure)
            continue;
        struct goc_back_link *link = &marking->marks->links[goc_object_id(marking->marks->objects, ref->object)];
        link->joined = link->from != 0;
        link->from = link->from != 0 ? link->from : GOC_FROM_ROOT + i;
        CF_TRY(goc_mark(marking->marks, ref->object, ref->root + 1));
    }
    for (uint64_t scanned = GOC_MARK_BATCH; scanned == GOC_MARK_BATCH;) {
        if (atomic_load_explicit(&marking->stop, memory_order_relaxed))
            return CF_CANCELLED;
        CF_TRY(goc_marks_scan(marking->marks, GOC_MARK_BATCH, &scanned));
    }
    return CF_OK;
}

/* A stale register must not make a global's memory look shared, so it counts only for what nothing else reaches. */
static void drop_redundant_refs(struct goc_root_set *root_set, const struct goc_marks *marks)
{
    size_t kept = 0;
    for (uint32_t i = 0; i < root_set->refs.len; i++) {
        const struct goc_root_ref *ref = &root_set->refs.items[i];
        struct goc_back_link *link = &marks->links[goc_object_id(marks->objects, ref->object)];
        if (link->from == GOC_FROM_ROOT + i)
            link->from = GOC_FROM_ROOT + (uint32_t)kept;
        if (!ref->unsure || link->from == 0)
            root_set->refs.items[kept++] = *ref;
    }
    root_set->refs.len = kept;
}

static void *mark_all(void *context)
{
    struct marking *marking = context;
    marking->status = mark_refs(marking, false);
    if (marking->status == CF_OK) {
        drop_redundant_refs(marking->root_set, marking->marks);
        marking->status = mark_refs(marking, true);
    }
    return NULL;
}

/* Waits for the thread, and tells it to stop if the question is stopped meanwhile. */
static void join(pthread_t thread, struct marking *marking, const struct goc_query *query)
{
    while (goc_query_status(query) == CF_OK) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += CANCEL_POLL_NS;
        until.tv_sec += until.tv_nsec / NANOSECONDS;
        until.tv_nsec %= NANOSECONDS;
        if (pthread_timedjoin_np(thread, NULL, &until) != ETIMEDOUT)
            return;
    }
    atomic_store(&marking->stop, true);
    pthread_join(thread, NULL);
}

/* Neither walk reads what the other writes, so the result is the same with one thread or two. */
enum cf_status goc_mark_and_type(struct goc_marks *marks, struct goc_root_set *root_set, struct goc_typer *typer)
{
    const struct goc_query *query = typer->layouts->rt->query;
    struct marking marking = { .marks = marks, .root_set = root_set };
    pthread_t thread;
    bool threaded = typer->objects->allocated_objects >= OBJECTS_WORTH_A_THREAD &&
                    pthread_create(&thread, NULL, mark_all, &marking) == 0;
    goc_typer_run(typer);
    if (threaded)
        join(thread, &marking, query);
    else if (typer->stopped == CF_OK)
        mark_all(&marking);
    CF_TRY(goc_query_status(query));
    return marking.status;
}

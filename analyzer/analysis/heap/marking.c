#include "analyzer/analysis/heap/marking.h"

#include "analyzer/analysis/heap/walk.h"
#include "corefile/base/limits.h"
#include "corefile/base/parallel.h"

#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    OBJECTS_WORTH_A_THREAD = 200000,
    PAGE_STEP = 1 << GOC_PAGE_SHIFT,
    HUGE_PAGE = 2 << 20,
};

struct marking {
    struct goc_root_set *root_set;
    struct goc_typer *typer;
    atomic_bool done;
    enum cf_status status;
};

static enum cf_status mark_from_refs(const struct goc_root_set *root_set, struct goc_typer *typer, bool unsure)
{
    for (uint32_t i = 0; i < root_set->refs.len; i++) {
        const struct goc_root_ref *ref = &root_set->refs.items[i];
        if (ref->unsure == unsure)
            goc_mark_from_root(&typer->marks, ref->object, i, ref->root + 1);
    }
    goc_walk_heap(typer);
    return typer->stopped;
}

/* A stale register must not make a global's memory look shared, so it counts only for what nothing else reaches. */
static void drop_redundant_refs(struct goc_root_set *root_set, struct goc_marks *marks)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < root_set->refs.len; i++) {
        const struct goc_root_ref *ref = &root_set->refs.items[i];
        uint32_t id = goc_object_id(marks->objects, ref->object);
        struct goc_back_link link = goc_link_of(&marks->links, id);
        if (link.by_root && link.from == i)
            goc_set_link(&marks->links, id, (struct goc_back_link){ kept, 0, true, link.joined });
        if (!ref->unsure || !goc_has_link(&marks->links, id))
            root_set->refs.items[kept++] = *ref;
    }
    root_set->refs.len = kept;
}

static void mark(struct marking *marking)
{
    if (atomic_load(&marking->done))
        return;
    marking->status = mark_from_refs(marking->root_set, marking->typer, false);
    if (marking->status == CF_OK) {
        drop_redundant_refs(marking->root_set, &marking->typer->marks);
        marking->status = mark_from_refs(marking->root_set, marking->typer, true);
    }
    atomic_store(&marking->done, true);
}

/* Page faults take up to a third of the walk's time. Taking them early changes nothing that the walk can see. */
static void fault_pages_in(const struct marking *marking)
{
    const struct goc_objects *objects = marking->typer->objects;
    uintptr_t start = (uintptr_t)marking->typer->entries;
    uintptr_t end = (uintptr_t)(marking->typer->entries + objects->id_count) / HUGE_PAGE * HUGE_PAGE;
    /* From the end, since the walk is apt to need the start first. A kernel that cannot do this leaves it to the walk.
     */
    for (; end >= start + HUGE_PAGE; end -= HUGE_PAGE)
        (void)madvise((void *)(end - HUGE_PAGE), HUGE_PAGE, MADV_POPULATE_WRITE);
    CF_EACH (span, &objects->spans) {
        for (uint64_t at = 0; span->bytes != NULL && at < span->slots * span->object_size; at += PAGE_STEP) {
            if (atomic_load_explicit(&marking->done, memory_order_relaxed))
                return;
            (void)*(const volatile uint8_t *)&span->bytes[at];
        }
    }
}

/* The walk stays on the caller's thread, whichever turn that gets: it reports progress and fills the query's memos. */
static enum cf_status take_turn(void *context, size_t index, size_t worker)
{
    (void)index;
    if (worker == 0)
        mark(context);
    else
        fault_pages_in(context);
    return CF_OK;
}

enum cf_status goc_mark_heap(struct goc_census *census, struct goc_typer *typer)
{
    struct marking marking = { &census->root_set, typer };
    if (census->root_set.refs.len > CF_MAX_OBJECTS)
        return CF_LIMIT;
    typer->marks.first_shared = (uint32_t)census->root_set.all.len + 1;
    CF_TRY(goc_links_init(&typer->marks.links, census->layouts.arena,
                          CF_MAX(census->objects.id_count, (uint32_t)census->root_set.refs.len), typer->entries));
    if (census->objects.allocated_objects >= OBJECTS_WORTH_A_THREAD)
        CF_TRY(cf_parallel(census->layouts.rt->query->jobs, 2, take_turn, &marking));
    mark(&marking);
    typer->marks.complete = true;
    return marking.status;
}

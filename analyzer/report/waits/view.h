/* All that the waits section shows, as plain data. */
#pragma once

#include "analyzer/analysis/signature/signature.h"
#include "analyzer/analysis/waits/owners/held.h"
#include "analyzer/analysis/waits/stuck/stalls.h"
#include "analyzer/report/common/section.h"
#include "analyzer/runtime/sched/labels.h"

/* Where a goroutine is shown to be. */
struct goc_wait_position {
    const struct goc_stack *stack;
    struct goc_call call; /* its waiting call, or else the function that it was started with */
    uint64_t line_key;    /* the same for goroutines that are shown with the same source line */
};

/* Formatted values, of which any may be NULL: its type is unknown, or it takes no room. */
struct goc_channel_values {
    CF_VEC(const char *) buffered;
    CF_VEC(const char *) sent; /* by the first waiters that have a value */
};

/* One paragraph of the text: a resource, or several that are alike. */
struct goc_wait_entry {
    const struct goc_resource *const *resources;
    size_t count;
    const struct goc_resource *shown; /* the one whose details are given: that which is due first */
};

struct goc_wait_limits {
    size_t clusters; /* sets of alike resources */
    size_t lines;    /* of waiters, and of owners, per entry */
    size_t ids;
    size_t values;
    size_t selects;
    size_t apart; /* up to this many alike resources are shown one by one */
};

struct goc_leak_origin {
    struct goc_call creator;
    const struct goc_labels *labels; /* of the first goroutine; NULL unless the text shows this leak */
};

struct goc_waits_view {
    const struct goc_waits *waits;
    const struct goc_resource_details *details; /* by resource */
    const struct goc_channel_values **values;   /* by resource; NULL where none are shown */
    const struct goc_wait_position **positions; /* by goroutine */
    const struct goc_goroutine_list *goroutines;
    bool redact;
    bool all;

    const struct goc_held_locks *held;
    const struct goc_stalls *stalls; /* NULL if they were not looked for */
    const bool *leaked;              /* by goroutine; NULL likewise */
    enum goc_proof proof;            /* of the stalls */
    CF_VEC(const char *) doubts;     /* why there may be a deadlock that was not found */
    goc_g_list doubted;              /* those that wait for a lock with no known holder */

    const struct goc_leaks *leaks;   /* NULL unless they were asked for */
    struct goc_leak_origin *origins; /* by leak */
    size_t leaks_shown;              /* in text */

    struct goc_signature *signatures; /* by deadlock; for JSON only */

    /* For text only. */
    struct goc_wait_limits limits;
    CF_VEC(struct goc_wait_entry) entries;
    size_t unlisted; /* resources */
};

static inline const struct goc_resource_details *goc_details_of(const struct goc_waits_view *view,
                                                                const struct goc_resource *resource)
{
    return &view->details[resource->index];
}

static inline const struct goc_wait_position *goc_position_of(const struct goc_waits_view *view, const struct goc_g *g)
{
    return view->positions[goc_g_index(view->waits, g)];
}

static inline bool goc_lists(const goc_g_list *gs, const struct goc_g *g)
{
    CF_EACH (listed, gs)
        if (*listed == g)
            return true;
    return false;
}

/* How many rows of deadlocks or leaks to show, under --all and --top. */
static inline size_t goc_row_limit(const struct goc_report *report, size_t in_digest)
{
    enum {
        USUAL_ROWS = 50
    };
    if (report->options->all)
        return SIZE_MAX;
    return report->options->top > 0 ? (size_t)report->options->top : report->digest ? in_digest : USUAL_ROWS;
}

/* The heap as a graph of objects, and marking on it. */
#pragma once

#include "analyzer/analysis/heap/links.h"
#include "analyzer/analysis/heap/queue.h"
#include "analyzer/runtime/heap/roots.h"
#include "analyzer/target/target.h"

/*
 * Indexes the objects. Pointers to a goroutine's g are not followed, or runtime.allgs would reach all that any
 * goroutine does. CF_NOT_DUMPED for a shrunk core. A failure is noted as damage.
 */
CF_MUST enum cf_status goc_graph_open(struct goc_target *target, struct cf_arena *arena, struct goc_objects *out);

/* The same in a shrunk core too, which holds the heap if `analyze` needed it. */
CF_MUST enum cf_status goc_graph_index(struct goc_runtime *rt, struct cf_arena *arena, struct goc_objects *out);

enum {
    GOC_MARK_BATCH = 1 << 12
};

/* Who reaches each object. An owner is any number from 1 that the caller gives to a root. */
struct goc_marks {
    const struct goc_objects *objects;
    struct cf_arena arena;
    uint32_t *owner_of; /* by id: 0 if unreached, and from `first_shared` on if more than one owner reaches it */
    struct goc_back_link *links; /* by id; filled in if the caller provides it */
    uint32_t first_shared;
    uint64_t marked_bytes;
    CF_VEC(uint64_t) sharers; /* by owner_of - first_shared: the first two owners that met there, high and low */
    struct cf_map sharers_index;
    struct goc_object_queue queue;
};

/* Owners run up to `owner_count`. Release `arena` when done. */
CF_MUST enum cf_status goc_marks_init(struct goc_marks *marks, const struct goc_objects *objects, uint32_t owner_count);

/* Marks an object, and leaves what it reaches for goc_marks_spread. */
CF_MUST enum cf_status goc_mark(struct goc_marks *marks, struct goc_object object, uint32_t owner);

/*
 * Scans marked objects until none waits, or about `most` have been scanned; `scanned` is less than `most` only in the
 * first case. It touches nothing but `marks`, so it may run on another thread.
 */
CF_MUST enum cf_status goc_marks_scan(struct goc_marks *marks, uint64_t most, uint64_t *scanned);

/* Marks all that the marked objects reach, at the question's expense. No object is ever scanned more than twice. */
CF_MUST enum cf_status goc_marks_spread(struct goc_marks *marks, struct goc_query *query);

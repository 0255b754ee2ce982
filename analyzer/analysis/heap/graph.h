/* The heap as a graph of objects, in which each goroutine's g belongs to that goroutine alone. */
#pragma once

#include "analyzer/analysis/heap/queue.h"
#include "analyzer/runtime/heap/roots.h"
#include "analyzer/target/target.h"

/*
 * Indexes the objects and hides the g of every goroutine from pointers; or the runtime's list of them would reach all
 * that they do. CF_NOT_DUMPED for a shrunk core. A failure is noted as damage.
 */
CF_MUST enum cf_status goc_graph_open(struct goc_target *target, struct cf_arena *arena, struct goc_objects *out);

/* The same in a shrunk core too, which holds the heap if `analyze` needed it. */
CF_MUST enum cf_status goc_graph_index(struct goc_runtime *rt, struct cf_arena *arena, struct goc_objects *out);

/* Who reaches each object. An owner is any number from 1 that the caller gives to a root. */
struct goc_marks {
    const struct goc_objects *objects;
    struct cf_arena arena;
    uint32_t *owner_of; /* by id: 0 if unreached, and from `first_shared` on if more than one owner reaches it */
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

/* Over all calls, no object is scanned more than twice. */
CF_MUST enum cf_status goc_marks_spread(struct goc_marks *marks);

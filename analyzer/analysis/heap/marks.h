/* Which root reaches each object. The owner of an object is that root's index plus 1. */
#pragma once

#include "analyzer/analysis/heap/links.h"
#include "analyzer/analysis/heap/queue.h"
#include "corefile/base/map.h"

struct goc_marks {
    const struct goc_objects *objects;
    struct cf_arena arena;
    struct goc_id_table owners; /* 0 if unreached, and from `first_shared` on if more than one root reaches it */
    struct goc_links links;     /* the caller sets up this and the next before it marks */
    uint32_t first_shared;
    CF_VEC(uint64_t) sharers; /* by owner - first_shared: the first two owners that met there, high and low */
    struct cf_map sharers_index;
    struct goc_object_queue queue; /* objects whose owner or type has changed since they were scanned */
    bool complete;                 /* all is marked, and objects are scanned only for their types */
    bool out_of_memory;
};

/* Release `arena` when done. */
CF_MUST enum cf_status goc_marks_init(struct goc_marks *marks, const struct goc_objects *objects,
                                      struct goc_id_entry *entries);

/* The owner of what both reach. */
uint32_t goc_shared_owner(struct goc_marks *marks, uint32_t first, uint32_t second);

/* Another pointer leads to an object that `known` owns. True if that makes it shared, which happens only once. */
static inline bool goc_mark_again(struct goc_marks *marks, uint32_t id, uint32_t known, uint32_t owner)
{
    if (known == owner || known >= marks->first_shared)
        return false;
    goc_id_set(&marks->owners, id, owner < marks->first_shared ? goc_shared_owner(marks, known, owner) : owner);
    return true;
}

/* Marks what the root's reference with this index points to, and queues it. */
void goc_mark_from_root(struct goc_marks *marks, struct goc_object object, uint32_t ref, uint32_t owner);

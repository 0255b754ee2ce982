/* Writable memory that Go's runtime does not account for, when it is most of the process. */
#pragma once

#include "analyzer/runtime/heap/memstats.h"
#include "analyzer/snapshot/stack.h"
#include "analyzer/target/target.h"

/* A line of the program that has C allocate. */
struct goc_c_allocation {
    const char *allocator; /* "CBytes" */
    struct goc_call call;
};

struct goc_foreign_memory {
    uint64_t bytes; /* mapped, which is not resident; without files and the stacks of threads */
    uint64_t go_bytes;
    uint64_t heap_bytes;
    bool has_cgo;
    bool frees; /* C.free is linked in */
    CF_VEC(struct goc_c_allocation) allocations;
};

/* CF_NOT_FOUND unless there is much of it, and far more than of Go's. It reads none of that memory. */
CF_MUST enum cf_status goc_find_foreign_memory(struct goc_target *target, const struct goc_memstats *stats,
                                               struct goc_foreign_memory *out);

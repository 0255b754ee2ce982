/* What runtime.ReadMemStats would have given. It reads a few pages, whatever the size of the heap. */
#pragma once

#include "analyzer/runtime/access/runtime.h"
#include "analyzer/runtime/heap/spans.h"

/* In the order of runtime.MemStats. */
enum goc_memstat {
    GOC_STAT_ALLOC,
    GOC_STAT_TOTAL_ALLOC,
    GOC_STAT_SYS,
    GOC_STAT_LOOKUPS,
    GOC_STAT_MALLOCS,
    GOC_STAT_FREES,
    GOC_STAT_HEAP_ALLOC,
    GOC_STAT_HEAP_SYS,
    GOC_STAT_HEAP_IDLE,
    GOC_STAT_HEAP_INUSE,
    GOC_STAT_HEAP_RELEASED,
    GOC_STAT_HEAP_OBJECTS,
    GOC_STAT_STACK_INUSE,
    GOC_STAT_STACK_SYS,
    GOC_STAT_MSPAN_INUSE,
    GOC_STAT_MSPAN_SYS,
    GOC_STAT_MCACHE_INUSE,
    GOC_STAT_MCACHE_SYS,
    GOC_STAT_BUCK_HASH_SYS,
    GOC_STAT_GC_SYS,
    GOC_STAT_OTHER_SYS,
    GOC_STAT_NEXT_GC,
    GOC_STAT_LAST_GC, /* Unix nanoseconds; 0 before the first */
    GOC_STAT_PAUSE_TOTAL_NS,
    GOC_STAT_NUM_GC,
    GOC_STAT_NUM_FORCED_GC,
    GOC_STAT_COUNT,
};

enum {
    GOC_PAUSE_HISTORY = 256
};

struct goc_size_stats {
    uint64_t size;
    uint64_t mallocs;
    uint64_t frees;
};

struct goc_memstats {
    uint64_t value[GOC_STAT_COUNT];
    double gc_cpu_fraction;
    uint64_t pause_ns[GOC_PAUSE_HISTORY]; /* a ring: the latest is at (NumGC + 255) % 256 */
    uint64_t pause_end[GOC_PAUSE_HISTORY];
    struct goc_size_stats by_size[GOC_SIZE_CLASSES];
};

/* Read on first use. NULL if it cannot be, which is noted as damage. */
const struct goc_memstats *goc_memstats(struct goc_runtime *rt);

/* "HeapAlloc", ... */
const char *goc_memstat_name(enum goc_memstat stat);

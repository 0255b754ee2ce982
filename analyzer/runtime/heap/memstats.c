#include "analyzer/runtime/heap/memstats.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/heap/caches.h"

static const char *const stat_names[GOC_STAT_COUNT] = {
    "Alloc",      "TotalAlloc", "Sys",          "Lookups",      "Mallocs",     "Frees",      "HeapAlloc",
    "HeapSys",    "HeapIdle",   "HeapInuse",    "HeapReleased", "HeapObjects", "StackInuse", "StackSys",
    "MSpanInuse", "MSpanSys",   "MCacheInuse",  "MCacheSys",    "BuckHashSys", "GCSys",      "OtherSys",
    "NextGC",     "LastGC",     "PauseTotalNs", "NumGC",        "NumForcedGC",
};

const char *goc_memstat_name(enum goc_memstat stat)
{
    return stat_names[stat];
}

/* A statistic is the sum of the counters that name it. */
struct counter {
    enum goc_memstat stat;
    const char *path;
    bool optional;
};

static const struct counter in_memstats[] = {
    { GOC_STAT_STACK_SYS, "stacks_sys" },  { GOC_STAT_MSPAN_SYS, "mspan_sys" },
    { GOC_STAT_MCACHE_SYS, "mcache_sys" }, { GOC_STAT_BUCK_HASH_SYS, "buckhash_sys" },
    { GOC_STAT_GC_SYS, "gcMiscSys" },      { GOC_STAT_OTHER_SYS, "other_sys" },
    { GOC_STAT_LAST_GC, "last_gc_unix" },  { GOC_STAT_PAUSE_TOTAL_NS, "pause_total_ns" },
    { GOC_STAT_NUM_GC, "numgc" },          { GOC_STAT_NUM_FORCED_GC, "numforcedgc" },
};

static const struct counter in_mheap[] = {
    { GOC_STAT_MSPAN_INUSE, "spanalloc.inuse" },
    { GOC_STAT_MCACHE_INUSE, "cachealloc.inuse" },
};

/* In each generation of memstats.heapStats. HeapAlloc collects the bytes freed, which derive_heap then subtracts. */
static const struct counter in_delta[] = {
    { GOC_STAT_HEAP_INUSE, "inHeap" },      { GOC_STAT_HEAP_RELEASED, "released" },
    { GOC_STAT_SYS, "committed" },          { GOC_STAT_STACK_INUSE, "inStacks" },
    { GOC_STAT_GC_SYS, "inWorkBufs" },      { GOC_STAT_GC_SYS, "inPtrScalarBits", .optional = true },
    { GOC_STAT_TOTAL_ALLOC, "largeAlloc" }, { GOC_STAT_MALLOCS, "largeAllocCount" },
    { GOC_STAT_HEAP_ALLOC, "largeFree" },   { GOC_STAT_FREES, "largeFreeCount" },
    { GOC_STAT_MALLOCS, "tinyAllocCount" }, { GOC_STAT_FREES, "tinyAllocCount" },
};

static enum cf_status add_counters(struct goc_value record, const struct counter *counters, size_t count,
                                   struct goc_memstats *stats)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        CF_TRY(counters[i].optional ? goc_read_optional(record, counters[i].path, &value)
                                    : goc_read_uint(goc_field(record, counters[i].path), &value));
        stats->value[counters[i].stat] += value;
    }
    return CF_OK;
}

static enum cf_status read_array(struct goc_value array, uint64_t *out, size_t count)
{
    uint64_t length;
    CF_TRY(goc_read_length(array, &length));
    size_t width = array.type->size / count;
    if (length != count || width > sizeof *out)
        return CF_UNSUPPORTED;
    const uint8_t *bytes;
    CF_TRY(cf_mem_view(array.rt->mem, array.addr, array.type->size, &bytes));
    for (size_t i = 0; i < count; i++)
        out[i] = cf_decode_uint(bytes + i * width, width, array.rt->mem->big_endian);
    return CF_OK;
}

static enum cf_status add_delta(struct goc_value delta, struct goc_memstats *stats)
{
    uint64_t mallocs[GOC_SIZE_CLASSES];
    uint64_t frees[GOC_SIZE_CLASSES];
    CF_TRY(add_counters(delta, in_delta, CF_COUNT(in_delta), stats));
    CF_TRY(read_array(goc_field(delta, "smallAllocCount"), mallocs, GOC_SIZE_CLASSES));
    CF_TRY(read_array(goc_field(delta, "smallFreeCount"), frees, GOC_SIZE_CLASSES));
    for (size_t i = 0; i < GOC_SIZE_CLASSES; i++) {
        stats->by_size[i].mallocs += mallocs[i];
        stats->by_size[i].frees += frees[i];
    }
    return CF_OK;
}

/* A cached span's objects are counted when it is given back. Go 1.18 counts all its free slots in advance instead. */
static enum cf_status add_unflushed(struct goc_runtime *rt, struct goc_memstats *stats)
{
    const struct goc_mcaches *caches = goc_mcaches(rt);
    if (caches == NULL)
        return CF_NO_MEMORY;
    if (caches->incomplete)
        cf_damage_missing(rt->query->damage, "HeapAlloc, HeapObjects and the counts of allocations are estimates: "
                                             "the latest allocations are recorded in mcaches that cannot be read");
    bool in_advance = goc_field(goc_struct_at(rt, "runtime.mspan", 0), "allocCountBeforeCache").status != CF_OK;
    CF_EACH (cache, &caches->all) {
        stats->value[GOC_STAT_MALLOCS] += cache->tiny_allocs;
        stats->value[GOC_STAT_FREES] += cache->tiny_allocs;
        CF_EACH (span, &cache->spans) {
            unsigned size_class = goc_size_class(span->span_class);
            uint64_t counted = in_advance ? span->slots : span->allocated_before_cache;
            if (size_class < GOC_SIZE_CLASSES)
                stats->by_size[size_class].mallocs += span->allocated - counted;
        }
    }
    return CF_OK;
}

/* What is left of the memory limit for the heap, less the pacer's headroom. */
static uint64_t goal_under_limit(const struct goc_runtime *rt, uint64_t limit, uint64_t marked,
                                 const struct goc_memstats *stats)
{
    const uint64_t least_headroom = 1 << 20;
    const uint64_t *value = stats->value;
    uint64_t ready = value[GOC_STAT_SYS] - value[GOC_STAT_HEAP_RELEASED];
    uint64_t heap = value[GOC_STAT_HEAP_IDLE] - value[GOC_STAT_HEAP_RELEASED] + value[GOC_STAT_HEAP_ALLOC];
    uint64_t taken = ready - heap + (ready > limit ? ready - limit : 0);
    if (taken >= limit)
        return marked;
    uint64_t goal = limit - taken;
    uint64_t headroom = CF_MAX(rt->release.relative_limit_headroom ? goal / 100 * 3 : 0, least_headroom);
    return CF_MAX(goal < 2 * headroom ? headroom : goal - headroom, marked);
}

/* Since Go 1.19 the goal is not stored, but worked out whenever it is needed. */
static enum cf_status read_goal(struct goc_runtime *rt, struct goc_memstats *stats)
{
    const uint64_t least_runway = 64 << 10;
    struct goc_value pacer = goc_global(rt, "runtime.gcController");
    uint64_t *goal = &stats->value[GOC_STAT_NEXT_GC];
    CF_TRY(goc_read_uint(goc_field(pacer, "gcPercentHeapGoal|heapGoal"), goal));
    if (goc_field(pacer, "memoryLimit").status != CF_OK)
        return CF_OK;
    uint64_t limit;
    uint64_t marked;
    CF_TRY(goc_read_uint(goc_field(pacer, "memoryLimit"), &limit));
    CF_TRY(goc_read_uint(goc_field(pacer, "heapMarked"), &marked));
    uint64_t limited = goal_under_limit(rt, limit, marked, stats);
    if (limited < *goal) {
        *goal = limited;
        return CF_OK;
    }
    uint64_t after_sweep;
    uint64_t triggered;
    CF_TRY(goc_read_optional(pacer, "sweepDistMinTrigger", &after_sweep));
    CF_TRY(goc_read_optional(pacer, "triggered", &triggered));
    *goal = CF_MAX(*goal, after_sweep);
    if (triggered != UINT64_MAX)
        *goal = CF_MAX(*goal, triggered + least_runway);
    return CF_OK;
}

static enum cf_status read_history(struct goc_value memstats, struct goc_memstats *stats)
{
    CF_TRY(read_array(goc_field(memstats, "pause_ns"), stats->pause_ns, GOC_PAUSE_HISTORY));
    CF_TRY(read_array(goc_field(memstats, "pause_end"), stats->pause_end, GOC_PAUSE_HISTORY));
    uint64_t bits;
    CF_TRY(goc_read_uint(goc_field(memstats, "gc_cpu_fraction"), &bits));
    memcpy(&stats->gc_cpu_fraction, &bits, sizeof bits);
    return CF_OK;
}

/* On entry Sys holds the committed bytes of all arenas, GCSys their work buffers, and HeapAlloc the large frees. */
static void derive_heap(struct goc_memstats *stats)
{
    uint64_t *value = stats->value;
    uint64_t freed = value[GOC_STAT_HEAP_ALLOC];
    for (size_t i = 0; i < GOC_SIZE_CLASSES; i++) {
        struct goc_size_stats *size = &stats->by_size[i];
        size->size = goc_class_sizes[i];
        value[GOC_STAT_MALLOCS] += size->mallocs;
        value[GOC_STAT_FREES] += size->frees;
        value[GOC_STAT_TOTAL_ALLOC] += size->mallocs * size->size;
        freed += size->frees * size->size;
    }
    value[GOC_STAT_ALLOC] = value[GOC_STAT_HEAP_ALLOC] = value[GOC_STAT_TOTAL_ALLOC] - freed;
    value[GOC_STAT_HEAP_OBJECTS] = value[GOC_STAT_MALLOCS] - value[GOC_STAT_FREES];
    value[GOC_STAT_HEAP_SYS] =
        value[GOC_STAT_SYS] + value[GOC_STAT_HEAP_RELEASED] - value[GOC_STAT_STACK_INUSE] - value[GOC_STAT_GC_SYS];
    value[GOC_STAT_HEAP_IDLE] = value[GOC_STAT_HEAP_SYS] - value[GOC_STAT_HEAP_INUSE];
}

static void derive_totals(uint64_t *value)
{
    value[GOC_STAT_STACK_SYS] += value[GOC_STAT_STACK_INUSE];
    value[GOC_STAT_SYS] = value[GOC_STAT_HEAP_SYS] + value[GOC_STAT_STACK_SYS] + value[GOC_STAT_MSPAN_SYS] +
                          value[GOC_STAT_MCACHE_SYS] + value[GOC_STAT_BUCK_HASH_SYS] + value[GOC_STAT_GC_SYS] +
                          value[GOC_STAT_OTHER_SYS];
}

static enum cf_status gather(struct goc_runtime *rt, struct goc_value memstats, struct goc_memstats *stats)
{
    struct goc_value deltas = goc_field(memstats, "heapStats.stats");
    uint64_t generations;
    CF_TRY(goc_read_length(deltas, &generations));
    for (uint64_t i = 0; i < generations; i++)
        CF_TRY(add_delta(goc_index(deltas, i), stats));
    CF_TRY(add_unflushed(rt, stats));
    derive_heap(stats);
    CF_TRY(add_counters(memstats, in_memstats, CF_COUNT(in_memstats), stats));
    CF_TRY(add_counters(goc_global(rt, "runtime.mheap_"), in_mheap, CF_COUNT(in_mheap), stats));
    derive_totals(stats->value);
    CF_TRY(read_history(memstats, stats));
    return read_goal(rt, stats);
}

static enum cf_status read_memstats(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_value memstats = goc_global(rt, "runtime.memstats");
    enum cf_status status = gather(rt, memstats, result);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, memstats.addr, "memory statistics"));
    return status;
}

const struct goc_memstats *goc_memstats(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_memstats), read_memstats };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}

/* The `memory` section, for scripts. */
#include "analyzer/report/memory/view.h"

enum {
    BY_SIZE_LENGTH = 61, /* runtime.MemStats has room for no more classes */
};

static const char *const use_keys[GOC_USE_COUNT] = {
    [GOC_USE_LIVE] = "live",
    [GOC_USE_GARBAGE] = "garbage",
    [GOC_USE_OBJECTS] = "objects",
    [GOC_USE_FREE_IN_SPANS] = "free_in_spans",
    [GOC_USE_IDLE] = "idle",
    [GOC_USE_RELEASED] = "released",
    [GOC_USE_STACKS] = "stacks",
    [GOC_USE_METADATA] = "runtime_metadata",
    [GOC_USE_ARENA_INDEX] = "arena_index",
    [GOC_USE_GLOBALS] = "globals",
    [GOC_USE_NOT_GO] = "not_go",
};
static const char *const state_keys[GOC_SPAN_STATE_COUNT] = { "free", "in_use", "manual" };
static const char *const list_keys[GOC_CENTRAL_LIST_COUNT] = { "partial_swept", "partial_unswept", "full_swept",
                                                               "full_unswept" };

static bool has_central_spans(const struct goc_mcentral *central)
{
    uint64_t spans = 0;
    for (size_t list = 0; list < GOC_CENTRAL_LIST_COUNT; list++)
        spans |= central->spans[list];
    return spans != 0;
}

static void describe_memstats(struct goc_sink *out, const struct goc_memstats *stats)
{
    goc_begin_record(out, "memstats");
    for (enum goc_memstat stat = 0; stat < GOC_STAT_COUNT; stat++)
        goc_put_count(out, goc_memstat_name(stat), stats->value[stat]);
    goc_put_real(out, "GCCPUFraction", stats->gc_cpu_fraction);
    goc_put_bool(out, "EnableGC", true); /* constants in the runtime too */
    goc_put_bool(out, "DebugGC", false);
    goc_put_counts(out, "PauseNs", stats->pause_ns, GOC_PAUSE_HISTORY);
    goc_put_counts(out, "PauseEnd", stats->pause_end, GOC_PAUSE_HISTORY);
    goc_begin_list(out, "BySize");
    for (size_t i = 0; i < BY_SIZE_LENGTH; i++) {
        goc_begin_record(out, NULL);
        goc_put_count(out, "Size", stats->by_size[i].size);
        goc_put_count(out, "Mallocs", stats->by_size[i].mallocs);
        goc_put_count(out, "Frees", stats->by_size[i].frees);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

static void describe_account(struct goc_sink *out, const struct goc_account *account)
{
    goc_begin_record(out, "process");
    for (size_t use = 0; use < GOC_USE_COUNT; use++)
        goc_put_count_if(out, use_keys[use], account->known[use], account->bytes[use]);
    goc_put_count(out, "total", account->total);
    goc_end_record(out);
}

static void describe_mheap(struct goc_sink *out, const struct goc_memory *memory)
{
    goc_begin_record(out, "mheap");
    goc_put_count_if(out, "sweep_generation", memory->has_mheap, memory->sweep_generation);
    goc_put_count_if(out, "pages_in_use", memory->has_mheap, memory->pages_in_use);
    goc_put_count_if(out, "pages_swept", memory->has_mheap, memory->pages_swept);
    goc_put_count_if(out, "arenas", memory->has_mheap, memory->arenas);
    goc_put_count_if(out, "unswept_spans", memory->has_spans && memory->has_mheap, memory->unswept_spans);
    goc_put_count_if(out, "large_objects", memory->has_spans, memory->large.objects);
    goc_put_count_if(out, "large_bytes", memory->has_spans, memory->large.bytes);
    goc_end_record(out);
    goc_begin_list(out, "span_states");
    for (size_t state = 0; memory->has_spans && state < GOC_SPAN_STATE_COUNT; state++) {
        goc_begin_record(out, NULL);
        goc_put_name(out, "state", state_keys[state]);
        goc_put_count(out, "spans", memory->by_state[state].spans);
        goc_put_count(out, "bytes", memory->by_state[state].bytes);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void begin_class_record(struct goc_sink *out, unsigned span_class)
{
    goc_begin_record(out, NULL);
    goc_put_count(out, "span_class", span_class);
    goc_put_count(out, "size_class", goc_size_class(span_class));
    goc_put_count_if(out, "object_size", goc_class_object_size(span_class) != 0, goc_class_object_size(span_class));
    goc_put_bool(out, "noscan", !goc_class_has_pointers(span_class));
}

static void describe_classes(struct goc_sink *out, const struct goc_memory *memory)
{
    goc_begin_list(out, "span_classes");
    for (unsigned i = 0; i < GOC_SPAN_CLASSES; i++) {
        const struct goc_span_tally *tally = &memory->by_class[i];
        if (tally->spans == 0)
            continue;
        begin_class_record(out, i);
        goc_put_count(out, "spans", tally->spans);
        goc_put_count(out, "bytes", tally->bytes);
        goc_put_count(out, "slots", tally->slots);
        goc_put_count(out, "objects", tally->objects);
        goc_put_count(out, "object_bytes", tally->object_bytes);
        goc_put_count(out, "free_bytes", goc_free_bytes(tally));
        goc_put_count(out, "waste_bytes", tally->tail_bytes);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_mcentrals(struct goc_sink *out, const struct goc_memory *memory)
{
    goc_begin_list(out, "mcentrals");
    for (unsigned i = 0; i < GOC_SPAN_CLASSES; i++) {
        if (!has_central_spans(&memory->mcentrals[i]))
            continue;
        begin_class_record(out, i);
        for (size_t list = 0; list < GOC_CENTRAL_LIST_COUNT; list++)
            goc_put_count(out, list_keys[list], memory->mcentrals[i].spans[list]);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_mcache(struct goc_sink *out, const struct goc_mcache *cache)
{
    goc_begin_record(out, NULL);
    goc_put_count(out, "p", cache->p);
    goc_put_addr(out, "address", cache->addr);
    goc_put_addr_if(out, "tiny", cache->tiny != 0, cache->tiny);
    goc_put_count(out, "tiny_offset", cache->tiny_offset);
    goc_put_count(out, "tiny_allocs", cache->tiny_allocs);
    goc_begin_list(out, "spans");
    CF_EACH (span, &cache->spans) {
        begin_class_record(out, span->span_class);
        goc_put_addr(out, "start", span->start);
        goc_put_count(out, "slots", span->slots);
        goc_put_count(out, "objects", span->allocated);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

void goc_describe_memory(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)report;
    const struct goc_memory_view *view = prepared;
    if (view == NULL) {
        goc_put_null(out, "memory");
        return;
    }
    const struct goc_memory *memory = view->memory;
    goc_begin_record(out, "memory");
    if (memory->stats != NULL)
        describe_memstats(out, memory->stats);
    else
        goc_put_null(out, "memstats");
    if (view->has_account)
        describe_account(out, &view->account);
    describe_mheap(out, memory);
    describe_classes(out, memory);
    describe_mcentrals(out, memory);
    goc_begin_list(out, "mcaches");
    CF_EACH (cache, &memory->mcaches->all)
        describe_mcache(out, cache);
    goc_end_list(out);
    goc_end_record(out);
}

/* The `memory` section. */
#include "analyzer/analysis/memory.h"

#include "analyzer/analysis/heap/census.h"
#include "analyzer/report/section.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    NANOSECONDS = 1000000000,
    BY_SIZE_LENGTH = 61, /* runtime.MemStats has room for no more classes */
    RECENT_PAUSES = 5,
};

static const struct {
    const char *key;
    const char *title;
    const char *meaning;
} uses[GOC_USE_COUNT] = {
    [GOC_USE_LIVE] = { "live", "live", "objects that can be reached" },
    [GOC_USE_GARBAGE] = { "garbage", "garbage", "objects that the collector has not freed yet" },
    [GOC_USE_OBJECTS] = { "objects", "objects", "live or garbage" },
    [GOC_USE_FREE_IN_SPANS] = { "free_in_spans", "free in spans", "kept for objects of the same size" },
    [GOC_USE_IDLE] = { "idle", "idle", "free pages, not yet given back to the system" },
    [GOC_USE_RELEASED] = { "released", "released", "free pages given back, or never used" },
    [GOC_USE_STACKS] = { "stacks", "stacks", "of goroutines and of Go's threads" },
    [GOC_USE_METADATA] = { "runtime_metadata", "runtime metadata", "spans, caches, bitmaps and profiles" },
    [GOC_USE_ARENA_INDEX] = { "arena_index", "arena index", "a table of the runtime, almost all untouched" },
    [GOC_USE_GLOBALS] = { "globals", "globals", "Go's data and bss" },
    [GOC_USE_NOT_GO] = { "not_go", "not Go's", "C's heap and stacks, libraries, and the program's own mappings" },
};

static const char *const state_keys[GOC_SPAN_STATE_COUNT] = { "free", "in_use", "manual" };
static const char *const list_keys[GOC_CENTRAL_LIST_COUNT] = { "partial_swept", "partial_unswept", "full_swept",
                                                               "full_unswept" };

static const struct goc_memory *memory_of(const struct goc_report *report)
{
    return report->target->rt != NULL ? goc_memory(report->target->rt) : NULL;
}

/* NULL where the heap is not walked: in a digest, and in a core that leaves it out. */
static const struct goc_census *census_for(const struct goc_report *report)
{
    bool walks = !report->digest && !report->target->process->shrunk;
    return walks ? goc_census(report->target) : NULL;
}

static struct goc_account account_of(const struct goc_report *report, const struct goc_memstats *stats)
{
    const struct goc_census *census = census_for(report);
    return goc_account_for(report->target->rt, stats, census != NULL ? &census->live.bytes : NULL);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error)
{
    struct goc_target *target = report->target;
    if (target->rt == NULL)
        return CF_OK;
    if (memory_of(report) == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory while reading the spans");
    if (!report->digest && target->process->shrunk)
        cf_damage_remark(&target->damage, "this core was shrunk, so live objects cannot be told from garbage");
    census_for(report);
    return CF_OK;
}

static bool has_central_spans(const struct goc_mcentral *central)
{
    uint64_t spans = 0;
    for (size_t list = 0; list < GOC_CENTRAL_LIST_COUNT; list++)
        spans |= central->spans[list];
    return spans != 0;
}

/* 0 for large objects. */
static uint64_t class_size(unsigned span_class)
{
    return goc_size_class(span_class) < GOC_SIZE_CLASSES ? goc_class_sizes[goc_size_class(span_class)] : 0;
}

static uint64_t free_bytes(const struct goc_span_tally *tally)
{
    return tally->bytes - tally->object_bytes - tally->tail_bytes;
}

static void describe_ring(struct goc_sink *out, const char *key, const uint64_t *ring)
{
    goc_begin_list(out, key);
    for (size_t i = 0; i < GOC_PAUSE_HISTORY; i++)
        goc_put_count(out, NULL, ring[i]);
    goc_end_list(out);
}

static void describe_memstats(struct goc_sink *out, const struct goc_memstats *stats)
{
    goc_begin_record(out, "memstats");
    for (enum goc_memstat stat = 0; stat < GOC_STAT_COUNT; stat++)
        goc_put_count(out, goc_memstat_name(stat), stats->value[stat]);
    goc_put_real(out, "GCCPUFraction", stats->gc_cpu_fraction);
    goc_put_bool(out, "EnableGC", true); /* constants in the runtime too */
    goc_put_bool(out, "DebugGC", false);
    describe_ring(out, "PauseNs", stats->pause_ns);
    describe_ring(out, "PauseEnd", stats->pause_end);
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
        goc_put_count_if(out, uses[use].key, account->known[use], account->bytes[use]);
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
    goc_put_count_if(out, "unswept_spans", memory->has_spans, memory->unswept_spans);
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
    goc_put_count_if(out, "object_size", class_size(span_class) != 0, class_size(span_class));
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
        goc_put_count(out, "free_bytes", free_bytes(tally));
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

static void describe(const struct goc_report *report, struct goc_sink *out)
{
    const struct goc_memory *memory = memory_of(report);
    if (memory == NULL) {
        goc_put_null(out, "memory");
        return;
    }
    goc_begin_record(out, "memory");
    if (memory->stats != NULL)
        describe_memstats(out, memory->stats);
    else
        goc_put_null(out, "memstats");
    if (memory->stats != NULL && !report->digest) {
        struct goc_account account = account_of(report, memory->stats);
        describe_account(out, &account);
    }
    describe_mheap(out, memory);
    describe_classes(out, memory);
    describe_mcentrals(out, memory);
    goc_begin_list(out, "mcaches");
    CF_EACH (cache, &memory->mcaches->all)
        describe_mcache(out, cache);
    goc_end_list(out);
    goc_end_record(out);
}

static void present_summary(struct goc_doc *doc, const struct goc_memstats *stats)
{
    const uint64_t *value = stats->value;
    goc_say(doc, GOC_PLAIN, "heap    ");
    goc_say(doc, GOC_STRONG, "%s", goc_human_size(value[GOC_STAT_HEAP_ALLOC]).text);
    goc_line(doc, GOC_PLAIN, " in %s objects; %s in spans, %s idle, of which %s released",
             goc_human_count(value[GOC_STAT_HEAP_OBJECTS]).text, goc_human_size(value[GOC_STAT_HEAP_INUSE]).text,
             goc_human_size(value[GOC_STAT_HEAP_IDLE]).text, goc_human_size(value[GOC_STAT_HEAP_RELEASED]).text);
    goc_line(doc, GOC_PLAIN, "system  %s mapped by the runtime, with %s of stacks",
             goc_human_size(value[GOC_STAT_SYS]).text, goc_human_size(value[GOC_STAT_STACK_SYS]).text);
    uint64_t cycles = value[GOC_STAT_NUM_GC];
    if (cycles == 0)
        goc_say(doc, GOC_PLAIN, "GC      none yet");
    else
        goc_say(doc, GOC_PLAIN, "GC      %s cycle%s (%s forced), last at %s; paused %s, %.2f%% of CPU",
                goc_human_count(cycles).text, goc_plural(cycles), goc_human_count(value[GOC_STAT_NUM_FORCED_GC]).text,
                goc_human_time((int64_t)(value[GOC_STAT_LAST_GC] / NANOSECONDS)).text,
                goc_human_duration((int64_t)value[GOC_STAT_PAUSE_TOTAL_NS]).text, 100 * stats->gc_cpu_fraction);
    if (value[GOC_STAT_NEXT_GC] > INT64_MAX / 2)
        goc_line(doc, GOC_PLAIN, "; turned off");
    else
        goc_line(doc, GOC_PLAIN, "; next at %s", goc_human_size(value[GOC_STAT_NEXT_GC]).text);
}

static void present_account(struct goc_doc *doc, const struct goc_account *account)
{
    goc_begin_section(doc, "The whole process");
    goc_begin_table(doc, "Use|>Mapped|");
    for (size_t use = 0; use < GOC_USE_COUNT; use++) {
        if (!account->known[use])
            continue;
        goc_cell(doc, GOC_PLAIN, "%s", uses[use].title);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_size(account->bytes[use]).text);
        goc_cell(doc, GOC_DIM, "%s", uses[use].meaning);
    }
    goc_cell(doc, GOC_STRONG, "total");
    goc_cell(doc, GOC_STRONG, "%s", goc_human_size(account->total).text);
    goc_cell(doc, GOC_DIM, "writable address space, whether or not it was resident");
    goc_end_table(doc);
    goc_end_section(doc);
}

static void present_memstats(struct goc_doc *doc, const struct goc_memstats *stats)
{
    goc_begin_section(doc, "MemStats");
    goc_begin_table(doc, "|>||>");
    for (size_t i = 0; i < GOC_STAT_COUNT; i++) {
        enum goc_memstat stat = i / 2 + i % 2 * (GOC_STAT_COUNT / 2); /* down two columns */
        goc_cell(doc, GOC_PLAIN, "%s", goc_memstat_name(stat));
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_count(stats->value[stat]).text);
    }
    goc_end_table(doc);
    uint64_t cycles = stats->value[GOC_STAT_NUM_GC];
    for (uint64_t i = 0; i < CF_MIN(cycles, RECENT_PAUSES); i++)
        goc_say(doc, GOC_PLAIN, "%s%s", i == 0 ? "Latest pauses, newest first: " : ", ",
                goc_human_duration((int64_t)stats->pause_ns[(cycles - 1 - i) % GOC_PAUSE_HISTORY]).text);
    if (cycles > 0)
        goc_end_line(doc);
    goc_end_section(doc);
}

static struct goc_human class_title(unsigned span_class)
{
    struct goc_human title;
    const char *suffix = goc_class_has_pointers(span_class) ? "" : " noscan";
    if (class_size(span_class) == 0)
        snprintf(title.text, sizeof title.text, "large%s", suffix);
    else
        snprintf(title.text, sizeof title.text, "%" PRIu64 " B%s", class_size(span_class), suffix);
    return title;
}

static void present_states(struct goc_doc *doc, const struct goc_memory *memory)
{
    const struct goc_span_tally *used = &memory->by_state[GOC_SPAN_IN_USE];
    const struct goc_span_tally *manual = &memory->by_state[GOC_SPAN_MANUAL];
    goc_line(doc, GOC_PLAIN, "spans   %s in use (%.0f%% full), %s for stacks and the collector; %s large object%s (%s)",
             goc_human_count(used->spans).text, 100.0 * (double)used->object_bytes / (double)CF_MAX(used->bytes, 1),
             goc_human_count(manual->spans).text, goc_human_count(memory->large.objects).text,
             goc_plural(memory->large.objects), goc_human_size(memory->large.bytes).text);
}

static void present_occupancy(struct goc_doc *doc, const struct goc_memory *memory)
{
    struct goc_human titles[GOC_SPAN_CLASSES];
    struct goc_bar bars[GOC_SPAN_CLASSES];
    size_t count = 0;
    for (unsigned i = 0; i < GOC_SPAN_CLASSES; i++) {
        if (memory->by_class[i].spans == 0)
            continue;
        titles[i] = class_title(i);
        bars[count++] = (struct goc_bar){ titles[i].text, memory->by_class[i].object_bytes, memory->by_class[i].bytes };
    }
    goc_bar_chart(doc, "Span occupancy by size class", bars, count);
}

static void present_classes(struct goc_doc *doc, const struct goc_memory *memory)
{
    goc_begin_section(doc, "Spans and mcentral lists");
    if (memory->has_mheap)
        goc_line(doc, GOC_PLAIN, "mheap: sweep generation %" PRIu64 ", %s pages in use in %s arena%s, %s spans unswept",
                 memory->sweep_generation, goc_human_count(memory->pages_in_use).text,
                 goc_human_count(memory->arenas).text, goc_plural(memory->arenas),
                 goc_human_count(memory->unswept_spans).text);
    goc_line(doc, GOC_DIM, "Partial and Full count the spans on each mcentral list, as swept+unswept.");
    goc_begin_table(doc, "Class|>Spans|>Size|>Objects|>Used|>Free|>Waste|>Partial|>Full");
    for (unsigned i = 0; i < GOC_SPAN_CLASSES; i++) {
        const struct goc_span_tally *tally = &memory->by_class[i];
        const uint64_t *lists = memory->mcentrals[i].spans;
        if (tally->spans == 0)
            continue;
        goc_cell(doc, GOC_PLAIN, "%s", class_title(i).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_count(tally->spans).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_size(tally->bytes).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_count(tally->objects).text);
        goc_cell(doc, GOC_PLAIN, "%.0f%%", 100.0 * (double)tally->objects / (double)tally->slots);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_size(free_bytes(tally)).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_size(tally->tail_bytes).text);
        goc_cell(doc, GOC_PLAIN, "%" PRIu64 "+%" PRIu64, lists[GOC_PARTIAL_SWEPT], lists[GOC_PARTIAL_UNSWEPT]);
        goc_cell(doc, GOC_PLAIN, "%" PRIu64 "+%" PRIu64, lists[GOC_FULL_SWEPT], lists[GOC_FULL_UNSWEPT]);
    }
    goc_end_table(doc);
    goc_end_section(doc);
}

static void present_mcache(struct goc_doc *doc, const struct goc_mcache *cache)
{
    enum {
        PER_LINE = 4
    };
    goc_begin_group(doc);
    goc_say(doc, GOC_STRONG, "P%zu", cache->p);
    goc_say(doc, GOC_PLAIN, "  %zu span%s; ", cache->spans.len, goc_plural(cache->spans.len));
    if (cache->tiny != 0)
        goc_say(doc, GOC_PLAIN, "tiny block 0x%" PRIx64 " filled to %" PRIu64, cache->tiny, cache->tiny_offset);
    else
        goc_say(doc, GOC_PLAIN, "no tiny block");
    goc_line(doc, GOC_PLAIN, ", %s tiny allocations pending", goc_human_count(cache->tiny_allocs).text);
    for (size_t i = 0; i < cache->spans.len; i++) {
        const struct goc_span *span = &cache->spans.items[i];
        goc_say(doc, GOC_PLAIN, "%14s %4" PRIu32 "/%-4" PRIu32, class_title(span->span_class).text, span->allocated,
                span->slots);
        if (i % PER_LINE == PER_LINE - 1 || i + 1 == cache->spans.len)
            goc_end_line(doc);
    }
    goc_end_group(doc);
}

static void present_details(const struct goc_report *report, const struct goc_memory *memory, struct goc_doc *doc)
{
    if (memory->stats != NULL) {
        struct goc_account account = account_of(report, memory->stats);
        present_account(doc, &account);
        present_memstats(doc, memory->stats);
    }
    if (memory->has_spans)
        present_classes(doc, memory);
    goc_begin_section(doc, "mcaches");
    CF_EACH (cache, &memory->mcaches->all)
        present_mcache(doc, cache);
    goc_end_section(doc);
}

static void present(const struct goc_report *report, struct goc_doc *doc)
{
    const struct goc_memory *memory = memory_of(report);
    if (memory == NULL)
        return;
    goc_begin_section(doc, "Memory");
    if (memory->stats != NULL)
        present_summary(doc, memory->stats);
    else
        goc_line(doc, GOC_DIM, "The runtime's statistics could not be read.");
    if (memory->has_spans) {
        present_states(doc, memory);
        present_occupancy(doc, memory);
    }
    if (report->digest) {
        goc_say(doc, GOC_DIM, "All of it: ");
        goc_say(doc, GOC_COMMAND, "gocore memory");
        goc_say(doc, GOC_DIM, ". Who holds it: ");
        goc_line(doc, GOC_COMMAND, "gocore heap");
    }
    goc_end_section(doc);
    if (!report->digest)
        present_details(report, memory, doc);
}

const struct goc_section goc_memory_section = { .prepare = prepare, .describe = describe, .present = present };

/* The `memory` section, for people. */
#include "analyzer/report/memory/view.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    NANOSECONDS = 1000000000,
    RECENT_PAUSES = 5,
};

static const struct {
    const char *title;
    const char *meaning;
} uses[GOC_USE_COUNT] = {
    [GOC_USE_LIVE] = { "live", "objects that can be reached" },
    [GOC_USE_GARBAGE] = { "garbage", "objects that the collector has not freed yet" },
    [GOC_USE_OBJECTS] = { "objects", "live or garbage" },
    [GOC_USE_FREE_IN_SPANS] = { "free in spans", "kept for objects of the same size" },
    [GOC_USE_IDLE] = { "idle", "free pages, not yet given back to the system" },
    [GOC_USE_RELEASED] = { "released", "free pages given back, or never used" },
    [GOC_USE_STACKS] = { "stacks", "of goroutines and of Go's threads" },
    [GOC_USE_METADATA] = { "runtime metadata", "spans, caches, bitmaps and profiles" },
    [GOC_USE_ARENA_INDEX] = { "arena index", "a table of the runtime, almost all untouched" },
    [GOC_USE_GLOBALS] = { "globals", "Go's data and bss" },
    [GOC_USE_NOT_GO] = { "not Go's", "C's heap and stacks, libraries, and the program's own mappings" },
};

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
    if (goc_class_object_size(span_class) == 0)
        snprintf(title.text, sizeof title.text, "large%s", suffix);
    else
        snprintf(title.text, sizeof title.text, "%" PRIu64 " B%s", goc_class_object_size(span_class), suffix);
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

static void list_cell(struct goc_doc *doc, const struct goc_memory *memory, uint64_t swept, uint64_t unswept)
{
    if (memory->has_mheap)
        goc_cell(doc, GOC_PLAIN, "%" PRIu64 "+%" PRIu64, swept, unswept);
    else
        goc_cell(doc, GOC_DIM, "?");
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
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_size(goc_free_bytes(tally)).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_size(tally->tail_bytes).text);
        list_cell(doc, memory, lists[GOC_PARTIAL_SWEPT], lists[GOC_PARTIAL_UNSWEPT]);
        list_cell(doc, memory, lists[GOC_FULL_SWEPT], lists[GOC_FULL_UNSWEPT]);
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

static void present_details(const struct goc_memory_view *view, struct goc_doc *doc)
{
    const struct goc_memory *memory = view->memory;
    if (view->has_account) {
        present_account(doc, &view->account);
        present_memstats(doc, memory->stats);
    }
    if (memory->has_spans)
        present_classes(doc, memory);
    goc_begin_section(doc, "mcaches");
    CF_EACH (cache, &memory->mcaches->all)
        present_mcache(doc, cache);
    goc_end_section(doc);
}

void goc_present_memory(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct goc_memory_view *view = prepared;
    if (view == NULL)
        return;
    const struct goc_memory *memory = view->memory;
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
        present_details(view, doc);
}

/* One screen about a running process. */
#include "analyzer/analysis/goroutines/counts.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/identity.h"
#include "analyzer/report/sched/view.h"
#include "analyzer/runtime/heap/memstats.h"

#include <inttypes.h>

enum {
    DEFAULT_ROWS = 20,
    NANOSECONDS = 1000000000
};

struct top_view {
    const struct cf_process *process;
    const char *go_version;           /* NULL if unknown */
    const struct goc_sched *sched;    /* NULL without a Go runtime, and then the rest is empty */
    const struct goc_memstats *stats; /* NULL if unknown */
    enum goc_grouping grouping;
    struct goc_counts groups;
};

/* `objects` takes any expression for --group-by, so the option's parser cannot check it. */
static enum cf_status find_grouping(const char *place, struct cf_error *error, enum goc_grouping *out)
{
    static const char *const places[] = {
        [GOC_BY_USER] = "user", [GOC_BY_CURRENT] = "current", [GOC_BY_START] = "start", [GOC_BY_GO] = "go"
    };
    for (*out = GOC_BY_USER; *out < CF_COUNT(places); ++*out)
        if (place == NULL || strcmp(place, places[*out]) == 0)
            return CF_OK;
    return cf_fail(error, CF_USAGE, "--group-by does not know '%s'; choose from user, current, start, go", place);
}

static enum cf_status fill_view(struct goc_report *report, struct top_view *view)
{
    struct goc_target *target = report->target;
    view->process = target->process;
    view->go_version = target->binary != NULL ? target->binary->build.go_version : NULL;
    if (target->rt == NULL)
        return CF_OK;
    view->stats = goc_memstats(target->rt);
    view->sched = goc_sched(target->rt);
    CF_TRY(goc_query_status(target->query));
    CF_TRY(view->sched != NULL ? goc_need(report, GOC_PART_GOROUTINES) : CF_NO_MEMORY);
    return goc_count_goroutines(report->query->arena, report->snapshot.goroutines, view->grouping, &view->groups);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    struct top_view *view = CF_NEW(report->target->query->arena, struct top_view, 1);
    CF_TRY(view != NULL ? find_grouping(report->options->group_by, error, &view->grouping) : CF_OK);
    enum cf_status status = view != NULL ? fill_view(report, view) : CF_NO_MEMORY;
    *prepared = view;
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot read the process: %s", cf_status_text(status));
}

static void present_headline(const struct top_view *view, struct goc_doc *doc)
{
    const struct cf_process *process = view->process;
    goc_say(doc, GOC_STRONG, "%s", process->executable_path != NULL ? process->executable_path : "unknown");
    goc_end_line(doc);
    goc_say(doc, GOC_PLAIN, "pid %" PRId64, process->pid);
    if (view->go_version != NULL)
        goc_say(doc, GOC_PLAIN, ", %s", view->go_version);
    if (process->uptime > 0)
        goc_say(doc, GOC_PLAIN, ", uptime %s",
                goc_human_duration(process->uptime - process->uptime % NANOSECONDS).text);
    goc_say(doc, GOC_PLAIN, ", ");
    goc_say_memory_use(doc, &process->memory);
    if (process->pause > 0)
        goc_say(doc, GOC_DIM, ", paused for %s", goc_human_duration(process->pause).text);
    if (process->possibly_inconsistent)
        goc_say(doc, GOC_DIM, ", not paused: possibly inconsistent");
    goc_end_line(doc);
}

static void present_threads(const struct cf_process *process, struct goc_doc *doc)
{
    static const struct {
        const char *name;
        const char *letters;
    } states[] = { { "running", "R" }, { "sleeping", "SDI" }, { "stopped", "Tt" }, { "zombie", "ZX" } };
    goc_say(doc, GOC_PLAIN, "Threads: %zu total", process->threads.len);
    for (size_t i = 0; i < CF_COUNT(states); i++) {
        size_t count = 0;
        CF_EACH (thread, &process->threads)
            count += thread->state != 0 && strchr(states[i].letters, thread->state) != NULL;
        goc_say(doc, GOC_PLAIN, ", %zu %s", count, states[i].name);
    }
    goc_end_line(doc);
}

static void present_memory(const struct top_view *view, struct goc_doc *doc)
{
    const struct goc_memstats *stats = view->stats;
    if (stats == NULL)
        return;
    const uint64_t *value = stats->value;
    goc_line(doc, GOC_PLAIN, "Heap: %s in %s objects; next GC at %s; stacks %s",
             goc_human_size(value[GOC_STAT_HEAP_ALLOC]).text, goc_human_count(value[GOC_STAT_HEAP_OBJECTS]).text,
             goc_human_size(value[GOC_STAT_NEXT_GC]).text, goc_human_size(value[GOC_STAT_STACK_INUSE]).text);
    goc_say(doc, GOC_PLAIN, "GC: %s cycle%s", goc_human_count(value[GOC_STAT_NUM_GC]).text,
            goc_plural(value[GOC_STAT_NUM_GC]));
    int64_t age = view->process->time - (int64_t)(value[GOC_STAT_LAST_GC] / NANOSECONDS);
    if (value[GOC_STAT_NUM_GC] > 0)
        goc_say(doc, GOC_PLAIN, ", the last %s ago; pauses %s in all; %.2f%% of the CPU",
                goc_human_duration(CF_MAX(age, 0) * NANOSECONDS).text,
                goc_human_duration((int64_t)value[GOC_STAT_PAUSE_TOTAL_NS]).text, stats->gc_cpu_fraction * 100);
    goc_end_line(doc);
}

static void present_groups(const struct goc_report *report, enum goc_grouping grouping, const struct goc_counts *groups,
                           struct goc_doc *doc)
{
    static const char *const headings[] = {
        [GOC_BY_USER] = ">Goroutines|State|User location",
        [GOC_BY_CURRENT] = ">Goroutines|State|Current location",
        [GOC_BY_START] = ">Goroutines|State|Start location",
        [GOC_BY_GO] = ">Goroutines|State|Go statement",
    };

    size_t shown = CF_MIN(groups->rows.len, report->options->top > 0 ? (size_t)report->options->top : DEFAULT_ROWS);
    goc_begin_table(doc, headings[grouping]);
    for (size_t i = 0; i < shown; i++) {
        const struct goc_count_row *row = &groups->rows.items[i];
        goc_cell(doc, row->system ? GOC_DIM : GOC_STRONG, "%s", goc_human_count(row->count).text);
        goc_cell(doc, row->system ? GOC_DIM : GOC_PLAIN, "%s", row->state);
        goc_cell(doc, GOC_DIM, "%s", row->call.location == NULL ? "-" : "");
        if (row->call.location != NULL)
            goc_say_call(doc, &row->call);
    }
    goc_end_table(doc);
    if (shown < groups->rows.len)
        goc_line(doc, GOC_DIM, "and %zu more", groups->rows.len - shown);
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct top_view *view = prepared;
    present_headline(view, doc);
    present_threads(view->process, doc);
    if (view->sched == NULL)
        return;
    goc_present_sched_summary(report, doc, view->sched);
    present_memory(view, doc);
    goc_end_line(doc);
    goc_present_ps(doc, view->sched, false);
    goc_end_line(doc);
    present_groups(report, view->grouping, &view->groups, doc);
}

const struct goc_section goc_top_section = { .prepare = prepare, .present = present };

#include "analyzer/api/rehearsal.h"

#include "analyzer/export/export.h"
#include "analyzer/runtime/sched/goroutine.h"
#include "analyzer/shrink/debugger_pages.h"
#include "analyzer/target/live.h"

enum {
    FEW_GOROUTINES = 10000
};

static bool is(const char *word, const char *expected)
{
    return word != NULL && strcmp(word, expected) == 0;
}

static bool wants_json(const gocore_options *options)
{
    return options->format == GOC_FORMAT_JSON || options->format == GOC_FORMAT_JSONL;
}

static ssize_t discard(void *cookie, const char *bytes, size_t size)
{
    (void)cookie;
    (void)bytes;
    return (ssize_t)size;
}

static FILE *open_nowhere(void)
{
    return fopencookie(NULL, "w", (cookie_io_functions_t){ .write = discard });
}

static void rehearse_report(const char *name, const gocore_options *options, struct goc_target *target, bool thorough)
{
    struct goc_format format = { .writer = wants_json(options) ? NULL : &goc_text_writer, .one_line = true };
    struct goc_report report = { .name = name,
                                 .target = target,
                                 .options = &options->report,
                                 .digest = is(name, "analyze"),
                                 .json = wants_json(options) };
    struct cf_error unused;
    FILE *nowhere = goc_report_prepare(&report, options->fail_on, &unused) == CF_OK && thorough ? open_nowhere() : NULL;
    if (nowhere == NULL)
        return;
    enum cf_status status = goc_report_write(&report, &format, nowhere, &unused);
    (void)status;
    fclose(nowhere);
}

static void rehearse_export(const gocore_options *options, struct goc_target *target)
{
    const struct goc_export_kind *kind =
        options->export_kind != NULL ? goc_export_kind_named(options->export_kind) : NULL;
    FILE *nowhere = kind != NULL ? open_nowhere() : NULL;
    if (nowhere == NULL)
        return;
    struct cf_error unused;
    enum cf_status status =
        goc_export(target, kind, &(struct goc_export_options){ .all = options->report.all }, nowhere, &unused);
    (void)status;
    fclose(nowhere);
}

/* What any of the usual reports would read, whatever options this run was given. */
static void rehearse_shrink(struct goc_target *target, bool thorough)
{
    gocore_options options = *goc_options_or_defaults(NULL);
    rehearse_report("analyze", &options, target, thorough);
    options.format = GOC_FORMAT_JSON;
    rehearse_report("analyze", &options, target, thorough);
    rehearse_report("waits", &options, target, thorough);
    goc_read_for_debuggers(target);
}

void goc_rehearse(const char *command, const gocore_options *options, struct goc_target *target, bool thorough)
{
    if (is(command, "export"))
        rehearse_export(options, target);
    else if (is(command, "shrink"))
        rehearse_shrink(target, thorough);
    else if (!is(command, "print") || options->report.expression != NULL)
        rehearse_report(command, options, target, thorough);
}

static void rehearse_purpose(const void *context, struct goc_target *target, bool thorough)
{
    const gocore_options *options = context;
    /* Formatting reads memory too, so it is rehearsed in the pause, except for the JSON of very many goroutines. */
    bool is_long = wants_json(options) && target->rt != NULL && goc_goroutines(target->rt)->gs.len > FEW_GOROUTINES;
    thorough |= !is_long || options->report.locals;
    goc_rehearse(options->purpose != NULL ? options->purpose : "analyze", options, target, thorough);
}

static bool walks_heap(const gocore_options *options)
{
    return is(options->purpose, "heap") || is(options->purpose, "memory") || is(options->export_kind, "pprof-heap") ||
           options->report.heap || options->report.leaks || (options->fail_on & GOC_FOUND_LEAK) != 0;
}

enum cf_status goc_open_live_for(const gocore_options *options, const struct goc_target_options *where,
                                 struct goc_target *previous, struct cf_error *error, struct goc_target **out)
{
    bool dumps = is(options->purpose, "dump");
    struct goc_live_plan plan = { dumps || walks_heap(options), dumps, rehearse_purpose, options, previous };
    return goc_target_open_live(where, &plan, error, out);
}

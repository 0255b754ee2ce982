#include "analyzer/report/compose/compose.h"

#include "analyzer/analysis/crash/out_of_memory.h"
#include "analyzer/report/common/identity.h"
#include "analyzer/report/findings/table.h"
#include "corefile/base/unicode.h"

enum {
    WARNINGS_ON_FIRST_SCREEN = 3
};

/* In the order of goc_section_bit. */
static const struct {
    const struct goc_section *section;
    unsigned needs; /* goc_capability bits; without them the section is left out */
} sections[GOC_SECTION_COUNT] = {
    { &goc_findings_section },
    { &goc_crash_section },
    { &goc_goroutines_section },
    { &goc_waits_section, GOC_HAS_MEMORY },
    { &goc_requests_section, GOC_HAS_MEMORY },
    { &goc_sched_section, GOC_HAS_MEMORY },
    { &goc_threads_section, GOC_HAS_THREADS },
    { &goc_memory_section, GOC_HAS_MEMORY },
    { &goc_heap_section, GOC_HAS_MEMORY },
    { &goc_signals_section, GOC_HAS_THREADS },
    { &goc_trace_section, GOC_HAS_MEMORY },
    { &goc_value_section, GOC_HAS_MEMORY },
    { &goc_abi_section },
    { &goc_top_section, GOC_HAS_MEMORY },
    { &goc_objects_section, GOC_HAS_MEMORY },
    { &goc_address_section, GOC_HAS_MEMORY },
    { &goc_text_waits_section, GOC_HAS_TEXT },
};

static bool has_section(const struct goc_report *report, size_t index)
{
    return (report->sections >> index & 1) != 0;
}

static enum cf_status prepare_section(struct goc_report *report, size_t index, struct cf_error *error)
{
    const struct goc_section *section = sections[index].section;
    bool needed = (report->prepared >> index & 1) != 0 && section->prepare != NULL;
    return needed ? section->prepare(report, error, &report->views[index]) : CF_OK;
}

static bool adds_heap(const struct goc_report *report)
{
    if (report->options->heap)
        return true;
    struct goc_target *target = report->target;
    if (!report->blames_heap || target == NULL || target->rt == NULL || target->process->shrunk)
        return false;
    const struct goc_verdict *verdict = goc_verdict(target);
    return verdict != NULL && (goc_ran_out_of_memory(verdict) || verdict->ending.for_memory);
}

enum cf_status goc_report_prepare(struct goc_report *report, unsigned fail_on, struct cf_error *error)
{
    if (report->digest && adds_heap(report))
        report->sections |= GOC_SECTION_HEAP;
    if (report->target != NULL)
        report->query = report->target->query;
    enum cf_status status =
        goc_need(report, GOC_PART_IDENTITY | (report->options->environment ? GOC_PART_ENVIRONMENT : 0));
    if (status != CF_OK)
        return cf_fail(error, status, "cannot identify the program: %s", cf_status_text(status));
    report->prepared = report->sections;
    if (report->query != NULL && fail_on != 0)
        report->prepared |= GOC_SECTION_FINDINGS | goc_sections_to_check(fail_on);
    report->fail_on = fail_on;
    report->prepared |= (report->prepared & GOC_SECTION_WAITS) != 0 ? GOC_SECTION_TEXT_WAITS : 0;
    report->sections |= (report->sections & GOC_SECTION_WAITS) != 0 ? GOC_SECTION_TEXT_WAITS : 0;
    for (size_t i = 0; i < GOC_SECTION_COUNT; i++)
        if (!goc_has(&report->snapshot, sections[i].needs))
            report->prepared &= ~(1U << i);
    report->sections &= report->prepared;
    for (size_t i = 1; i < GOC_SECTION_COUNT; i++)
        CF_TRY(prepare_section(report, i, error));
    return prepare_section(report, 0, error); /* the findings, which draw on all the others */
}

enum cf_status goc_begin_report(FILE *stream, struct goc_sink_options options, struct goc_sink **out)
{
    CF_TRY(goc_sink_open(stream, options, out));
    goc_begin_record(*out, NULL);
    goc_put_count(*out, "schema", GOC_SCHEMA);
    goc_put_bool(*out, "redacted", options.redact);
    return CF_OK;
}

enum cf_status goc_end_report(struct goc_sink *out, const struct cf_damage *damage)
{
    char buffer[sizeof(struct cf_error)];
    goc_put_bool(out, "partial", damage->partial);
    goc_begin_list(out, "warnings");
    CF_EACH (warning, &damage->warnings)
        goc_put_name(out, NULL, cf_warning_text(warning, buffer, sizeof buffer));
    goc_end_list(out);
    goc_end_record(out);
    return goc_sink_close(out);
}

static const struct cf_damage *damage_of(const struct goc_report *report)
{
    static const struct cf_damage none;
    return report->query != NULL ? report->query->damage : &none;
}

static enum cf_status write_data(const struct goc_report *report, const struct goc_format *format, FILE *stream)
{
    struct goc_sink *out;
    CF_TRY(goc_begin_report(
        stream, (struct goc_sink_options){ report->options->redact, format->one_line, report->digest }, &out));
    if (report->snapshot.identity != NULL)
        goc_describe_identity(out, &report->snapshot, report->options->environment);
    for (size_t i = 0; i < GOC_SECTION_COUNT; i++)
        if (has_section(report, i) && sections[i].section->describe != NULL)
            sections[i].section->describe(report, report->views[i], out);
    return goc_end_report(out, damage_of(report));
}

void goc_present_warnings(struct goc_doc *doc, const struct cf_damage *damage, size_t from, size_t to)
{
    char buffer[sizeof(struct cf_error)];
    for (size_t i = from; i < to; i++) {
        goc_say(doc, damage->partial ? GOC_ALERT : GOC_DIM, damage->partial ? "warning: " : "note: ");
        goc_line(doc, GOC_PLAIN, "%s", cf_warning_text(&damage->warnings.items[i], buffer, sizeof buffer));
    }
}

/* Gives the number of warnings that it showed. */
static size_t present_partial_notice(const struct cf_damage *damage, struct goc_doc *doc)
{
    if (!damage->partial)
        return 0;
    size_t shown = CF_MIN(damage->warnings.len, (size_t)WARNINGS_ON_FIRST_SCREEN);
    goc_say(doc, GOC_ALERT, "PARTIAL REPORT");
    if (shown < damage->warnings.len)
        goc_say(doc, GOC_DIM, " (more warnings at its end)");
    goc_end_line(doc);
    goc_present_warnings(doc, damage, 0, shown);
    goc_end_line(doc);
    return shown;
}

static void present(const struct goc_report *report, struct goc_doc *doc)
{
    const struct cf_damage *damage = damage_of(report);
    size_t shown = present_partial_notice(damage, doc);
    const struct goc_identity *identity = report->snapshot.identity;
    bool shows_identity = identity != NULL && (report->digest || report->options->environment);
    for (size_t i = 0; i < GOC_SECTION_COUNT; i++) {
        if (!has_section(report, i))
            continue;
        if (sections[i].section->present != NULL)
            sections[i].section->present(report, report->views[i], doc);
        if (shows_identity)
            goc_present_identity(doc, &report->snapshot, report->options->environment);
        shows_identity = false;
    }
    goc_end_line(doc);
    /* `analyze` and `top` say it at their start. */
    if (identity != NULL && identity->pause > 0 && !report->digest && (report->sections & GOC_SECTION_TOP) == 0)
        goc_line(doc, GOC_DIM, "The process was paused for %s.", goc_human_duration(identity->pause).text);
    goc_present_warnings(doc, damage, shown, damage->warnings.len);
}

static enum cf_status write_document(const struct goc_report *report, const struct goc_format *format, FILE *stream)
{
    const char *program = report->snapshot.identity != NULL ? report->snapshot.identity->program : report->options->abi;
    char title[256];
    snprintf(title, sizeof title, "gocore %s %s", report->name, program != NULL ? program : "");
    goc_utf8_trim(title, sizeof title);
    struct goc_doc_options options = { .title = title,
                                       .redact = report->options->redact,
                                       .conceal = report->digest,
                                       .color = format->color,
                                       .verdict_first = report->digest };
    struct goc_doc *doc;
    CF_TRY(goc_doc_open(format->writer, stream, &options, &doc));
    present(report, doc);
    return goc_doc_close(doc);
}

static enum cf_status write_plain(const struct goc_report *report, FILE *stream, struct cf_error *error)
{
    for (size_t i = 0; i < GOC_SECTION_COUNT; i++)
        if (has_section(report, i) && sections[i].section->write_plain != NULL)
            return sections[i].section->write_plain(report, report->views[i], stream, error);
    return cf_fail(error, CF_USAGE, "%s has no --raw or --dot form", report->name);
}

static enum cf_status write_report(const struct goc_report *report, const struct goc_format *format, FILE *stream,
                                   struct cf_error *error)
{
    if (report->options->raw || report->options->dot)
        return write_plain(report, stream, error);
    enum cf_status status = (format->writer != NULL ? write_document : write_data)(report, format, stream);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot write the report: %s", cf_status_text(status));
}

static enum cf_status refuse_read(void *was_read, const struct cf_region *region, cf_addr addr, size_t size)
{
    (void)region;
    (void)addr;
    (void)size;
    *(bool *)was_read = true;
    return CF_USAGE;
}

/*
 * A live process runs on once its report is prepared, and `shrink` keeps only what preparing read. A section that read
 * while it was written would be wrong in those two cases alone, so it is made to fail in all.
 */
enum cf_status goc_report_write(const struct goc_report *report, const struct goc_format *format, FILE *stream,
                                struct cf_error *error)
{
    if (report->target == NULL || report->target->text != NULL)
        return write_report(report, format, stream, error);
    struct goc_report detached = *report;
    detached.target = NULL;
    struct cf_mem *mem = report->target->process->mem;
    struct cf_mem_observer observer = mem->observer;
    bool was_read = false;
    mem->observer = (struct cf_mem_observer){ refuse_read, &was_read };
    enum cf_status status = write_report(&detached, format, stream, error);
    mem->observer = observer;
    return was_read ? cf_fail(error, CF_INVALID, "this is a bug in gocore: writing the report read the target")
                    : status;
}

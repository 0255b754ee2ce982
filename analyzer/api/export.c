/* Files for Go's own tools. */
#include "analyzer/export/export.h"
#include "analyzer/api/command.h"
#include "analyzer/api/overwrite.h"
#include "analyzer/export/sentry/event.h"

#include <unistd.h>

struct request {
    struct goc_target *target;
    const struct goc_export_kind *kind;
    struct goc_export_options options;
};

static enum cf_status check_request(const struct request *request, const char *name, struct cf_error *error)
{
    const struct goc_export_kind *kind = request->kind;
    if (kind == NULL)
        return cf_fail(error, CF_USAGE, "export needs --to and a kind, such as traceback or pprof-goroutine");
    if (request->options.text && kind->build_profile == NULL)
        return cf_fail(error, CF_USAGE, "--text is for profiles, which %s is not", name);
    if (request->options.redact && kind->unredactable)
        return cf_fail(error, CF_USAGE, "%s holds the program's log messages, so it does not go with --redact", name);
    return CF_OK;
}

static enum cf_status write_export(const void *subject, const struct goc_format *format, FILE *stream,
                                   struct cf_error *error)
{
    (void)format;
    const struct request *request = subject;
    bool is_profile = request->kind->build_profile != NULL;
    if (request->kind->binary && !request->options.text && isatty(fileno(stream)))
        return cf_fail(error, CF_USAGE, "%s is binary; write it with -o FILE, or read it with %s", request->kind->name,
                       is_profile ? "--text" : "--to trace-text");
    struct goc_export *export = NULL;
    enum cf_status status = goc_export_prepare(request->target, request->kind, &request->options, error, &export);
    status = goc_end_reading(request->target, status, error);
    if (status == CF_OK)
        status = goc_export_write(export, stream);
    goc_export_close(export);
    return status;
}

/* A Sentry event is made of the report of `analyze`, which the other kinds come before. */
static bool is_for_sentry(const gocore_options *options)
{
    return options->export_kind != NULL && strcmp(options->export_kind, "sentry") == 0;
}

static struct goc_report report_for_sentry(struct goc_target *target, const gocore_options *options)
{
    return (
        struct goc_report){ "analyze", GOC_DIGEST_SECTIONS, target, &options->report, .digest = true, .json = true };
}

static enum cf_status write_event(const void *report, const struct goc_format *format, FILE *stream,
                                  struct cf_error *error)
{
    (void)format;
    enum cf_status status = goc_write_sentry_event(report, stream);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot write the event: %s", cf_status_text(status));
}

static enum cf_status export_event(struct goc_target *target, const gocore_options *options, struct cf_error *error)
{
    if (options->export_text)
        return cf_fail(error, CF_USAGE, "--text is for profiles, which sentry is not");
    struct goc_report report = report_for_sentry(target, options);
    CF_TRY(goc_end_reading(target, goc_report_prepare(&report, 0, error), error));
    return goc_write_output(options, NULL, write_event, &report, error);
}

gocore_status gocore_export(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    options = goc_options_or_defaults(options);
    struct request request = {
        .target = target->inner,
        .kind = options->export_kind != NULL ? goc_export_kind_named(options->export_kind) : NULL,
        .options = { .text = options->export_text, .redact = options->report.redact, .all = options->report.all },
    };
    goc_begin_question(target->inner, options);
    struct cf_error cause = { "" };
    enum cf_status status = goc_spare_inputs(options, target->inner, &cause);
    if (status == CF_OK && is_for_sentry(options))
        return goc_conclude(export_event(target->inner, options, &cause), &cause, target->inner, error);
    if (status == CF_OK)
        status = check_request(&request, options->export_kind, &cause);
    if (status == CF_OK)
        status = goc_write_output(options, NULL, write_export, &request, &cause);
    return goc_conclude(status, &cause, target->inner, error);
}

void goc_prefetch_export(const struct goc_command *command, const gocore_options *options, struct goc_target *target)
{
    (void)command;
    if (is_for_sentry(options)) {
        struct goc_report report = report_for_sentry(target, options);
        goc_report_prefetch(&report, 0);
    }
    const struct goc_export_kind *kind =
        options->export_kind != NULL ? goc_export_kind_named(options->export_kind) : NULL;
    struct goc_export_options wanted = { .all = options->report.all };
    struct goc_export *export;
    struct cf_error unused;
    if (kind != NULL && goc_export_prepare(target, kind, &wanted, &unused, &export) == CF_OK)
        goc_export_close(export);
}

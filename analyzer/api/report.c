/* Reports about one target. */
#include "analyzer/api/command.h"
#include "analyzer/api/overwrite.h"
#include "analyzer/report/compose/hang_signature.h"

#include "analyzer/target/open.h"
#include "analyzer/target/text.h"
#include "corefile/base/guard.h"

#include <gocore/values.h>

static enum cf_status check_request(const struct goc_command *command, bool has_target, const gocore_options *options,
                                    struct cf_error *error)
{
    if ((command->flags & GOC_READS_TARGET) != 0 && !has_target)
        return cf_fail(error, CF_USAGE, "%s needs a target", command->shown.name);
    if (command->operand.option != NULL && gocore_options_get(options, command->operand.option) == NULL)
        return cf_fail(error, CF_USAGE, "%s needs %s", command->shown.name, command->operand.noun);
    if (options->format == GOC_FORMAT_TELEMETRY)
        return cf_fail(error, CF_USAGE, "only triage writes --format telemetry");
    if ((options->report.raw || options->report.dot) && options->format != GOC_FORMAT_TEXT)
        return cf_fail(error, CF_USAGE, "--%s does not go with --format", options->report.raw ? "raw" : "dot");
    if (options->report.raw && options->report.redact)
        return cf_fail(error, CF_USAGE, "--raw writes the program's data, so it does not go with --redact");
    return goc_check_directory("--source-dir", options->report.source_dir, error) == CF_OK ? CF_OK : CF_USAGE;
}

/* An older core is most often of the same binary; if not, it may name its own. */
static enum cf_status open_base(const struct goc_target *newer, const gocore_options *options, struct cf_error *error,
                                struct goc_target **out)
{
    struct goc_target_options where = goc_target_options_of(options);
    where.pid = 0;
    where.no_stop = false;
    where.paths[0] = options->base;
    where.paths[1] = newer->binary_path;
    enum cf_status status = goc_target_open(&where, error, out);
    where.paths[1] = NULL;
    if (status == CF_OK || newer->binary_path == NULL)
        return status;
    struct cf_error unused;
    return goc_target_open(&where, &unused, out) == CF_OK ? CF_OK : status;
}

static enum cf_status write_report(const void *report, const struct goc_format *format, FILE *stream,
                                   struct cf_error *error)
{
    return goc_report_write(report, format, stream, error);
}

/* `asked` gets the options that the report points to. */
static struct goc_report new_report(const struct goc_command *command, struct goc_target *target,
                                    const gocore_options *options, struct goc_report_options *asked)
{
    *asked = options->report;
    goc_require_for(options->fail_on, asked);
    return (struct goc_report){
        .name = command->shown.name,
        .sections = command->sections,
        .target = target,
        .options = asked,
        .digest = (command->flags & GOC_DIGEST) != 0,
        .json = options->format == GOC_FORMAT_JSON || options->format == GOC_FORMAT_JSONL,
        .pictures = options->format == GOC_FORMAT_HTML,
        .blames_heap = true,
        .folds = options->format == GOC_FORMAT_HTML || options->format == GOC_FORMAT_MARKDOWN,
    };
}

void goc_prefetch_report(const struct goc_command *command, const gocore_options *options, struct goc_target *target)
{
    struct goc_report_options asked;
    struct goc_report report = new_report(command, target, options, &asked);
    if (check_request(command, true, options, NULL) == CF_OK)
        goc_report_prefetch(&report, options->fail_on);
}

static enum cf_status prepare(gocore_target *target, struct goc_report *report, const gocore_options *options,
                              struct cf_error *error)
{
    struct goc_target *base = report->options->base;
    if (base != NULL) {
        goc_begin_question(base, options);
        goc_share_cancelling(target, base->query);
    }
    cf_guard_for(report->target); /* the base's files count as its own */
    enum cf_status status = goc_report_prepare(report, options->fail_on, error);
    if (status == CF_OK)
        status = goc_sign_report(report, error);
    if (base != NULL) {
        goc_share_cancelling(target, NULL);
        status = goc_end_reading(base, status, error);
    }
    return report->target != NULL ? goc_end_reading(report->target, status, error) : status;
}

gocore_status goc_answer_report(const struct goc_command *command, gocore_target *target, const gocore_options *options,
                                FILE *stream, gocore_error *error)
{
    struct goc_report_options asked;
    struct goc_report report = new_report(command, target != NULL ? target->inner : NULL, options, &asked);
    if (target != NULL)
        goc_begin_question(target->inner, options);
    struct cf_error cause = { "" };
    enum cf_status status = check_request(command, target != NULL, options, &cause);
    if (status == CF_OK && stream == NULL)
        status = goc_spare_inputs(options, report.target, &cause);
    bool takes_text = (command->sections & (GOC_SECTION_GOROUTINES | GOC_SECTION_WAITS)) != 0;
    if (status == CF_OK && target != NULL)
        status = cf_guard_check(target->inner, &cause);
    if (status == CF_OK && target != NULL && (!takes_text || options->report.heap))
        status = goc_require_core(target->inner, takes_text ? "--heap" : command->shown.name, &cause);
    if (status == CF_OK && target != NULL && options->base != NULL)
        status = open_base(target->inner, options, &cause, &asked.base);
    if (status == CF_OK && asked.base != NULL && !takes_text)
        status = goc_require_core(asked.base, "--base", &cause);
    if (status == CF_OK)
        status = prepare(target, &report, options, &cause);
    if (options->findings_only)
        report.sections &= GOC_SECTION_FINDINGS;
    if (status == CF_OK)
        status = goc_write_output(options, stream, write_report, &report, &cause);
    if (asked.base != NULL)
        goc_target_close(asked.base);
    gocore_status result = goc_conclude(status, &cause, report.target, error);
    return gocore_last_code() == GOCORE_E_OK && (report.failures & options->fail_on) != 0 ? GOCORE_FINDING : result;
}

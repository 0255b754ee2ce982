/* Reports about many cores. */
#include "analyzer/api/command.h"
#include "analyzer/api/overwrite.h"

#include "analyzer/triage/summary.h"
#include "analyzer/triage/telemetry.h"
#include "corefile/base/guard.h"
#include "corefile/base/output.h"
#include "corefile/base/parallel.h"

#include <errno.h>

struct request {
    gocore_scheduler *scheduler;
    const gocore_options *options;
    struct goc_upload_config *config;
    struct goc_triage triage;
};

static enum cf_status write_triage(const void *subject, const struct goc_format *format, FILE *stream,
                                   struct cf_error *error)
{
    (void)error;
    const struct request *request = subject;
    if (request->options->format == GOC_FORMAT_TELEMETRY)
        return goc_write_telemetry(&request->triage, request->config, stream);
    return goc_write_triage(&request->triage, &request->options->report, format, stream);
}

static bool run_task(void *context, size_t index, FILE *out, bool *warm)
{
    return goc_triage_examine(&((struct request *)context)->triage, index, out, warm) == CF_OK;
}

static bool take_output(void *context, size_t index, const void *output, size_t size)
{
    return goc_triage_take(&((struct request *)context)->triage, index, (struct cf_bytes){ output, size }) == CF_OK;
}

static void report_progress(void *context, size_t done)
{
    const struct request *request = context;
    const struct cf_progress *progress = &request->options->target.progress;
    if (progress->report != NULL)
        progress->report(progress->context, "reading cores", done, request->triage.inputs.all.len);
}

static enum cf_status read_inputs(struct request *request, struct cf_error *error)
{
    size_t count = request->triage.inputs.all.len;
    size_t jobs = (size_t)goc_target_options_of(request->options).jobs;
    gocore_tasks tasks = { count,       CF_MIN(CF_MIN(jobs, count), (size_t)CF_MAX_JOBS),
                           request,     run_task,
                           take_output, report_progress };
    enum cf_status status = CF_OK;
    if (!request->scheduler(&tasks))
        status = cf_fail(error, CF_IO, "cannot run worker processes: %s", strerror(errno));
    report_progress(request, count);
    return status;
}

static enum cf_status run(struct request *request, const char *const *paths, size_t count, FILE *stream,
                          struct cf_error *error)
{
    const gocore_options *options = request->options;
    if (count == 0)
        return cf_fail(error, CF_USAGE, "triage needs cores, saved reports or directories of them");
    if (options->telemetry_config != NULL && options->format != GOC_FORMAT_TELEMETRY)
        return cf_fail(error, CF_USAGE, "--telemetry-config goes with --format telemetry");
    CF_TRY(goc_spare_inputs(options, NULL, error));
    if (options->telemetry_config != NULL)
        CF_TRY(goc_upload_config_open(options->telemetry_config, error, &request->config));
    struct goc_target_options where = options->target;
    where.jobs = 1; /* the jobs are processes here, each with inputs of its own */
    CF_TRY(goc_triage_begin(&request->triage, paths, count, &where, error));
    CF_EACH (input, &request->triage.inputs.all)
        CF_TRY(cf_output_spares(options->output, input->path, error));
    CF_TRY(read_inputs(request, error));
    CF_TRY(goc_triage_end(&request->triage));
    return goc_write_output(options, stream, write_triage, request, error);
}

gocore_status gocore_triage_with(gocore_scheduler *scheduler, const char *const *paths, size_t count,
                                 const gocore_options *options, FILE *stream, gocore_error *error)
{
    struct request request = { scheduler, goc_options_or_defaults(options) };
    struct cf_error cause = { "" };
    cf_guard_for(NULL); /* a worker that loses its file dies, and that is its failure */
    gocore_status status = goc_conclude(run(&request, paths, count, stream, &cause), &cause, NULL, error);
    if (status == GOCORE_OK && request.triage.damage.partial)
        status = GOCORE_PARTIAL;
    if (status == GOCORE_PARTIAL && error != NULL)
        snprintf(error->text, sizeof error->text, "%s", request.triage.damage.warnings.items[0].text);
    goc_upload_config_close(request.config);
    goc_triage_fini(&request.triage);
    return status;
}

gocore_status goc_run_triage(const gocore_call *call, gocore_error *error)
{
    gocore_error own = { "" };
    gocore_status status = gocore_triage(call->operands, call->operand_count, call->options, call->stream, &own);
    if (status == GOCORE_PARTIAL && call->options->format == GOC_FORMAT_TELEMETRY)
        goc_notice(call, "warning: %s; --format text says why", own.text);
    if (status != GOCORE_OK && error != NULL)
        *error = own;
    return status;
}

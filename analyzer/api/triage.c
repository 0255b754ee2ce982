/* Reports about many cores. */
#include "analyzer/api/handles.h"

#include "analyzer/triage/summary.h"
#include "analyzer/triage/telemetry.h"
#include "corefile/base/output.h"

struct request {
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

static enum cf_status run(struct request *request, const char *const *paths, size_t count, FILE *stream,
                          struct cf_error *error)
{
    const gocore_options *options = request->options;
    if (count == 0)
        return cf_fail(error, CF_USAGE, "triage needs cores, saved reports or directories of them");
    if (options->telemetry_config != NULL && options->format != GOC_FORMAT_TELEMETRY)
        return cf_fail(error, CF_USAGE, "--telemetry-config goes with --format telemetry");
    for (size_t i = 0; i < count; i++)
        CF_TRY(cf_output_spares(options->output, paths[i], error));
    CF_TRY(cf_output_spares(options->output, options->telemetry_config, error));
    if (options->telemetry_config != NULL)
        CF_TRY(goc_upload_config_open(options->telemetry_config, error, &request->config));
    CF_TRY(goc_triage_run(&request->triage, paths, count, &options->target, (size_t)CF_MAX(options->jobs, 0), error));
    return goc_write_output(options, stream, write_triage, request, error);
}

gocore_status gocore_triage(const char *const *paths, size_t count, const gocore_options *options, FILE *stream,
                            gocore_error *error)
{
    struct request request = { goc_options_or_defaults(options) };
    struct cf_error cause = { "" };
    gocore_status status = goc_conclude(run(&request, paths, count, stream, &cause), &cause, NULL, error);
    if (status == GOCORE_OK && request.triage.damage.partial)
        status = GOCORE_PARTIAL;
    if (status == GOCORE_PARTIAL && error != NULL)
        snprintf(error->text, sizeof error->text, "%s", request.triage.damage.warnings.items[0].text);
    goc_upload_config_close(request.config);
    goc_triage_fini(&request.triage);
    return status;
}

/* Cores as output. */
#include "analyzer/api/command.h"
#include "analyzer/api/overwrite.h"

#include "analyzer/shrink/shrink.h"
#include "analyzer/target/text.h"

void goc_prefetch_shrink(const struct goc_command *command, const gocore_options *options, struct goc_target *target)
{
    (void)command;
    (void)options;
    goc_read_for_shrink(target, &goc_options_or_defaults(NULL)->report);
}

gocore_status gocore_shrink(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    options = goc_options_or_defaults(options);
    goc_begin_question(target->inner, options);
    struct cf_error cause = { "" };
    enum cf_status status = goc_require_core(target->inner, "shrink", &cause);
    if (status == CF_OK)
        status = goc_spare_inputs(options, target->inner, &cause);
    if (status == CF_OK)
        status = goc_shrink(target->inner, &goc_options_or_defaults(NULL)->report, options->output, &cause);
    /* Once the file is written, it is too late to cancel. */
    if (status != CF_OK)
        status = goc_end_reading(target->inner, status, &cause);
    return goc_conclude(status, &cause, target->inner, error);
}

gocore_status gocore_dump(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    options = goc_options_or_defaults(options);
    goc_begin_question(target->inner, options);
    struct cf_error cause = { "" };
    enum cf_status status = goc_require_core(target->inner, "dump", &cause);
    if (status == CF_OK)
        status = goc_spare_inputs(options, target->inner, &cause);
    return goc_conclude(status == CF_OK ? goc_dump(target->inner, options->output, &cause) : status, &cause, NULL,
                        error);
}

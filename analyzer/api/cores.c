/* Cores as output. */
#include "analyzer/api/command.h"

#include "analyzer/shrink/shrink.h"

void goc_prefetch_shrink(const struct goc_command *command, const gocore_options *options, struct goc_target *target)
{
    (void)command;
    (void)options;
    goc_read_for_shrink(target, &goc_options_or_defaults(NULL)->report);
}

gocore_status gocore_shrink(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    struct cf_error cause = { "" };
    const char *path = goc_options_or_defaults(options)->output;
    enum cf_status status = goc_shrink(target->inner, &goc_options_or_defaults(NULL)->report, path, &cause);
    return goc_conclude(status, &cause, target->inner, error);
}

gocore_status gocore_dump(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    struct cf_error cause = { "" };
    return goc_conclude(goc_dump(target->inner, goc_options_or_defaults(options)->output, &cause), &cause, NULL, error);
}

/* Writes cores: small ones, and those of running processes. */
#include "analyzer/api/rehearsal.h"
#include "corefile/elf/writer.h"
#include "corefile/live/live.h"

#include <unistd.h>

static enum cf_status write_core(struct goc_target *target, const struct cf_extents *pages, enum cf_core_kind kind,
                                 const gocore_options *options, struct cf_error *error)
{
    struct cf_output *output;
    CF_TRY(cf_output_open(options->output, true, error, &output));
    enum cf_status status = isatty(fileno(output->stream))
                                ? cf_fail(error, CF_USAGE, "a core is binary; write it with -o FILE")
                                : cf_write_core(target->process, pages, kind, &target->progress, output, error);
    if (status == CF_OK)
        return cf_output_commit(output, error);
    cf_output_discard(output);
    return status;
}

static enum cf_status shrink(struct goc_target *target, const gocore_options *options, struct cf_error *error)
{
    if (target->recorder == NULL)
        return cf_fail(error, CF_USAGE, "to shrink a target, open it with the option \"purpose\" set to \"shrink\"");
    /* Without the binary there is no telling which pages matter, and the result would be of no use with it later. */
    if (target->binary_path == NULL)
        return cf_fail(
            error, CF_NOT_FOUND,
            "shrink needs the binary to choose the pages; pass it after the core, or use --sysroot or --binaries");
    struct cf_extents pages;
    goc_rehearse("shrink", options, target, true);
    CF_TRY(cf_recorder_extents(target->recorder, &pages));
    CF_TRY(write_core(target, &pages, CF_CORE_SHRUNK, options, error));
    cf_damage_remark(target->query->damage,
                     "the small core can still hold secrets: it keeps the stacks, the command line, "
                     "and whatever shares a page with what the report reads");
    return CF_OK;
}

gocore_status gocore_shrink(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    struct cf_error cause = { "" };
    return goc_conclude(shrink(target->inner, goc_options_or_defaults(options), &cause), &cause, target->inner, error);
}

gocore_status gocore_dump(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    struct cf_process *process = target->inner->process;
    struct cf_error cause = { "" };
    bool is_whole = process->origin == CF_ORIGIN_LIVE && process->mem->observer.touch == NULL;
    enum cf_status status =
        is_whole ? write_core(target->inner, cf_live_copied_pages(process), CF_CORE_SPARSE,
                              goc_options_or_defaults(options), &cause)
                 : cf_fail(&cause, CF_USAGE,
                           "to dump a process, open it with the options \"pid\", and \"purpose\" set to \"dump\"");
    return goc_conclude(status, &cause, NULL, error);
}

int64_t gocore_pause_ns(gocore_target *target)
{
    return target->inner->process->pause;
}

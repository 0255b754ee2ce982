#include "analyzer/shrink/shrink.h"

#include "analyzer/report/compose/compose.h"
#include "analyzer/shrink/bundle.h"
#include "analyzer/shrink/debugger_pages.h"
#include "corefile/elf/writer.h"
#include "corefile/input/archive.h"
#include "corefile/live/live.h"

#include <unistd.h>

static enum cf_status write_core(struct goc_target *target, const struct cf_extents *pages, enum cf_core_kind kind,
                                 const char *path, struct cf_error *error)
{
    struct cf_output *output;
    CF_TRY(cf_output_open(path, true, error, &output));
    enum cf_status status = isatty(fileno(output->stream))
                                ? cf_fail(error, CF_USAGE, "a core is binary; write it with -o FILE")
                            : kind == CF_CORE_SHRUNK && cf_names_archive(path)
                                ? goc_write_bundle(target, pages, path, output, error)
                                : cf_write_core(target->process, pages, kind, &target->progress, output, error);
    if (status == CF_OK)
        return cf_output_commit(output, error);
    cf_output_discard(output);
    return status;
}

void goc_read_for_shrink(struct goc_target *target, const struct goc_report_options *defaults)
{
    static const struct goc_report reports[] = {
        { "analyze", GOC_DIGEST_SECTIONS, .digest = true },
        { "analyze", GOC_DIGEST_SECTIONS, .digest = true, .json = true },
        { "analyze", GOC_DIGEST_SECTIONS, .digest = true, .folds = true },
        { "waits", GOC_SECTION_WAITS, .json = true },
    };
    for (size_t i = 0; i < CF_COUNT(reports); i++) {
        struct goc_report report = reports[i];
        report.target = target;
        report.options = defaults;
        goc_report_prefetch(&report, 0);
    }
    goc_read_for_debuggers(target);
}

enum cf_status goc_shrink(struct goc_target *target, const struct goc_report_options *defaults, const char *path,
                          struct cf_error *error)
{
    if (target->recorder == NULL)
        return cf_fail(error, CF_USAGE, "to shrink a target, open it with the option \"purpose\" set to \"shrink\"");
    /* Without the binary there is no telling which pages matter, and the result would be of no use with it later. */
    if (target->binary_path == NULL)
        return cf_fail(
            error, CF_NOT_FOUND,
            "shrink needs the binary to choose the pages; pass it after the core, or use --sysroot or --binaries");
    struct cf_extents pages;
    goc_read_for_shrink(target, defaults);
    CF_TRY(goc_query_status(target->query));
    CF_TRY(cf_recorder_extents(target->recorder, &pages));
    CF_TRY(write_core(target, &pages, CF_CORE_SHRUNK, path, error));
    cf_damage_remark(target->query->damage,
                     "the small core can still hold secrets: it keeps the stacks, the command line, "
                     "and whatever shares a page with what the report reads");
    return CF_OK;
}

enum cf_status goc_dump(struct goc_target *target, const char *path, struct cf_error *error)
{
    struct cf_process *process = target->process;
    bool is_whole = process->origin == CF_ORIGIN_LIVE && process->mem->observer.touch == NULL;
    if (!is_whole)
        return cf_fail(error, CF_USAGE,
                       "to dump a process, open it with the options \"pid\", and \"purpose\" set to \"dump\"");
    return write_core(target, cf_live_copied_pages(process), CF_CORE_SPARSE, path, error);
}

#include "analyzer/shrink/shrink.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/analysis/waits/leaks/wakeable.h"
#include "analyzer/analysis/waits/waits.h"
#include "analyzer/report/compose/compose.h"
#include "analyzer/shrink/bundle.h"
#include "analyzer/shrink/debugger_pages.h"
#include "analyzer/snapshot/hang.h"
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

static void read_reports(struct goc_target *target, const struct goc_report_options *defaults)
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
}

/* Which goroutines of a hang can never wake is told by the heap. The small core gets the answer instead. */
static bool keep_proof(struct goc_target *target)
{
    const struct goc_verdict *verdict = goc_verdict(target);
    const struct goc_resource_details *details = goc_wait_details(target);
    struct cf_recorder *recorder = target->recorder;
    if (recorder == NULL || details == NULL || verdict == NULL || !goc_may_have_hung(verdict))
        return false;
    struct cf_mem *mem = target->process->mem;
    struct cf_mem_observer observer = mem->observer;
    struct goc_marking marking = { target, goc_waits(target), details, .only_if_cheap = true };
    struct goc_wakeable wakeable;
    mem->observer = recorder->next;
    target->recorder = NULL;
    enum cf_status status = goc_find_wakeable(&marking, &wakeable);
    target->recorder = recorder;
    mem->observer = observer;
    goc_reach_close(marking.reach);
    if (status != CF_OK || wakeable.proof != GOC_PROOF_DONE)
        return false;
    target->process->proof = goc_encode_wakeable(&target->query->kept, marking.waits, &wakeable);
    return true;
}

void goc_read_for_shrink(struct goc_target *target, const struct goc_report_options *defaults)
{
    /* The proof comes late, since a memo that it was the first to need would have been read without a record. */
    read_reports(target, defaults);
    goc_read_for_debuggers(target);
    if (keep_proof(target))
        read_reports(target, defaults);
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

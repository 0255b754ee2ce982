/*
 * A small process is copied whole, and analyzed after the pause. For a large one the work is tried once while it runs,
 * which parses the binary and shows the pages that matter. The pause then copies those at once, and lasts until the
 * analysis has fetched any that it needs besides.
 */
#include "analyzer/target/live.h"

#include "corefile/base/clock.h"
#include "corefile/live/live.h"

#include <inttypes.h>

enum {
    SMALL_PROCESS = 24 << 20,   /* copying this much takes no longer than any analysis */
    MODEST_PROCESS = 256 << 20, /* a copy of this much is worth its memory if it shortens the pause */
    BYTES_COPIED_PER_NS = 1
};

struct attachment {
    struct goc_target_options options;
    const struct goc_live_plan *plan;
    struct cf_error *error;
    struct goc_target *target;
    int64_t trial_ns;
};

enum cf_status goc_target_open_captured(const struct goc_target_options *options, struct cf_error *error,
                                        struct goc_target **out)
{
    const struct cf_live_files *files = cf_live_files(options->process);
    struct goc_target_options where = *options;
    where.sysroot = options->sysroot != NULL ? options->sysroot : files->root;
    where.paths[0] = NULL;
    where.paths[1] = options->paths[0] != NULL ? options->paths[0] : files->executable;
    CF_TRY(goc_target_open(&where, error, out));
    /* A report should name a path that its reader can use. */
    if (options->paths[0] == NULL && !files->is_named && (*out)->binary_path != NULL)
        (*out)->binary_path = cf_arena_printf((*out)->query->arena, "/proc/%" PRId64 "/exe", options->process->pid);
    return CF_OK;
}

static enum cf_status open_in_pause(void *context)
{
    struct attachment *a = context;
    CF_TRY(goc_target_open_captured(&a->options, a->error, &a->target));
    a->plan->read(a->plan->context, a->target);
    return CF_OK;
}

/* Takes over `process`, also on failure. */
static enum cf_status capture(struct attachment *a, struct cf_process *process, struct cf_capture how,
                              struct goc_target **out)
{
    a->options.process = process;
    a->target = NULL;
    how.context = a;
    enum cf_status status = cf_live_capture(process, &how, a->error);
    if (status == CF_OK && a->target == NULL)
        status = goc_target_open_captured(&a->options, a->error, &a->target);
    if (status != CF_OK && cf_live_has_ended(process))
        status = cf_fail(a->error, CF_NOT_FOUND, "cannot read process %" PRId64 ": it has ended", process->pid);
    if (status == CF_OK)
        *out = a->target;
    else
        cf_process_close(process);
    return status;
}

static enum cf_status try_unpaused(struct attachment *a, struct goc_target **out)
{
    struct cf_process *process;
    CF_TRY(cf_live_open(a->options.pid, a->error, &process));
    CF_TRY(capture(a, process, (struct cf_capture){ 0 }, out));
    int64_t began = cf_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    a->plan->read(a->plan->context, *out);
    a->trial_ns = cf_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began;
    return CF_OK;
}

static void warn_of_late_read(void *context)
{
    struct goc_query *query = context;
    cf_damage_add(
        query->damage,
        (struct cf_warning){ .text = "some memory was read after the pause, so parts of this may be inconsistent",
                             .count = 1 });
}

static enum cf_status capture_as_planned(struct attachment *a, struct cf_process *process, struct goc_target **out)
{
    const struct goc_live_plan *plan = a->plan;
    uint64_t resident = cf_live_resident_size(process);
    struct cf_capture how = { .pause = !a->options.no_stop, .for_core_file = plan->for_core_file };
    how.everything = plan->everything || (how.pause && resident <= SMALL_PROCESS);
    if (how.everything || !how.pause)
        return capture(a, process, how, out);

    struct goc_target *earlier = plan->previous;
    enum cf_status status = earlier == NULL ? try_unpaused(a, &earlier) : CF_OK;
    if (status != CF_OK) {
        cf_process_close(process);
        return status;
    }
    how.likely_pages = cf_live_copied_pages(earlier->process);
    how.everything = cf_extents_size(how.likely_pages) > resident / 4 * 3 ||
                     resident <= (uint64_t)CF_MIN(a->trial_ns * BYTES_COPIED_PER_NS, MODEST_PROCESS);
    how.read = how.everything ? NULL : open_in_pause;
    status = capture(a, process, how, out);
    if (status == CF_OK)
        cf_live_watch_late_reads(process, warn_of_late_read, (*out)->query);
    if (earlier != plan->previous)
        goc_target_close(earlier);
    return status;
}

static enum cf_status attach(struct attachment *a, struct goc_target **out)
{
    struct cf_process *process;
    CF_TRY(cf_live_open(a->options.pid, a->error, &process));
    CF_TRY(capture_as_planned(a, process, out));
    if (a->options.no_stop)
        cf_damage_remark((*out)->query->damage,
                         "--no-stop: the process kept running, so this is possibly inconsistent, and "
                         "running goroutines have no stacks");
    return CF_OK;
}

enum cf_status goc_target_open_live(const struct goc_target_options *options, const struct goc_live_plan *plan,
                                    struct cf_error *error, struct goc_target **out)
{
    struct attachment a = { *options, plan, error };
    if (plan->previous != NULL)
        a.options.cache = plan->previous->own_cache;
    else
        CF_TRY(goc_binary_cache_open(&a.options.cache));
    enum cf_status status = attach(&a, out);
    if (status == CF_OK)
        (*out)->own_cache = a.options.cache;
    if (status == CF_OK && plan->previous != NULL)
        plan->previous->own_cache = NULL;
    if (status != CF_OK && plan->previous == NULL)
        goc_binary_cache_close(a.options.cache);
    return status;
}

/* Opens, refreshes and closes targets. */
#include "analyzer/api/command.h"
#include "analyzer/api/overwrite.h"

#include "analyzer/export/export.h"
#include "analyzer/target/live.h"
#include "analyzer/target/open.h"
#include "corefile/base/guard.h"

const char *gocore_version(void)
{
    return GOCORE_VERSION;
}

/* The command that a target is opened for. The first, analyze, is the default. */
static const struct goc_command *purpose_of(const gocore_options *options)
{
    const gocore_command *named = gocore_command_named(options->purpose);
    return goc_command_of(named != NULL ? named : gocore_command_at(0));
}

/* A question of its own, so that only the pages and the memos are left of it. */
static void prefetch(const void *context, struct goc_target *target)
{
    const struct goc_command *command = purpose_of(context);
    goc_begin_question(target, context);
    (command->prefetch != NULL ? command->prefetch : goc_prefetch_report)(command, context, target);
    goc_query_end(target->query);
}

/* `previous` may be NULL. */
static enum cf_status open_live(const gocore_options *options, const struct goc_target_options *where,
                                struct goc_target *previous, struct cf_error *error, struct goc_target **out)
{
    unsigned flags = purpose_of(options)->flags | options->command_flags;
    const struct goc_export_kind *export =
        options->export_kind != NULL ? goc_export_kind_named(options->export_kind) : NULL;
    struct goc_report_options required = { 0 };
    goc_require_for(options->fail_on, &required);
    struct goc_live_plan plan = {
        .everything = (flags & (GOC_WALKS_HEAP | GOC_COPIES_PROCESS)) != 0 || required.leaks || required.heap ||
                      (export != NULL && export->walks_heap),
        .for_core_file = (flags & GOC_COPIES_PROCESS) != 0,
        .read = prefetch,
        .context = options,
        .previous = previous,
    };
    return goc_target_open_live(where, &plan, error, out);
}

static enum cf_status open_target(const gocore_options *asked, const struct goc_target_options *options,
                                  struct cf_error *error, gocore_target **out)
{
    if (options->pid == 0 && options->paths[0] == NULL)
        return cf_fail(error, CF_USAGE, "name a core file, or a running process with --pid");
    if (options->pid == 0 && options->no_stop)
        return cf_fail(error, CF_USAGE, "--no-stop goes with --pid");
    gocore_target *target = calloc(1, sizeof *target);
    if (target == NULL)
        return CF_NO_MEMORY;
    cf_guard_for(target);
    enum cf_status status = options->pid != 0 ? open_live(asked, options, NULL, error, &target->inner)
                                              : goc_target_open(options, error, &target->inner);
    if (cf_guard_check(target, error) != CF_OK && status != CF_OK)
        status = CF_IO;
    if (status == CF_OK) {
        cf_guard_transfer(target, target->inner);
        status = cf_guard_check(target->inner, error);
        if (status == CF_OK)
            status = goc_spare_inputs(asked, target->inner, error);
        if (status != CF_OK)
            goc_target_close(target->inner);
    }
    cf_guard_for(NULL);
    if (status != CF_OK) {
        free(target);
        return status;
    }
    /* What the accessors warn of is then no part of opening, which every question would repeat. */
    goc_query_begin(target->inner->query, GOC_UNLIMITED);
    *out = target;
    return CF_OK;
}

gocore_status gocore_open(const char *core, const char *binary, const gocore_options *options, gocore_error *error,
                          gocore_target **target)
{
    options = goc_options_or_defaults(options);
    struct goc_target_options where = goc_target_options_of(options);
    where.records_pages = (purpose_of(options)->flags & GOC_RECORDS_PAGES) != 0;
    where.paths[0] = core != NULL ? core : binary;
    where.paths[1] = core != NULL ? binary : NULL;
    struct cf_error cause = { "" };
    return goc_conclude(open_target(options, &where, &cause, target), &cause, NULL, error);
}

static enum cf_status refresh(gocore_target *target, const gocore_options *options, struct cf_error *error)
{
    if (!gocore_is_live(target))
        return cf_fail(error, CF_USAGE, "only a running process can be read anew");
    struct goc_target_options where = goc_target_options_of(options);
    struct goc_target *next;
    where.pid = target->inner->process->pid;
    cf_guard_for(target->inner);
    CF_TRY(open_live(options, &where, target->inner, error, &next));
    cf_guard_transfer(target->inner, next);
    goc_target_close(target->inner);
    cf_arena_fini(&target->arena);
    *target = (gocore_target){ next };
    goc_query_begin(next->query, GOC_UNLIMITED);
    return CF_OK;
}

gocore_status gocore_refresh(gocore_target *target, const gocore_options *options, gocore_error *error)
{
    struct cf_error cause = { "" };
    return goc_conclude(refresh(target, goc_options_or_defaults(options), &cause), &cause, NULL, error);
}

bool gocore_is_live(gocore_target *target)
{
    return target->inner->text == NULL && target->inner->process->origin == CF_ORIGIN_LIVE;
}

int64_t gocore_pause_ns(gocore_target *target)
{
    return target->inner->text == NULL ? target->inner->process->pause : 0;
}

void gocore_close(gocore_target *target)
{
    if (target == NULL)
        return;
    goc_target_close(target->inner);
    cf_guard_for(NULL);
    cf_arena_fini(&target->arena);
    free(target);
}

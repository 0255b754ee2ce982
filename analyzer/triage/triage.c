#include "analyzer/triage/triage.h"

#include "analyzer/target/cache.h"
#include "analyzer/triage/inputs.h"
#include "analyzer/triage/saved.h"
#include "analyzer/triage/workers.h"

#include <sched.h>

enum {
    MAX_JOBS = 256,
    MAX_WARM_UP = 16 /* files that one worker reads alone while it waits for a binary to share */
};

struct batch {
    struct goc_triage_inputs inputs;
    struct goc_target_options options;
};

static enum cf_status examine(void *context, size_t index, FILE *lines, bool *warm)
{
    const struct batch *batch = context;
    enum cf_status status = goc_examine_input(&batch->inputs.all.items[index], &batch->options, lines);
    *warm = batch->options.cache->images.len > 0 || index >= MAX_WARM_UP;
    return status;
}

static size_t count_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
}

static enum cf_status load_output(struct goc_triage *triage, const char *path, struct cf_bytes lines)
{
    static const char died[] = "the worker that read it died: the file shrank, memory ran out, or gocore has a bug";
    if (lines.data == NULL)
        return CF_PUSH(&triage->arena, &triage->records.all, (struct goc_crash_record){ path, died });
    return lines.size > 0 ? goc_load_saved(&triage->arena, path, lines, &triage->records) : CF_OK;
}

static enum cf_status read_inputs(struct goc_triage *triage, struct batch *batch, size_t jobs, struct cf_error *error)
{
    size_t count = batch->inputs.all.len;
    struct goc_work work = { .count = count,
                             .jobs = CF_MIN(CF_MIN(jobs > 0 ? jobs : count_cpus(), count), (size_t)MAX_JOBS),
                             .run = examine,
                             .context = batch,
                             .progress = batch->options.progress,
                             .step = "reading cores" };
    struct cf_arena scratch = { 0 };
    struct cf_bytes *outputs = CF_NEW(&scratch, struct cf_bytes, count + 1);
    batch->options.progress = (struct cf_progress){ 0 };
    enum cf_status status = outputs != NULL ? goc_run_workers(&work, &scratch, error, outputs) : CF_NO_MEMORY;
    for (size_t i = 0; status == CF_OK && i < count; i++)
        status = load_output(triage, batch->inputs.all.items[i].path, outputs[i]);
    cf_arena_fini(&scratch);
    return status;
}

static void warn(struct goc_triage *triage)
{
    size_t truncated = 0;
    CF_EACH (record, &triage->records.all) {
        triage->failures += record->error != NULL;
        truncated += record->truncated;
    }
    if (triage->failures > 0)
        cf_damage_missing(&triage->damage, "%zu input%s could not be used", triage->failures,
                          goc_plural(triage->failures));
    if (truncated > 0)
        cf_damage_remark(&triage->damage, "%zu truncated core%s may be in the wrong bucket", truncated,
                         goc_plural(truncated));
    if (triage->records.all.len == 0)
        cf_damage_remark(&triage->damage, "no cores or saved reports were found");
}

enum cf_status goc_triage_run(struct goc_triage *triage, const char *const *paths, size_t path_count,
                              const struct goc_target_options *options, size_t jobs, struct cf_error *error)
{
    struct batch batch = { .options = *options };
    CF_TRY(goc_check_directory("--sysroot", options->sysroot, error));
    CF_TRY(goc_check_directory("--binaries", options->binaries, error));
    for (size_t i = 0; i < path_count; i++)
        CF_TRY(goc_list_inputs(&triage->arena, paths[i], &batch.inputs));
    CF_TRY(goc_binary_cache_open(&batch.options.cache));
    enum cf_status status = read_inputs(triage, &batch, jobs, error);
    goc_binary_cache_close(batch.options.cache);
    warn(triage);
    return status == CF_OK ? goc_triage_fill_buckets(triage) : status;
}

void goc_triage_fini(struct goc_triage *triage)
{
    cf_damage_fini(&triage->damage);
    cf_arena_fini(&triage->arena);
}

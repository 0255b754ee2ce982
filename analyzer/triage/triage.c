#include "analyzer/triage/triage.h"

#include "analyzer/target/cache.h"
#include "analyzer/target/open.h"
#include "analyzer/triage/saved.h"

enum {
    MAX_WARM_UP = 16 /* files that one worker reads alone while it waits for a binary to share */
};

enum cf_status goc_triage_begin(struct goc_triage *triage, const char *const *paths, size_t path_count,
                                const struct goc_target_options *options, struct cf_error *error)
{
    triage->options = *options;
    triage->options.progress = (struct cf_progress){ 0 };
    CF_TRY(goc_check_directory("--sysroot", options->sysroot, error));
    CF_TRY(goc_check_directory("--binaries", options->binaries, error));
    for (size_t i = 0; i < path_count; i++)
        CF_TRY(goc_list_inputs(&triage->arena, paths[i], &triage->inputs));
    triage->taken = CF_NEW(&triage->arena, struct goc_input_records, triage->inputs.all.len + 1);
    return triage->taken != NULL ? goc_binary_cache_open(&triage->options.cache) : CF_NO_MEMORY;
}

enum cf_status goc_triage_examine(struct goc_triage *triage, size_t index, FILE *lines, bool *warm)
{
    enum cf_status status = goc_examine_input(&triage->inputs.all.items[index], &triage->options, lines);
    *warm = triage->options.cache->files.len > 0 || index >= MAX_WARM_UP;
    return status;
}

static enum cf_status keep_record(void *context, const struct goc_crash_record *record)
{
    struct goc_triage *triage = context;
    struct goc_crash_record kept = *record;
    CF_TRY(goc_intern_record(&triage->arena, &triage->strings, &kept));
    return CF_PUSH(&triage->arena, &triage->records.all, kept);
}

enum cf_status goc_triage_load(struct goc_triage *triage, const char *path, struct cf_bytes reports)
{
    return goc_load_saved(path, &(struct cf_file){ path, reports }, &(struct goc_record_sink){ keep_record, triage });
}

enum cf_status goc_triage_take(struct goc_triage *triage, size_t index, struct cf_bytes lines)
{
    size_t first = triage->records.all.len;
    CF_TRY(lines.size > 0 ? goc_triage_load(triage, triage->inputs.all.items[index].path, lines) : CF_OK);
    triage->taken[index] = (struct goc_input_records){ true, first, triage->records.all.len - first };
    return CF_OK;
}

static enum cf_status order_records(struct goc_triage *triage)
{
    static const char died[] = "the worker that read it died: the file shrank, memory ran out, or gocore has a bug";
    struct goc_crash_records unordered = triage->records;
    triage->records = (struct goc_crash_records){ 0 };
    for (size_t i = 0; i < triage->inputs.all.len; i++) {
        const struct goc_input_records *input = &triage->taken[i];
        if (!input->taken)
            CF_TRY(keep_record(triage, &(struct goc_crash_record){ triage->inputs.all.items[i].path, died }));
        for (size_t j = 0; j < input->count; j++)
            CF_TRY(CF_PUSH(&triage->arena, &triage->records.all, unordered.all.items[input->first + j]));
    }
    return CF_OK;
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

enum cf_status goc_triage_end(struct goc_triage *triage)
{
    CF_TRY(order_records(triage));
    warn(triage);
    return goc_triage_fill_buckets(triage);
}

void goc_triage_fini(struct goc_triage *triage)
{
    if (triage->options.cache != NULL)
        goc_binary_cache_close(triage->options.cache);
    cf_damage_fini(&triage->damage);
    cf_arena_fini(&triage->arena);
}

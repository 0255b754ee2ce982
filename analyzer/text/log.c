#include "analyzer/text/log.h"

#include "analyzer/text/limits.h"

#include <inttypes.h>

void goc_log_close(struct goc_log *log)
{
    if (log == NULL)
        return;
    goc_dump_close(log->dump);
    cf_arena_fini(&log->arena);
    free(log);
}

/* A message without a stack may be any program's words, so it counts for little. */
static int rank_of(const struct goc_dump *dump)
{
    bool is_bare_message = dump->kind == GOC_DUMP_CRASH && dump->goroutines.len == 0 && dump->verdict.stack == NULL;
    return is_bare_message ? 2 * GOC_DUMP_LOGGED_STACK + 1 : 2 * (int)dump->kind;
}

static enum cf_status take(void *context, struct goc_dump *dump)
{
    struct goc_log *log = context;
    enum cf_status status = CF_OK;
    if (dump->kind == GOC_DUMP_RACE && log->race_reports++ < GOC_MAX_RACES) {
        status = CF_PUSH(&log->arena, &log->races, dump->race);
        cf_arena_adopt(&log->arena, &dump->arena);
    }
    int order = log->dump != NULL ? CF_ORDER(rank_of(dump), rank_of(log->dump)) : 1;
    log->alike = order > 0 ? 1 : log->alike + (order == 0);
    /* The dumps of several processes do not end in the order in which they begin. */
    bool wins = order > 0 || (order == 0 && dump->identity.line >= log->dump->identity.line);
    goc_dump_close(wins ? log->dump : dump);
    log->dump = wins ? dump : log->dump;
    return status;
}

struct goc_log *goc_log_of_dump(struct goc_dump *dump)
{
    struct goc_log *log = calloc(1, sizeof *log);
    if (log == NULL)
        goc_dump_close(dump);
    else if (take(log, dump) == CF_OK)
        return log;
    goc_log_close(log);
    return NULL;
}

static void note_gaps(const struct goc_log *log, bool cut_short, struct cf_damage *damage)
{
    const struct goc_dump *dump = log->dump;
    if (log->alike > 1 && dump->kind == GOC_DUMP_CRASH)
        cf_damage_remark(damage,
                         "the text holds %zu crashes, and this is the last, from line %" PRIu64
                         "; `gocore triage` sorts them all",
                         log->alike, dump->identity.line);
    else if (log->alike > 1 && dump->kind != GOC_DUMP_RACE)
        cf_damage_remark(damage, "the text holds %zu dumps, and this is the last, from line %" PRIu64, log->alike,
                         dump->identity.line);
    if (log->race_reports > log->races.len)
        cf_damage_remark(damage, "only the first %zu of %zu race reports are shown; `gocore triage` sorts them all",
                         log->races.len, log->race_reports);
    if (cut_short)
        cf_damage_missing(damage, "the compressed text is cut short or damaged, so its end is missing");
    CF_EACH (warning, &dump->damage.warnings)
        cf_damage_add(damage, *warning);
    damage->partial |= dump->damage.partial;
}

enum cf_status goc_log_open(const struct cf_file *file, struct cf_stream *stream, struct cf_damage *damage,
                            struct cf_error *error, struct goc_log **out)
{
    struct goc_log *log = calloc(1, sizeof *log);
    if (log == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = goc_read_dumps(file, stream, &(struct goc_dump_sink){ take, log }, error);
    if (status != CF_OK) {
        goc_log_close(log);
        return status;
    }
    bool cut_short = stream != NULL ? stream->cut_short : file->cut_short;
    note_gaps(log, cut_short, damage);
    log->dump->identity.is_cut |= cut_short;
    log->dump->identity.crash_count = log->dump->kind == GOC_DUMP_CRASH ? log->alike : 0;
    *out = log;
    return CF_OK;
}

struct goc_snapshot goc_snapshot_of_log(const struct goc_log *log)
{
    struct goc_snapshot snapshot = goc_snapshot_of_dump(log->dump);
    snapshot.races = log->races.items;
    snapshot.race_count = log->races.len;
    return snapshot;
}

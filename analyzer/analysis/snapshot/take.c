#include "analyzer/analysis/snapshot/take.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/analysis/waits/waits.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/extract/identity.h"
#include "analyzer/extract/threads.h"
#include "analyzer/text/log.h"

static struct goc_line_tables tables_of(const struct goc_runtime *rt)
{
    return (struct goc_line_tables){ rt->program, rt->release.closures_named_by_caller };
}

/* What a part that came out NULL means. */
static enum cf_status status_of(const struct goc_query *query, const void *part)
{
    if (part != NULL)
        return CF_OK;
    CF_TRY(goc_query_status(query));
    return CF_NO_MEMORY;
}

static enum cf_status add_members(struct goc_runtime *rt, const struct goc_g *const *members, size_t count,
                                  struct goc_goroutine_set *set)
{
    for (size_t i = 0; i < count; i++) {
        const struct goc_goroutine *goroutine = goc_goroutine_of(rt, members[i]);
        CF_TRY(status_of(rt->query, goroutine));
        CF_TRY(CF_PUSH(rt->query->arena, &set->members, goroutine));
    }
    return CF_OK;
}

static enum cf_status take_deadlocks(struct goc_target *target, struct goc_snapshot *snapshot)
{
    const struct goc_waits *waits = goc_waits(target);
    snapshot->deadlocks.len = 0;
    for (size_t i = 0; waits != NULL && i < waits->deadlocks.len; i++) {
        const struct goc_deadlock *deadlock = &waits->deadlocks.items[i];
        struct goc_goroutine_set set = { 0 };
        CF_TRY(add_members(target->rt, deadlock->members.items, deadlock->members.len, &set));
        CF_TRY(CF_PUSH(target->query->arena, &snapshot->deadlocks, set));
    }
    return goc_query_status(target->query);
}

static enum cf_status take_from_runtime(struct goc_target *target, unsigned parts, struct goc_snapshot *snapshot)
{
    snapshot->capabilities |= GOC_HAS_GOROUTINES | (goc_types_have_dwarf(target->rt->types) ? GOC_HAS_VARIABLES : 0);
    snapshot->tables = tables_of(target->rt);
    if ((parts & GOC_PART_ENVIRONMENT) != 0)
        snapshot->environment = goc_read_environment(target);
    if ((parts & GOC_PART_GOROUTINES) != 0)
        CF_TRY(status_of(target->query, snapshot->goroutines = goc_all_goroutines(target->rt, NULL)));
    return (parts & GOC_PART_DEADLOCKS) != 0 ? take_deadlocks(target, snapshot) : CF_OK;
}

enum cf_status goc_take_snapshot(struct goc_target *target, unsigned parts, struct goc_snapshot *snapshot)
{
    if (target->text != NULL) {
        *snapshot = goc_snapshot_of_log(target->text);
        return CF_OK;
    }
    snapshot->capabilities = GOC_HAS_MEMORY | GOC_HAS_THREADS;
    if ((parts & GOC_PART_IDENTITY) != 0)
        CF_TRY(status_of(target->query, snapshot->identity = goc_read_identity(target)));
    if ((parts & GOC_PART_VERDICT) != 0)
        CF_TRY(status_of(target->query, snapshot->verdict = goc_verdict(target)));
    if ((parts & GOC_PART_THREADS) != 0)
        CF_TRY(status_of(target->query, snapshot->threads = goc_threads(target)));
    return target->rt != NULL ? take_from_runtime(target, parts, snapshot) : CF_OK;
}

static enum cf_status sign(void *input, void *result)
{
    struct goc_target *target = input;
    struct goc_snapshot snapshot = { 0 };
    CF_TRY(goc_take_snapshot(target, GOC_PART_VERDICT, &snapshot));
    CF_TRY(goc_take_snapshot(target, goc_parts_to_sign(snapshot.verdict), &snapshot));
    *(struct goc_signature *)result = goc_sign_crash(target->query->arena, &snapshot);
    return CF_OK;
}

struct goc_signature goc_crash_signature(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct goc_signature), sign };
    const struct goc_signature *signature = goc_memo_get(target->query, &memo, target, NULL);
    return signature != NULL ? *signature : (struct goc_signature){ 0 };
}

struct goc_signature goc_deadlock_signature(struct goc_runtime *rt, const struct goc_g *const *members, size_t count)
{
    struct goc_line_tables tables = tables_of(rt);
    struct goc_goroutine_set set = { 0 };
    if (add_members(rt, members, count, &set) != CF_OK)
        return (struct goc_signature){ 0 };
    return goc_sign_deadlock(rt->query->arena, &tables, &set);
}

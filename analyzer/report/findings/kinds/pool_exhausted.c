/* A pool whose connections are all in use and do not come back. A queue that moves is no finding. */
#include "analyzer/report/findings/kinds/service_finding.h"

struct tally {
    size_t abandoned;
    size_t waiting; /* their holders wait for this very pool */
    size_t parked;  /* outside any call to the driver */
};

static struct tally tally_of(const struct goc_pool *pool)
{
    struct tally tally = { 0 };
    CF_EACH (lease, &pool->leases) {
        tally.abandoned += lease->abandoned;
        tally.waiting += lease->holder_waits;
        tally.parked += !lease->holder_waits && lease->reachable && strcmp(lease->through, "call") != 0 &&
                        (lease->holder == NULL || lease->holder->status == GOC_STATUS_WAITING);
    }
    return tally;
}

/* For how long goroutines have waited while no connection came back. */
static int64_t standstill(const struct goc_service *service, const struct goc_pool *pool)
{
    int64_t longest = 0;
    CF_EACH (waiter, &pool->waiters)
        longest = CF_MAX(longest, (*waiter)->age);
    return pool->last_return > 0 ? CF_MIN(longest, service->now - pool->last_return) : 0;
}

static bool judge(const struct goc_service *service, const struct goc_pool *pool, enum goc_certainty *out)
{
    struct tally tally = tally_of(pool);
    size_t max = (size_t)pool->max;
    *out = tally.abandoned >= max && pool->coverage == GOC_COVERED_ALL ? GOC_PROVEN : GOC_LIKELY;
    if (tally.abandoned + tally.waiting >= max || standstill(service, pool) >= GOC_SECOND)
        return true;
    if (tally.abandoned > 0 && pool->coverage == GOC_COVERED_ALL)
        return true;
    *out = tally.abandoned + tally.waiting + tally.parked >= max ? GOC_LIKELY : GOC_POSSIBLE;
    return pool->never_served;
}

static bool has_lost_rows(const struct goc_pool *pool)
{
    CF_EACH (lease, &pool->leases)
        if (lease->abandoned && (lease->through == NULL || strcmp(lease->through, "Rows") == 0))
            return true;
    return false;
}

static enum cf_status add_unread(struct goc_finder *finder, const struct goc_unread_library *library)
{
    struct goc_undecided undecided = { "requests" };
    undecided.reason =
        cf_arena_printf(finder->arena,
                        "the objects of %s could not be read: this version of it is unknown, or the core "
                        "lacks them; see `gocore goroutines`",
                        library->name);
    CF_EACH (goroutine, &library->goroutines)
        CF_TRY(CF_PUSH(finder->arena, &undecided.goroutines.all, (*goroutine)->id));
    return undecided.reason != NULL ? goc_add_undecided(finder, undecided) : CF_NO_MEMORY;
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_service *service = goc_service_of(finder);
    if (service == NULL)
        return CF_OK;
    CF_EACH (library, &service->unread)
        CF_TRY(add_unread(finder, library));
    CF_EACH (pool, &service->pools) {
        struct goc_finding finding = { 0 };
        if ((*pool)->is_unread)
            CF_TRY(goc_add_undecided(finder, (struct goc_undecided){ "pool_exhausted",
                                                                     "a sql.DB is full, and its connections could not "
                                                                     "be read; see `gocore requests`" }));
        if (!goc_is_exhausted(*pool) || !judge(service, *pool, &finding.certainty))
            continue;
        CF_TRY(goc_blame_calls(finder, *pool, &(*pool)->waiters, &finding));
        if (has_lost_rows(*pool))
            CF_TRY(goc_suggest_unclosed(finder, GOC_CLOSABLE_ROWS, &finding));
        CF_EACH (lease, &(*pool)->leases)
            if (lease->caretaker != NULL && (*pool)->kind == GOC_POOL_SQL)
                CF_TRY(CF_PUSH(finder->arena, &finding.victims.all, lease->caretaker->id));
        CF_TRY(goc_add_finding(finder, finding));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_affected *affected = finding->subject;
    const struct goc_pool *pool = affected->cause;
    goc_begin_finding(doc, finding->certainty, "POOL EXHAUSTED");
    goc_say(doc, GOC_PLAIN, " ");
    goc_say_pool(doc, pool, report->options->redact);
    goc_say(doc, GOC_STRONG, ": ");
    goc_say_use(doc, GOC_STRONG, pool);
    goc_say(doc, GOC_STRONG, ", %s %s", goc_human_count(affected->calls).text,
            affected->calls == 1 ? "goroutine waits" : "goroutines wait");
    if (affected->incoming > 0)
        goc_say(doc, GOC_STRONG, ", for %s request%s", goc_human_count(affected->incoming).text,
                goc_plural(affected->incoming));
    goc_end_line(doc);
    goc_present_leases(doc, pool);
    goc_present_unclosed(doc, affected);
    goc_present_routes(doc, &affected->routes);
    goc_end_group(doc);
}

const struct goc_finding_kind goc_pool_exhausted_finding = { "pool_exhausted", GOC_SECTION_REQUESTS, find, present };

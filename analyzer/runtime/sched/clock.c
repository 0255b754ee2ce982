#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/sched/goroutine.h"

#include "analyzer/runtime/access/value.h"
#include "corefile/base/limits.h"

static void consider(struct goc_value moment, int64_t *latest)
{
    int64_t value;
    if (goc_read_int(moment, &value) == CF_OK && value > *latest)
        *latest = value;
}

/* A core has no clock, so take the latest of the times that the runtime notes as it works. */
static enum cf_status find_latest_time(void *input, void *result)
{
    struct goc_runtime *rt = input;
    int64_t *latest = result;
    struct goc_value sched = goc_global(rt, "runtime.sched");
    consider(goc_field(sched, "lastpoll"), latest);
    consider(goc_field(sched, "procresizetime"), latest);
    consider(goc_field(goc_global(rt, "runtime.memstats"), "last_gc_nanotime"), latest);
    struct goc_value allp = goc_global(rt, "runtime.allp");
    for (uint64_t i = 0; i < CF_MAX_PROCESSORS; i++) {
        struct goc_value p = goc_deref(goc_index(allp, i));
        if (p.status != CF_OK)
            break;
        consider(goc_field(p, "sysmontick.schedwhen"), latest);
        consider(goc_field(p, "sysmontick.syscallwhen"), latest);
        consider(goc_field(p, "gcStopTime"), latest);
    }
    CF_EACH (g, &goc_goroutines(rt)->gs)
        *latest = CF_MAX(*latest, g->wait_since);
    return *latest > 0 ? CF_OK : CF_NOT_FOUND;
}

enum cf_status goc_latest_time(struct goc_runtime *rt, int64_t *out)
{
    static const struct goc_memo memo = { sizeof(int64_t), find_latest_time };
    enum cf_status status;
    const int64_t *latest = goc_memo_get(rt->query, &memo, rt, &status);
    if (latest != NULL)
        *out = *latest;
    return status;
}

#include "analyzer/analysis/requests/requests.h"

#include "analyzer/analysis/requests/libraries/library.h"
#include "analyzer/analysis/requests/link.h"
#include "analyzer/analysis/requests/pool_names.h"
#include "analyzer/analysis/waits/waits.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/sched/timers.h"
#include "corefile/base/packed.h"
#include "corefile/base/sort.h"

enum {
    MAX_QUIET_SECONDS = 180 /* the runtime collects every two minutes, and notes the time */
};

/* How far the true time can be past `latest`: hardly in a busy process, and in an idle one up to its next timer. */
static int64_t longest_quiet(const struct goc_service_reader *reader, int64_t latest)
{
    int64_t quiet = MAX_QUIET_SECONDS * GOC_SECOND;
    size_t active = 0; /* one alone may have just woken, to end the process */
    CF_EACH (group, &reader->service->goroutines->groups) {
        const struct goc_goroutine *first = (*group)->members.items[0];
        if (!first->system && (first->status == GOC_STATUS_RUNNING || first->status == GOC_STATUS_RUNNABLE))
            active += (*group)->members.len;
    }
    if (active > 1)
        return 0;
    const struct goc_timers *timers = goc_timers(reader->rt);
    CF_EACH (timer, &timers->all)
        quiet = timer->when > 0 ? CF_MIN(quiet, CF_MAX(timer->when - latest, 0)) : quiet;
    return quiet;
}

/*
 * A collection notes its end on both clocks, which turns the latest monotonic time into a wall time. An idle process
 * has lived on since then. The time of the core tells for how long, unless writing or copying it came much later.
 */
static void set_clock(struct goc_service_reader *reader)
{
    struct goc_runtime *rt = reader->rt;
    struct goc_value memstats = goc_global(rt, "runtime.memstats");
    int64_t written = goc_middle_of_second(rt->process->time);
    int64_t latest;
    int64_t started;
    int64_t wall;
    int64_t monotonic;
    reader->service->now = written;
    reader->clock_is_checked = rt->process->origin == CF_ORIGIN_LIVE;
    if (goc_latest_time(rt, &latest) != CF_OK || latest > INT64_MAX / 4)
        return;
    reader->monotonic_now = latest;
    if (goc_follow_int(goc_global(rt, "runtime.sched"), "procresizetime", &started) == CF_OK && started > 0)
        reader->uptime = CF_MAX(latest - started, 0);
    if (goc_follow_int(memstats, "last_gc_unix", &wall) != CF_OK ||
        goc_follow_int(memstats, "last_gc_nanotime", &monotonic) != CF_OK || wall <= 0 || wall > INT64_MAX / 2 ||
        monotonic <= 0 || monotonic > latest)
        return;
    int64_t seen = wall + (latest - monotonic);
    int64_t quiet = written - seen > MAX_QUIET_SECONDS * GOC_SECOND ? 0 : CF_MAX(written - seen, 0);
    reader->service->now = seen + CF_MIN(quiet, longest_quiet(reader, latest));
    reader->monotonic_now += reader->service->now - seen;
    reader->clock_is_checked = true;
}

static enum cf_status note_unread(struct goc_service_reader *reader, const struct goc_library *library,
                                  const struct goc_goroutine *goroutine)
{
    struct goc_service *service = reader->service;
    if (service->unread.len == 0 || service->unread.items[service->unread.len - 1].name != library->name)
        CF_TRY(CF_PUSH(reader->arena, &service->unread, (struct goc_unread_library){ library->name }));
    return CF_PUSH(reader->arena, &service->unread.items[service->unread.len - 1].goroutines, goroutine);
}

static enum cf_status read_library(struct goc_service_reader *reader, const struct goc_library *library)
{
    CF_EACH (group, &reader->service->goroutines->groups) {
        if (goc_call_among(reader->rt, (*group)->stack, library->functions) == NULL)
            continue;
        for (size_t i = 0; i < (*group)->members.len; i++) {
            const struct goc_goroutine *member = (*group)->members.items[i];
            CF_TRY(goc_spend(reader->rt->query, 1));
            if (library->object != NULL)
                goc_prefetch_objects(reader->rt, *group, i, library->object);
            enum cf_status status = library->read(reader, member);
            if (status == CF_NO_MEMORY)
                return status;
            if (status != CF_OK)
                CF_TRY(note_unread(reader, library, member));
        }
    }
    return CF_OK;
}

static enum cf_status make_room(struct goc_service_reader *reader)
{
    size_t count = 0;
    for (const struct goc_library *const *library = goc_libraries; *library != NULL; library++)
        CF_EACH (group, &reader->service->goroutines->groups)
            if (goc_call_among(reader->rt, (*group)->stack, (*library)->functions) != NULL)
                count += (*group)->members.len;
    reader->room = CF_NEW_PACKED(reader->arena, struct goc_request, count + 1);
    reader->room_size = count;
    return reader->room != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status read_descriptors(struct goc_service_reader *reader)
{
    CF_EACH (group, &reader->service->goroutines->groups) {
        if (goc_call_among(reader->rt, (*group)->stack, "internal/poll.") == NULL)
            continue;
        CF_TRY(goc_spend(reader->rt->query, (*group)->members.len));
        CF_EACH (member, &(*group)->members) {
            struct goc_goroutine_work *work = goc_work_of(reader->service, *member);
            work->connection = goc_connection_of(reader->rt, (*member)->g);
            CF_TRY(goc_add_connection(reader, work->connection));
        }
    }
    return CF_OK;
}

static enum cf_status mark_waiting_holders(const struct goc_service *service)
{
    struct cf_arena scratch = { 0 };
    struct cf_map awaited = { 0 }; /* pools, by the id of a goroutine */
    enum cf_status status = CF_OK;
    CF_EACH (pool, &service->pools)
        CF_EACH (waiter, &(*pool)->waiters)
            status = status == CF_OK ? cf_map_put(&scratch, &awaited, (*waiter)->goroutine->id, *pool) : status;
    CF_EACH (pool, &service->pools)
        CF_EACH (lease, &(*pool)->leases)
            lease->holder_waits = lease->holder != NULL && cf_map_get(&awaited, lease->holder->id) == *pool;
    cf_arena_fini(&scratch);
    return status;
}

static uint64_t goroutine_key(const void *item)
{
    const struct goc_request *request = item;
    return request->goroutine->id * GOC_REQUEST_KIND_COUNT + request->kind;
}

/* An age is at least -1. */
static uint64_t age_key(const void *item)
{
    const struct goc_request *request = item;
    return (uint64_t)!goc_is_incoming(request) << 63 | (uint64_t)(INT64_MAX - 1 - CF_MIN(request->age, INT64_MAX - 1));
}

static uint64_t descriptor_key(const void *connection)
{
    return (uint64_t)((const struct goc_connection *)connection)->descriptor;
}

static enum cf_status read_service(void *input, void *result)
{
    struct goc_target *target = input;
    struct goc_service *service = result;
    struct goc_service_reader reader = { target->rt, target->query->arena, goc_waits(target), service };
    service->goroutines = goc_all_goroutines(target->rt, NULL);
    if (reader.waits == NULL || service->goroutines == NULL ||
        (service->work = CF_NEW(reader.arena, struct goc_goroutine_work, service->goroutines->len + 1)) == NULL)
        return CF_NO_MEMORY;
    set_clock(&reader);
    CF_TRY(make_room(&reader));
    CF_TRY(read_descriptors(&reader));
    for (const struct goc_library *const *library = goc_libraries; *library != NULL; library++)
        CF_TRY(read_library(&reader, *library));
    for (const struct goc_library *const *library = goc_libraries; *library != NULL; library++)
        CF_TRY((*library)->finish != NULL ? (*library)->finish(&reader) : CF_OK);
    CF_TRY(mark_waiting_holders(service));
    CF_TRY(goc_link_requests(target->rt, service));
    CF_TRY(cf_sort_by_key(service->requests.items, service->requests.len, goroutine_key));
    CF_TRY(cf_sort_by_key(service->requests.items, service->requests.len, age_key));
    CF_TRY(cf_sort_by_key(service->connections.items, service->connections.len, descriptor_key));
    return goc_name_pools(target->rt, service);
}

const struct goc_service *goc_service(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct goc_service), read_service };
    return target->rt != NULL ? goc_memo_get(target->query, &memo, target, NULL) : NULL;
}

#include "analyzer/analysis/requests/libraries/library.h"

#include "analyzer/values/format/secrets.h"

enum {
    MAX_IDLE_SECONDS = 180 /* how long the runtime is taken to go without a look at its clock */
};

enum cf_status goc_add_request(struct goc_service_reader *reader, struct goc_request request, struct goc_request **out)
{
    if (reader->service->requests.len >= reader->room_size)
        return CF_LIMIT;
    request.url = goc_conceal(reader->arena, request.url);
    request.statement = goc_conceal(reader->arena, request.statement);
    if (request.peer == NULL && request.connection != NULL)
        request.peer = request.connection->remote;
    if (request.age <= 0)
        request.age = request.goroutine->waited > 0 ? request.goroutine->waited : -1;
    if (request.context.type == NULL)
        request.context = goc_failed_value(reader->rt, CF_NOT_FOUND);
    if (request.header.type == NULL)
        request.header = goc_failed_value(reader->rt, CF_NOT_FOUND);
    struct goc_request *copy = &reader->room[reader->service->requests.len];
    *copy = request;
    if (out != NULL)
        *out = copy;
    if (copy->pool != NULL && copy->stage == GOC_STAGE_CONNECTING)
        CF_TRY(CF_PUSH(reader->arena, &copy->pool->waiters, copy));
    CF_TRY(goc_add_connection(reader, copy->connection));
    return CF_PUSH(reader->arena, &reader->service->requests, copy);
}

enum cf_status goc_add_connection(struct goc_service_reader *reader, const struct goc_connection *connection)
{
    while (connection != NULL && reader->is_listed.len <= connection->index)
        CF_TRY(CF_PUSH(reader->arena, &reader->is_listed, false));
    if (connection == NULL || reader->is_listed.items[connection->index])
        return CF_OK;
    reader->is_listed.items[connection->index] = true;
    return CF_PUSH(reader->arena, &reader->service->connections, connection);
}

enum cf_status goc_pool_of(struct goc_service_reader *reader, enum goc_pool_kind kind, struct goc_value object,
                           const char *host, struct goc_pool **out)
{
    object = goc_referent(object);
    CF_TRY(object.status);
    uint64_t key = cf_hash_mix(cf_hash_mix(host != NULL ? cf_hash_text(host) : 0, kind), object.addr);
    if ((*out = cf_map_get(&reader->pools, key)) != NULL)
        return CF_OK;
    struct goc_pool pool = { kind, object.addr, object.type->name, .host = host };
    if ((*out = cf_arena_copy(reader->arena, &pool, sizeof pool)) == NULL)
        return CF_NO_MEMORY;
    CF_TRY(cf_map_put(reader->arena, &reader->pools, key, *out));
    return CF_PUSH(reader->arena, &reader->service->pools, *out);
}

/* Unchecked, the time is that of the core's file, which copying changes. */
int64_t goc_age_since(const struct goc_service_reader *reader, int64_t start)
{
    int64_t age = start > 0 && reader->service->now > 0 ? CF_MAX(reader->service->now - start, 1) : 0;
    return reader->clock_is_checked || age <= reader->uptime + MAX_IDLE_SECONDS * GOC_SECOND ? age : 0;
}

int64_t goc_age_at_least(const struct goc_service_reader *reader, const struct goc_goroutine *goroutine, int64_t time)
{
    int64_t age = goc_age_since(reader, time);
    return age >= GOC_SECOND && age > goroutine->waited ? age : 0;
}

int64_t goc_unix_time(struct goc_value time)
{
    uint64_t wall;
    return goc_read_uint(goc_follow(time, "wall"), &wall) == CF_OK ? goc_time_of_reading(wall) : 0;
}

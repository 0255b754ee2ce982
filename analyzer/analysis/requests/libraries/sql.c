/* database/sql: calls, pools, and who has each connection. */
#include "analyzer/analysis/requests/libraries/library.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/runtime/heap/conform.h"

#define SQL "database/sql."
#define GET_CONN SQL "(*DB).conn"
#define AWAIT_DONE SQL "(*Rows).awaitDone|" SQL "(*Tx).awaitDone"
#define LOCK "sync.(*RWMutex).Lock|" SQL "(*closingMutex).Lock"
#define OPENER SQL "(*DB).connectionOpener"

enum {
    MAX_DEPENDENCIES = 1 << 16
};

static const struct goc_object_spec db_spec = { SQL "(*DB).", SQL "DB", { "connector", "openerCh" } };
static const struct goc_object_spec driver_conn_spec = { SQL, SQL "driverConn", { "db.connector", "ci" } };
static const struct goc_object_spec stmt_spec = { SQL "(*Stmt).", SQL "Stmt", { "db.connector", "query" } };

/* What can have a connection, and the field that tells that it has given it back. */
static const struct {
    const char *name;
    const char *ended;
    struct goc_object_spec spec;
} users[] = {
    { "Rows", "closed", { SQL "(*Rows).", SQL "Rows", { "dc.db.connector", "rowsi" } } },
    { "Tx", "done", { SQL "(*Tx).", SQL "Tx", { "dc.db.connector", "txi" } } },
    { "Conn", "done", { SQL "(*Conn).", SQL "Conn", { "dc.db.connector", "db.connector" } } },
};

static const struct {
    const char *name;
    const char *functions;
} methods[] = {
    { "Query", SQL "(*DB).query|" SQL "(*DB).queryDC|" SQL "(*Stmt).QueryContext" },
    { "Exec", SQL "(*DB).exec|" SQL "(*DB).execDC|" SQL "(*Stmt).ExecContext" },
    { "Prepare", SQL "(*DB).prepare|" SQL "(*DB).prepareDC" },
    { "Begin", SQL "(*DB).begin|" SQL "(*DB).beginDC" },
    { "Ping", SQL "(*DB).PingContext|" SQL "(*DB).pingDC" },
    { "Conn", SQL "(*DB).Conn" },
    { "Next", SQL "(*Rows).Next|" SQL "(*Rows).NextResultSet" },
    { "Commit", SQL "(*Tx).Commit" },
    { "Rollback", SQL "(*Tx).rollback" },
    { "Close", SQL "(*Conn).close|" SQL "(*Rows).close" },
};

/* Where the statement is among the arguments. A context takes two places. */
static const struct {
    const char *functions;
    unsigned part;
} statements[] = {
    { SQL "(*DB).queryDC|" SQL "(*DB).prepareDC", 7 },
    { SQL "(*DB).execDC", 5 },
    { SQL "(*DB).query|" SQL "(*DB).exec|" SQL "(*DB).prepare|" SQL "(*DB).QueryContext|" SQL "(*DB).ExecContext|" SQL
          "(*Tx).QueryContext|" SQL "(*Tx).ExecContext|" SQL "(*Conn).QueryContext|" SQL "(*Conn).ExecContext",
      3 },
};

static const char *statement_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine)
{
    const char *text = goc_follow_text(goc_object_on_stack(rt, goroutine, &stmt_spec), "query");
    for (size_t i = 0; text == NULL && i < CF_COUNT(statements); i++)
        text = goc_string_argument(rt, goroutine, statements[i].functions, statements[i].part);
    return text;
}

static enum cf_status read_pool(struct goc_service_reader *reader, struct goc_value db, struct goc_pool **out)
{
    int64_t max;
    int64_t open;
    uint64_t idle;
    CF_TRY(goc_follow_int(db, "maxOpen", &max));
    CF_TRY(goc_follow_int(db, "numOpen", &open));
    CF_TRY(goc_read_length(goc_follow(db, "freeConn"), &idle));
    CF_TRY(goc_pool_of(reader, GOC_POOL_SQL, db, NULL, out));
    struct goc_pool *pool = *out;
    pool->max = CF_MAX(max, 0);
    pool->idle = (int64_t)idle;
    pool->connections = CF_MAX(open, pool->idle);
    pool->in_use = pool->connections - pool->idle;
    return CF_OK;
}

static struct goc_value db_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine)
{
    struct goc_value db = goc_object_on_stack(rt, goroutine, &db_spec);
    if (db.status != CF_OK)
        db = goc_follow(goc_object_on_stack(rt, goroutine, &driver_conn_spec), "db");
    for (size_t i = 0; db.status != CF_OK && i < CF_COUNT(users); i++)
        db = goc_follow(goc_object_on_stack(rt, goroutine, &users[i].spec), "dc.db");
    return db;
}

/* Rows and a Tx hold a read lock on what they were made from, until they end. */
static enum cf_status note_blocked_close(struct goc_service_reader *reader, struct goc_request *request)
{
    const struct goc_goroutine *goroutine = request->goroutine;
    const struct goc_call *lock = goc_call_among(reader->rt, goroutine->stack, LOCK);
    if (goroutine->status != GOC_STATUS_WAITING || lock == NULL ||
        lock + 1 == goroutine->stack->calls + goroutine->stack->len || lock[1].location == NULL)
        return CF_OK;
    for (size_t i = 1; i < CF_COUNT(users); i++) {
        if (!goc_function_matches(lock[1].location->symbol, users[i].spec.functions))
            continue;
        cf_addr conn = goc_follow_addr(goc_object_on_stack(reader->rt, goroutine, &users[i].spec), "dc");
        request->stage = GOC_STAGE_CLOSING;
        struct goc_blocked_close blocked = { request, users[i].name, { conn } };
        return conn != 0 ? CF_PUSH(reader->arena, &reader->service->blocked_closes, blocked) : CF_UNAVAILABLE;
    }
    return CF_OK;
}

static enum cf_status read_call(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_request request = { GOC_SQL, GOC_STAGE_AWAITING, goroutine };
    for (size_t i = 0; request.method == NULL && i < CF_COUNT(methods); i++)
        request.method = goc_is_in(reader, goroutine, methods[i].functions) ? methods[i].name : NULL;
    if (request.method == NULL && !goc_is_in(reader, goroutine, OPENER))
        return CF_OK;
    /* The library's own goroutine, which waits for the program and not for the database. */
    if (goc_is_in(reader, goroutine, SQL "(*Rows).awaitDone") && goc_is_in(reader, goroutine, LOCK))
        return CF_OK;
    enum cf_status status = read_pool(reader, db_of(reader->rt, goroutine), &request.pool);
    if (request.method == NULL || (status != CF_OK && status != CF_UNAVAILABLE && status != CF_NOT_FOUND))
        return status == CF_NO_MEMORY || request.method != NULL ? status : CF_OK;
    request.statement = statement_of(reader->rt, goroutine);
    request.connection = goc_work_of(reader->service, goroutine)->connection;
    const struct goc_call *getting = goc_call_among(reader->rt, goroutine->stack, GET_CONN);
    /* Else it is in the driver, which connects. */
    if (getting != NULL && getting > goroutine->stack->calls && getting[-1].location != NULL &&
        goc_function_matches(getting[-1].location->symbol, "runtime.selectgo")) {
        CF_TRY(status);
        request.stage = GOC_STAGE_CONNECTING;
        request.age = goc_age_since(reader, goc_time_in_frame(reader->rt, goroutine, GET_CONN, reader->service->now));
    }
    struct goc_request *added;
    CF_TRY(goc_add_request(reader, request, &added));
    return note_blocked_close(reader, added);
}

/* In doubt it has not, so that nothing is called abandoned for want of a field. */
static bool has_ended(struct goc_value user, size_t kind)
{
    int64_t ended;
    return goc_follow_int(user, users[kind].ended, &ended) == CF_OK && ended != 0;
}

/* The name of what lies at `addr`, if it is one of the first `count` users and still has that connection.
 * A Tx or Conn that is done has it until its end has returned. */
static const char *user_at(struct goc_runtime *rt, cf_addr addr, cf_addr conn, size_t count)
{
    for (size_t i = 0; addr != 0 && i < count; i++) {
        struct goc_value user = goc_struct_at(rt, users[i].spec.type_names, addr);
        if (goc_follow_addr(user, "dc") == conn && goc_object_conforms(rt, user.type, addr) &&
            (!has_ended(user, i) || (i > 0 && count == CF_COUNT(users))))
            return users[i].name;
    }
    return NULL;
}

static bool take(struct goc_lease *lease, const char *through, const struct goc_goroutine *holder)
{
    if (through == NULL)
        return false;
    lease->through = through;
    lease->holder = holder;
    lease->reachable = true;
    return true;
}

/* A Stmt remembers connections that it does not have. */
static bool accept_user(struct goc_runtime *rt, void *target, struct goc_reference from)
{
    struct goc_lease *lease = target;
    bool is_in_call = from.object == 0 && from.goroutine != NULL;
    return take(lease, is_in_call ? "call" : user_at(rt, from.object, lease->addr, CF_COUNT(users)), from.goroutine);
}

static bool accept_inner_user(struct goc_runtime *rt, void *target, struct goc_reference from)
{
    struct goc_lease *lease = target;
    return take(lease, user_at(rt, from.object, lease->addr, CF_COUNT(users) - 1), from.goroutine);
}

struct dependencies {
    struct goc_service_reader *reader;
    struct goc_pool *pool;
    const struct goc_type *key;
    size_t count;
};

static enum cf_status add_lease(void *context, cf_addr key, cf_addr elem)
{
    (void)elem;
    struct dependencies *d = context;
    struct goc_value conn = goc_referent(goc_value_at(d->reader->rt, d->key, key));
    if (++d->count > MAX_DEPENDENCIES)
        return CF_LIMIT;
    int64_t in_use = false;
    CF_TRY(conn.status);
    CF_TRY(goc_is_type(conn, SQL "driverConn") ? goc_follow_int(conn, "inUse", &in_use) : CF_OK);
    if (!in_use)
        return CF_OK;
    d->pool->last_return = CF_MAX(d->pool->last_return, goc_unix_time(goc_follow(conn, "returnedAt|createdAt")));
    return CF_PUSH(d->reader->arena, &d->pool->leases, (struct goc_lease){ conn.addr });
}

/* A DB lists every open connection among its dependencies. */
static enum cf_status list_leases(struct goc_service_reader *reader, struct goc_pool *pool)
{
    struct goc_value db = goc_struct_at(reader->rt, SQL "DB", pool->addr);
    struct goc_value map = goc_follow(db, "dep");
    struct goc_func func;
    cf_addr word;
    int64_t waits;
    pool->lends_conns = goc_func_named(reader->rt->program, SQL "(*DB).Conn", &func);
    CF_TRY(goc_follow_int(db, "waitCount", &waits));
    pool->never_served = waits == (int64_t)pool->waiters.len;
    CF_TRY(goc_read_word(map, 0, &word));
    struct dependencies d = { reader, pool, goc_type_parts(map.type)->key };
    return goc_map_walk(reader->rt, map.type, word, &(struct goc_map_visitor){ NULL, add_lease, &d });
}

/* Rows under a context, and every Tx, have a goroutine that waits for their end. It does not use them. */
static enum cf_status ignore_caretakers(struct goc_service_reader *reader, struct cf_arena *scratch,
                                        struct goc_holder_search *search)
{
    CF_EACH (pool, &reader->service->pools)
        CF_TRY(cf_map_put(scratch, &search->barriers, (*pool)->addr, *pool));
    CF_EACH (group, &reader->service->goroutines->groups) {
        if (goc_call_among(reader->rt, (*group)->stack, AWAIT_DONE) == NULL)
            continue;
        CF_EACH (member, &(*group)->members) {
            size_t i = goc_is_in(reader, *member, SQL "(*Rows).awaitDone") ? 0 : 1;
            struct goc_value user = goc_object_on_stack(reader->rt, *member, &users[i].spec);
            struct goc_lease *lease = cf_map_get(&search->targets, goc_follow_addr(user, "dc"));
            if ((*member)->status != GOC_STATUS_WAITING)
                continue; /* it is about to give the connection back */
            CF_TRY(cf_map_put(scratch, &search->ignored, (*member)->id, *member));
            /* One that waits for the lock of its Rows has a sudog that points to them. */
            for (const struct goc_waiter *w = goc_blocked_of(reader->waits, (*member)->g)->cases; w != NULL;
                 w = w->next_case)
                CF_TRY(cf_map_put(scratch, &search->barriers, w->sudog, w));
            if (lease != NULL && !has_ended(user, i)) {
                lease->caretaker = *member;
                lease->through = users[i].name;
            }
        }
    }
    return CF_OK;
}

static enum cf_status find_pool_holders(struct goc_service_reader *reader, struct cf_arena *scratch)
{
    struct goc_holder_search search = { .accept = accept_user };
    enum goc_coverage coverage;
    CF_EACH (pool, &reader->service->pools) {
        if ((*pool)->kind != GOC_POOL_SQL || !goc_is_exhausted(*pool))
            continue;
        enum cf_status status = list_leases(reader, *pool);
        CF_TRY(status == CF_NO_MEMORY ? status : CF_OK);
        /* Some of the connections would not tell since when none has come back. */
        if (status != CF_OK) {
            (*pool)->leases.len = 0;
            (*pool)->last_return = 0;
            (*pool)->is_unread = true;
        }
        CF_EACH (lease, &(*pool)->leases)
            CF_TRY(cf_map_put(scratch, &search.targets, lease->addr, lease));
    }
    if (search.targets.len == 0)
        return CF_OK;
    CF_TRY(ignore_caretakers(reader, scratch, &search));
    CF_TRY(goc_find_holders(reader->rt, &search, &coverage));
    CF_EACH (pool, &reader->service->pools) {
        CF_EACH (lease, &(*pool)->leases) {
            if (cf_map_get(&search.targets, lease->addr) != lease)
                continue;
            (*pool)->coverage = coverage;
            lease->abandoned = !lease->reachable && coverage != GOC_COVERED_LITTLE;
        }
    }
    return CF_OK;
}

static enum cf_status find_close_blockers(struct goc_service_reader *reader, struct cf_arena *scratch)
{
    struct goc_holder_search search = { .accept = accept_inner_user };
    enum goc_coverage coverage;
    CF_EACH (blocked, &reader->service->blocked_closes)
        CF_TRY(cf_map_put(scratch, &search.targets, blocked->lease.addr, &blocked->lease));
    CF_TRY(search.targets.len > 0 ? ignore_caretakers(reader, scratch, &search) : CF_OK);
    CF_TRY(goc_find_holders(reader->rt, &search, &coverage));
    CF_EACH (blocked, &reader->service->blocked_closes) {
        blocked->coverage = coverage;
        blocked->lease.abandoned = !blocked->lease.reachable && coverage != GOC_COVERED_LITTLE &&
                                   cf_map_get(&search.targets, blocked->lease.addr) == &blocked->lease;
    }
    return CF_OK;
}

static enum cf_status finish(struct goc_service_reader *reader)
{
    struct cf_arena scratch = { 0 };
    enum cf_status status = find_pool_holders(reader, &scratch);
    if (status == CF_OK)
        status = find_close_blockers(reader, &scratch);
    cf_arena_fini(&scratch);
    return status;
}

const struct goc_library goc_sql_library = { "database/sql", SQL, read_call, finish };

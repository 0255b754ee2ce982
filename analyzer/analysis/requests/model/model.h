/* What a service was doing, as plain data. Text is the program's data unless a comment says otherwise. */
#pragma once

#include "analyzer/analysis/lookup/descriptors.h"
#include "analyzer/analysis/lookup/holders.h"
#include "analyzer/analysis/names/name.h"
#include "analyzer/values/format/instant.h"

enum goc_request_kind {
    GOC_HTTP_SERVER,
    GOC_GRPC_SERVER,
    GOC_HTTP_CLIENT,
    GOC_GRPC_CLIENT,
    GOC_SQL,
    GOC_REQUEST_KIND_COUNT
};

enum goc_request_stage {
    GOC_STAGE_SERVING,
    GOC_STAGE_SENDING,
    GOC_STAGE_CONNECTING, /* it waits for a pool, or for a dial */
    GOC_STAGE_AWAITING,   /* the response */
    GOC_STAGE_STREAMING,
    GOC_STAGE_UNREAD, /* its response has come, and the body is open with nobody reading */
    GOC_STAGE_CLOSING,
    GOC_STAGE_COUNT
};

/* How a goroutine is known to work for an incoming request. */
enum goc_request_link {
    GOC_LINK_NONE,
    GOC_LINK_GOROUTINE, /* it is the handler's */
    GOC_LINK_CONTEXT,   /* its context descends from the request's */
    GOC_LINK_PARENT,    /* the handler's goroutine started it, perhaps for an earlier request on that connection */
};

typedef CF_VEC(const struct goc_goroutine *) goc_goroutine_vec;
typedef CF_VEC(struct goc_request *) goc_request_vec;

struct goc_request {
    enum goc_request_kind kind;
    enum goc_request_stage stage;
    const struct goc_goroutine *goroutine;
    const char *protocol; /* a literal, or NULL */
    const char *method;
    const char *url;
    const char *statement;
    const char *peer;
    int64_t age; /* in nanoseconds; -1 if unknown */
    const struct goc_connection *connection;
    struct goc_pool *pool;
    struct goc_value context; /* its library's field, of which few are opened; see goc_request_context */
    struct goc_value header;  /* of an HTTP request */
    bool served_here;         /* an outgoing call to this very process */

    struct goc_request *parent; /* of an outgoing call: the incoming request that it is for */
    goc_request_vec calls;      /* of an incoming request, as are the next */
    goc_goroutine_vec workers;
};

static inline bool goc_is_incoming(const struct goc_request *request)
{
    return request->kind <= GOC_GRPC_SERVER;
}

/* A connection that is out of its pool. */
struct goc_lease {
    cf_addr addr;
    const char *through;                   /* "Rows", "Tx", "Conn", "call" or "Body"; NULL if unknown */
    const struct goc_goroutine *holder;    /* NULL if none is known */
    const struct goc_goroutine *caretaker; /* the library's own goroutine that waits for its end, or NULL */
    const struct goc_request *request;     /* that uses it, or NULL */
    bool reachable;                        /* a goroutine or the heap holds it */
    bool holder_waits;                     /* for another connection of the same pool */
    bool abandoned;                        /* nothing holds it, as far as `coverage` goes */
};

enum goc_pool_kind {
    GOC_POOL_SQL,
    GOC_POOL_HTTP,  /* one host's HTTP/1 connections of a Transport */
    GOC_POOL_HTTP2, /* its HTTP/2 connections, of which it is the streams that are in use and limited */
};

struct goc_pool {
    enum goc_pool_kind kind;
    cf_addr addr;
    const char *type;            /* "database/sql.DB", "net/http.Transport", ...; not the program's data */
    const struct goc_name *name; /* NULL if none was found */
    const char *host;
    int64_t max; /* 0 for no limit */
    int64_t in_use;
    int64_t idle;
    int64_t connections;
    goc_request_vec waiters;
    CF_VEC(struct goc_lease) leases; /* of a sql.DB only if it is exhausted */
    enum goc_coverage coverage;
    int64_t last_return; /* Unix nanoseconds at which a connection was last given back; 0 if unknown */
    int64_t last_answer; /* the same, at which a response had been read and left its connection idle */
    bool lends_conns;    /* the program has DB.Conn, so an abandoned connection need not be one of Rows */
    bool is_unread;      /* its connections could not be listed */
    bool never_served;   /* no wait for it has ended yet */
};

static inline bool goc_is_exhausted(const struct goc_pool *pool)
{
    return pool->max > 0 && pool->in_use >= pool->max && pool->waiters.len > 0;
}

/* A response whose body is open while nobody reads it. */
struct goc_open_body {
    struct goc_request *request; /* its goroutine is the lease's caretaker, unless a holder is known */
    struct goc_lease lease;
    cf_addr conn; /* its connection's record, which leads to the body without holding it */
};

/* A Conn or Tx whose end waits for what is still open on it. */
struct goc_blocked_close {
    struct goc_request *request;
    const char *type; /* "Conn" or "Tx" */
    struct goc_lease lease;
    enum goc_coverage coverage;
};

/* An exec.Cmd whose child has ended while a pipe to it stays open. */
struct goc_outlived_command {
    const struct goc_goroutine *goroutine;
    const struct goc_goroutine *copier;
    const struct goc_connection *pipe;
    const char *path;
    int64_t pid;
};

/* Goroutines that are in a library's calls, of which the objects could not be read. */
struct goc_unread_library {
    const char *name; /* a literal */
    goc_goroutine_vec goroutines;
};

/* What one goroutine does for the service. */
struct goc_goroutine_work {
    struct goc_request *serves; /* incoming */
    enum goc_request_link link;
    const struct goc_connection *connection; /* that it waits on */
};

struct goc_service {
    const struct goc_goroutine_list *goroutines;
    struct goc_goroutine_work *work;                   /* parallel to them */
    int64_t now;                                       /* Unix nanoseconds; 0 if unknown */
    goc_request_vec requests;                          /* incoming ones first, then the oldest */
    CF_VEC(const struct goc_connection *) connections; /* by descriptor */
    CF_VEC(struct goc_pool *) pools;
    CF_VEC(struct goc_open_body) bodies;
    enum goc_coverage body_coverage;
    CF_VEC(struct goc_blocked_close) blocked_closes;
    CF_VEC(struct goc_outlived_command) commands;
    CF_VEC(struct goc_unread_library) unread;
};

static inline struct goc_goroutine_work *goc_work_of(const struct goc_service *service,
                                                     const struct goc_goroutine *goroutine)
{
    return &service->work[goroutine - service->goroutines->items];
}

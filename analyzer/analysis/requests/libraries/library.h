/* A library is a file in this folder and a row of table.c. It reads its own types by their field paths. */
#pragma once

#include "analyzer/analysis/requests/model/model.h"
#include "analyzer/analysis/waits/model/model.h"

struct goc_service_reader {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    const struct goc_waits *waits;
    struct goc_service *service;
    bool clock_is_checked;    /* the runtime's own clock bears `service->now` out */
    int64_t monotonic_now;    /* `service->now` on the runtime's clock; 0 if unknown */
    int64_t uptime;           /* at least; 0 if unknown */
    struct goc_request *room; /* for one request from each goroutine that a library reads */
    size_t room_size;         /* in requests */
    CF_VEC(bool) is_listed;   /* by the index of a connection */
    struct cf_map pools;
    struct cf_map streams; /* the HTTP/2 streams, by address, that some call is using */
};

struct goc_library {
    const char *name;
    const char *functions; /* see goc_function_matches */
    /*
     * Called for each goroutine that is in one of them. CF_NOT_FOUND means that a field is missing, so the version is
     * unknown, and CF_UNAVAILABLE that no frame led to the object. Any failure makes the goroutine undecided.
     */
    enum cf_status (*read)(struct goc_service_reader *reader, const struct goc_goroutine *goroutine);
    /* Called once all libraries have read all goroutines. May be NULL. */
    enum cf_status (*finish)(struct goc_service_reader *reader);
    /* What `read` starts from, if that is worth fetching ahead. May be NULL. */
    const struct goc_object_spec *object;
};

/* Ends with NULL. */
extern const struct goc_library *const goc_libraries[];

/* At most once in each `read`. It conceals credentials in the text. An `age` of 0 becomes the goroutine's wait. */
CF_MUST enum cf_status goc_add_request(struct goc_service_reader *reader, struct goc_request request,
                                       struct goc_request **out);

/* Repeats and NULL are dropped. */
CF_MUST enum cf_status goc_add_connection(struct goc_service_reader *reader, const struct goc_connection *connection);

/* The pool that `object` has for `host`, which may be NULL. It is added if it is new. */
CF_MUST enum cf_status goc_pool_of(struct goc_service_reader *reader, enum goc_pool_kind kind, struct goc_value object,
                                   const char *host, struct goc_pool **out);

/* The nanoseconds since a time in Unix nanoseconds; 0 if either end is unknown. */
int64_t goc_age_since(const struct goc_service_reader *reader, int64_t start);

/* An age for a request that began by `time`. 0 if that tells nothing: on a busy connection an old one would look new.
 */
int64_t goc_age_at_least(const struct goc_service_reader *reader, const struct goc_goroutine *goroutine, int64_t time);

/* Unix nanoseconds for a time of which only the second is known; 0 if that makes no sense. */
static inline int64_t goc_middle_of_second(int64_t unix_seconds)
{
    return unix_seconds > 0 && unix_seconds <= UINT32_MAX ? unix_seconds * GOC_SECOND + GOC_SECOND / 2 : 0;
}

/* A time.Time in Unix nanoseconds; 0 if it is zero or has failed. */
int64_t goc_unix_time(struct goc_value time);

static inline bool goc_is_in(const struct goc_service_reader *reader, const struct goc_goroutine *goroutine,
                             const char *functions)
{
    return goc_call_among(reader->rt, goroutine->stack, functions) != NULL;
}

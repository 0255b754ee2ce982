/* All that the requests section shows, as plain data. */
#pragma once

#include "analyzer/analysis/requests/requests.h"
#include "analyzer/report/common/section.h"

/* Requests of one kind to the same route, or with the same statement. */
struct goc_route {
    const char *text;        /* "/orders/{id}"; may be NULL */
    goc_request_vec members; /* the oldest first */
};

struct goc_routes {
    CF_VEC(struct goc_route *) all; /* incoming ones first, then by their oldest member */
};

struct goc_request_details {
    const struct goc_flat_context *context; /* NULL if it has none */
    const char *context_text;               /* for text only; NULL if there is nothing to tell */
    const char *resource;                   /* what its goroutine waits on, without the program's data; may be NULL */
};

struct goc_requests_view {
    const struct goc_service *service;
    struct goc_routes routes;
    struct cf_map details; /* by the address of a request that is shown */
    size_t routes_shown;   /* in text, as is the next */
    size_t members_shown;

    struct goc_goroutine_work crashed; /* of the goroutine at fault, if there is one */
    struct goc_request_details crash_details;
};

static inline const struct goc_request_details *goc_details_of_request(const struct goc_requests_view *view,
                                                                       const struct goc_request *request)
{
    static const struct goc_request_details none;
    const struct goc_request_details *details = cf_map_get(&view->details, (uintptr_t)request);
    return details != NULL ? details : &none;
}

/* `requests` need not be in order. */
CF_MUST enum cf_status goc_group_routes(struct cf_arena *arena, struct goc_request *const *requests, size_t count,
                                        struct goc_routes *out);

void goc_describe_service(const struct goc_report *report, const struct goc_requests_view *view, struct goc_sink *out);
void goc_present_service(const struct goc_report *report, const struct goc_requests_view *view, struct goc_doc *doc);
void goc_present_connections(const struct goc_report *report, const struct goc_service *service, struct goc_doc *doc);

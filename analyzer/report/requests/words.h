/* The words for requests, pools and connections, the same in every part of a report. */
#pragma once

#include "analyzer/report/common/service.h"
#include "analyzer/report/requests/view.h"

const char *goc_request_kind_name(enum goc_request_kind kind);

/* "waits for a connection" and the like; for an incoming request, the state of its goroutine. */
const char *goc_request_state(const struct goc_request *request);

/* Whether its method is one of a fixed few, and so not the program's data. */
bool goc_has_fixed_method(const struct goc_request *request);

/* The line of the program's own that it is at, or that its first call is at if it has handed the work on. */
const struct goc_call *goc_request_call(const struct goc_request *request);

/* Adds "GET /orders?page=3 from 127.0.0.1:47058". */
void goc_say_request(struct goc_doc *doc, const struct goc_request *request);

/* Adds "10 x GET /orders from 127.0.0.1, the oldest for 2 s". */
void goc_say_route(struct goc_doc *doc, const struct goc_route *route);

/* A line for each of the first few routes, which ends with where they are. */
void goc_present_routes(struct goc_doc *doc, const struct goc_routes *routes);

/* Adds "2 s", or "4m10s". */
void goc_say_age(struct goc_doc *doc, int64_t age);

/* NULL if it has none. */
const char *goc_pool_name(const struct goc_pool *pool, bool redact);

/* Adds its name, or else its type and address. */
void goc_say_pool(struct goc_doc *doc, const struct goc_pool *pool, bool redact);

/* Adds "4 of 4 in use". */
void goc_say_use(struct goc_doc *doc, enum goc_style style, const struct goc_pool *pool);

/* Lines that say who has the connections that are in use. */
void goc_present_leases(struct goc_doc *doc, const struct goc_pool *pool);

/* Its own keys, without those of its context. */
void goc_describe_request(struct goc_sink *out, const struct goc_request *request);

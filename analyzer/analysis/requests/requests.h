/*
 * The requests in flight, with connections and pools. This runs the folders below it:
 *
 *     model/      the plain data
 *     libraries/  a file for each library, which finds its objects on the stacks
 */
#pragma once

#include "analyzer/analysis/requests/model/model.h"
#include "analyzer/target/target.h"
#include "analyzer/values/format/context.h"

/* Computed on first use. NULL without a runtime, when out of memory, or if the question was stopped. */
const struct goc_service *goc_service(struct goc_target *target);

/* These read the target and allocate in the question's arena. They give NULL if there is no context. */

/* With what the handler's middleware has added. A value that repeats the request's credentials is concealed. */
const struct goc_flat_context *goc_request_context(struct goc_runtime *rt, const struct goc_request *request);

/* The same for any goroutine. `serves` may be NULL. */
const struct goc_flat_context *goc_goroutine_context(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                                     const struct goc_request *serves);

/* The headers of an HTTP request, or the metadata of a gRPC call. */
#pragma once

#include "analyzer/analysis/requests/model/model.h"

struct goc_header_visitor {
    bool (*wants)(const char *name);
    void (*visit)(void *context, const char *name, const char *value);
    void *context;
};

/* Visits each value of the wanted headers. It fails if some could not be read; a request without any is no failure. */
CF_MUST enum cf_status goc_visit_headers(const struct goc_request *request, const struct goc_header_visitor *visitor);

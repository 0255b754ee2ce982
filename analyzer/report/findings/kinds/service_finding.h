/* What the findings about requests share. */
#pragma once

#include "analyzer/analysis/requests/unclosed.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/requests/words.h"

/* NULL if the runtime could not be read. */
const struct goc_service *goc_service_of(const struct goc_finder *finder);

/* A finding's subject: what it is about, and the requests that suffer. */
struct goc_affected {
    const void *cause;
    size_t calls;
    size_t incoming;          /* requests that those calls are for */
    struct goc_routes routes; /* of those, and of the calls that are for none */
    goc_location_vec unclosed;
};

/* Sets the subject, the call and the next step. `calls` give the goroutines, and all who wait with them the victims. */
CF_MUST enum cf_status goc_blame_calls(struct goc_finder *finder, const void *cause, const goc_request_vec *calls,
                                       struct goc_finding *finding);

/* After goc_blame_calls: adds to the subject the calls that may have opened what was never closed. */
CF_MUST enum cf_status goc_suggest_unclosed(struct goc_finder *finder, enum goc_closable what,
                                            struct goc_finding *finding);
void goc_present_unclosed(struct goc_doc *doc, const struct goc_affected *affected);

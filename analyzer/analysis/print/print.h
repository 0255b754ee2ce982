/* Answers `gocore print`: decides which variable each name means, and evaluates the expression. */
#pragma once

#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/target/target.h"
#include "analyzer/values/variables/locals.h"

struct goc_print_request {
    const char *expression;
    int64_t goroutine; /* -1 for the one that crashed */
    int64_t frame;     /* -1 for the innermost of the program's own that has the variable */
};

struct goc_answer {
    struct goc_value value;
    const struct goc_call *call; /* whose locals were used; NULL if none were */
    uint64_t goroutine;
    size_t frame;
    enum goc_value_source source; /* of the least sure of those locals */
};

CF_MUST enum cf_status goc_answer_print(struct goc_target *target, struct goc_print_request request,
                                        struct cf_error *error, struct goc_answer *out);

/* What is in scope beside the fields of an evaluator's subject. */
struct goc_global_scope {
    struct goc_target *target;
    const char *type; /* the subject's, for the error */
    struct cf_error *error;
};

/* An evaluator's `resolve`, with a goc_global_scope for its context. */
CF_MUST enum cf_status goc_resolve_global(void *context, const char *name, struct goc_value *out, size_t *used);

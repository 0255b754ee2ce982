/* Answers `gocore print`: decides which variable each name means, and evaluates the expression. */
#pragma once

#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/target/target.h"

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
};

CF_MUST enum cf_status goc_answer_print(struct goc_target *target, struct goc_print_request request,
                                        struct cf_error *error, struct goc_answer *out);

/* The global that a dotted name starts with, and how much of the name that took. CF_NOT_FOUND leaves `error` alone. */
CF_MUST enum cf_status goc_resolve_global(struct goc_target *target, const char *name, struct cf_error *error,
                                          struct goc_value *out, size_t *used);

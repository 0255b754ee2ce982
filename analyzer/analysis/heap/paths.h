/* Why an object is alive: the shortest chain of pointers from a root. */
#pragma once

#include "analyzer/analysis/heap/census.h"

struct goc_link {
    const char *step; /* from the link before, in source terms */
    const char *type;
    cf_addr addr;
    uint64_t size;
};

struct goc_path {
    const struct goc_root *root;
    const char *expression; /* "main.sessions.byToken[…].Buf" */
    const char *example;    /* the nearest of them, for `print`; may be NULL */
    bool recursive;         /* the tally includes objects that these lead to */
    struct goc_tally tally; /* the objects that are reached this way; `links` lead to the nearest */
    CF_VEC(struct goc_link) links;
    uint64_t elided; /* links left out before links[elided_at] */
    size_t elided_at;
};

enum goc_path_outcome {
    GOC_PATH_FOUND,
    GOC_PATH_GARBAGE,
    GOC_PATH_FREE,
    GOC_PATH_NOT_HEAP,
    GOC_PATH_NO_SUCH_TYPE,
};

struct goc_paths {
    enum goc_path_outcome outcome;
    CF_VEC(struct goc_path) all; /* the most bytes first */
    size_t omitted;
};

/*
 * `wanted` is an address that starts with 0x, or a name from the table of types. CF_USAGE for a malformed address or an
 * ambiguous name. The result is in the question's arena.
 */
CF_MUST enum cf_status goc_find_paths(struct goc_query *query, const struct goc_census *census, const char *wanted,
                                      size_t most, struct cf_error *error, struct goc_paths *out);

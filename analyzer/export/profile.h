/* Builds a profile for `go tool pprof`. It keeps its first failure, so check only goc_profile_write. */
#pragma once

#include "analyzer/runtime/stack/callers.h"
#include "analyzer/target/target.h"

#include <stdio.h>

enum {
    GOC_MAX_SAMPLE_TYPES = 4
};

struct goc_sample_type {
    const char *name; /* "inuse_space" */
    const char *unit; /* "bytes" */
};

struct goc_profile_kind {
    struct goc_sample_type types[GOC_MAX_SAMPLE_TYPES]; /* those with a name count */
    const char *default_type;                           /* NULL for the last */
    struct goc_sample_type period_type;
    int64_t period;
};

struct goc_sample_label {
    const char *key;
    const char *text; /* NULL for a number */
    int64_t number;
};

struct goc_profile;

CF_MUST enum cf_status goc_profile_open(const struct goc_target *target, const struct goc_profile_kind *kind,
                                        struct goc_profile **out);
void goc_profile_close(struct goc_profile *profile);

/* These give a location's id, the same for the same arguments. `calls` are inlined into each other, innermost first. */
uint64_t goc_profile_location(struct goc_profile *profile, cf_addr pc, const struct goc_location *const *calls,
                              size_t count);
/* A node that is no code, such as a root or a type. */
uint64_t goc_profile_named_location(struct goc_profile *profile, const char *name);

/* `locations` run from the leaf to the root; `values` has one per sample type. All are copied. */
void goc_profile_sample(struct goc_profile *profile, const uint64_t *locations, size_t count, const int64_t *values);
/* The same for a stack, with one location for each physical frame. */
void goc_profile_sample_callers(struct goc_profile *profile, const struct goc_callers *callers, const int64_t *values);
/* Adds to the latest sample. */
void goc_profile_label(struct goc_profile *profile, struct goc_sample_label label);

void goc_profile_comment(struct goc_profile *profile, const char *text);

/* Gzipped, or as protobuf text. A write error is left on `stream`. */
CF_MUST enum cf_status goc_profile_write(struct goc_profile *profile, bool text, FILE *stream);

/* Files for Go's own tools. */
#pragma once

#include "analyzer/export/profile.h"

struct goc_export_options {
    bool text;   /* a profile as protobuf text */
    bool redact; /* leave out all that the program's data could have reached */
    bool all;    /* what the program's own profile would leave out too */
};

/* Opens and fills a profile. The caller closes `*out`, also after a failure. */
typedef enum cf_status goc_profile_builder(struct goc_target *target, const struct goc_export_options *options,
                                           struct cf_error *error, struct goc_profile **out);
typedef enum cf_status goc_export_writer(struct goc_target *target, const struct goc_export_options *options,
                                         FILE *stream, struct cf_error *error);

/* A kind has one of the two functions. Both need target->rt. */
struct goc_export_kind {
    const char *name;
    goc_profile_builder *build_profile;
    goc_export_writer *write;
    bool binary;       /* not for a terminal */
    bool unredactable; /* it makes no sense without the program's data */
};

/* NULL if there is no such kind. */
const struct goc_export_kind *goc_export_kind_named(const char *name);

/* What the result lacks goes to the target's warnings. A write error is left on `stream`. */
CF_MUST enum cf_status goc_export(struct goc_target *target, const struct goc_export_kind *kind,
                                  const struct goc_export_options *options, FILE *stream, struct cf_error *error);

goc_export_writer goc_write_traceback;
goc_export_writer goc_write_trace;
goc_export_writer goc_write_trace_text;
goc_profile_builder goc_build_goroutine_profile;
goc_profile_builder goc_build_heap_profile;
goc_profile_builder goc_build_allocs_profile;
goc_profile_builder goc_build_block_profile;
goc_profile_builder goc_build_mutex_profile;

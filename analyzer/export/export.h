/* Files for Go's own tools. */
#pragma once

#include "analyzer/export/profile.h"

struct goc_export_options {
    bool text;   /* a profile as protobuf text */
    bool redact; /* leave out all that the program's data could have reached */
    bool all;    /* the runtime's own goroutines too */
};

/* A kind has one of the two functions. Both need target->rt. */
struct goc_export_kind {
    const char *name;
    /* Opens and fills a profile. `*out` is closed by the caller, also after a failure. */
    enum cf_status (*build_profile)(struct goc_target *target, const struct goc_export_options *options,
                                    struct cf_error *error, struct goc_profile **out);
    enum cf_status (*write)(struct goc_target *target, const struct goc_export_options *options, FILE *stream,
                            struct cf_error *error);
    bool binary;       /* not for a terminal */
    bool unredactable; /* it makes no sense without the program's data */
};

/* Files for Go's own tools. An export is prepared first, which does all the reading, and written afterwards. */
#pragma once

#include "analyzer/export/profiles.h"

struct goc_export_options {
    bool text;   /* a profile as protobuf text */
    bool redact; /* leave out all that the program's data could have reached */
    bool all;    /* add what the program's own profile would leave out */
};

enum goc_export_format {
    GOC_EXPORT_TRACEBACK,
    GOC_EXPORT_PROFILE,
    GOC_EXPORT_TRACE,
};

struct goc_export_kind {
    const char *name;
    enum goc_export_format format;
    goc_profile_builder *build_profile; /* NULL unless it is a profile */
    bool binary;                        /* not for a terminal */
    bool unredactable;                  /* it makes no sense without the program's data */
    bool walks_heap;
};

/* NULL if there is no such kind. */
const struct goc_export_kind *goc_export_kind_named(const char *name);

/* It borrows from the target and from the current question, so close it before either ends. */
struct goc_export;

/* What the result lacks goes to the question's warnings. `*out` is set only on success. */
CF_MUST enum cf_status goc_export_prepare(struct goc_target *target, const struct goc_export_kind *kind,
                                          const struct goc_export_options *options, struct cf_error *error,
                                          struct goc_export **out);

/* Reads nothing from the target. A write error is left on `stream`. */
CF_MUST enum cf_status goc_export_write(struct goc_export *export, FILE *stream);

/* Takes NULL too. */
void goc_export_close(struct goc_export *export);

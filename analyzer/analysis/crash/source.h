/* The source lines around a location. */
#pragma once

#include "analyzer/binary/program.h"

struct goc_source_line {
    int32_t number;
    const char *text;
};

struct goc_source_listing {
    const char *path;
    CF_VEC(struct goc_source_line) lines; /* empty if the file is not there */
    bool newer_than_binary;
};

/*
 * Looks under `source_dir`, which may be NULL, for ever shorter ends of the file's path; then at the path itself.
 * `built` is when the binary was last modified, or 0.
 */
CF_MUST enum cf_status goc_list_source(struct cf_arena *arena, const struct goc_location *location,
                                       const char *source_dir, int64_t built, struct goc_source_listing *out);
/* The same for all lines up to the location's. */
CF_MUST enum cf_status goc_list_source_up_to(struct cf_arena *arena, const struct goc_location *location,
                                             const char *source_dir, struct goc_source_listing *out);

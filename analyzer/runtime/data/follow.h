/* Field paths for the types of libraries, which hide much behind interfaces and are read by the thousand. */
#pragma once

#include "analyzer/runtime/access/value.h"

/*
 * Like goc_field, but a path also leads through interfaces, atomic.Value and atomic.Pointer, and is bound to offsets
 * once per type. `paths` must be a literal, since its address is the key. Of "a|b", the first that exists is taken.
 */
struct goc_value goc_follow(struct goc_value value, const char *paths);

/* What an interface, an atomic wrapper or a pointer leads to, through any number of them. */
struct goc_value goc_referent(struct goc_value value);

enum {
    GOC_PREFETCH_BATCH = 32
};

/*
 * Starts to fetch all that `path` leads through from up to a batch of objects of one type, so that their cache misses
 * overlap. An object may be 0.
 */
void goc_prefetch_path(struct goc_runtime *rt, const struct goc_type *type, const cf_addr *objects, size_t count,
                       const char *path);

/* A number or boolean. */
CF_MUST enum cf_status goc_follow_int(struct goc_value value, const char *paths, int64_t *out);
/* One that some versions of the library lack. It gives 0 for those, and fails where the memory cannot be read. */
CF_MUST enum cf_status goc_follow_optional(struct goc_value value, const char *paths, int64_t *out);
/* Fails if the field is missing or lost. An empty string gives NULL. */
CF_MUST enum cf_status goc_require_text(struct goc_value record, const char *paths, const char **out);

/* For what a report can do without. NULL if the string is empty, missing or lost, so that must not become a claim. */
const char *goc_follow_text(struct goc_value value, const char *paths);
/* The address of the referent, or likewise 0. */
cf_addr goc_follow_addr(struct goc_value value, const char *paths);

static inline bool goc_is_type(struct goc_value value, const char *name)
{
    return value.status == CF_OK && strcmp(value.type->name, name) == 0;
}

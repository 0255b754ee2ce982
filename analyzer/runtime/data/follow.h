/* Field paths for the types of libraries, which hide much behind interfaces and are read by the thousand. */
#pragma once

#include "analyzer/runtime/access/value.h"

/*
 * Like goc_field, but a path also leads through interfaces, atomic.Value and atomic.Pointer, and each step is looked up
 * once per type. `paths` must be a literal, since its address is the key. Of "a|b", the first that exists is taken.
 */
struct goc_value goc_follow(struct goc_value value, const char *paths);

/* What an interface, an atomic wrapper or a pointer leads to, through any number of them. */
struct goc_value goc_referent(struct goc_value value);

/* For fields whose absence is no news: these give 0, or NULL for an empty string too, if the value has failed. */
int64_t goc_follow_int(struct goc_value value, const char *paths);
const char *goc_follow_text(struct goc_value value, const char *paths);
/* The address of the referent. */
cf_addr goc_follow_addr(struct goc_value value, const char *paths);

static inline bool goc_is_type(struct goc_value value, const char *name)
{
    return value.status == CF_OK && strcmp(value.type->name, name) == 0;
}

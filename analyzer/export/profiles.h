/* The kinds of profile. All but the goroutines' need `target->rt`. */
#pragma once

#include "analyzer/export/profile.h"

struct goc_profile_options {
    bool redact; /* leave out all that the program's data could have reached */
    bool all;    /* add what the program's own profile would leave out */
};

/* Opens and fills a profile. The caller closes `*out`, also after a failure. */
typedef enum cf_status goc_profile_builder(struct goc_target *target, const struct goc_profile_options *options,
                                           struct cf_error *error, struct goc_profile **out);

goc_profile_builder goc_build_goroutine_profile;
goc_profile_builder goc_build_heap_profile;
goc_profile_builder goc_build_allocs_profile;
goc_profile_builder goc_build_block_profile;
goc_profile_builder goc_build_mutex_profile;

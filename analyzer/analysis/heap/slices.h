/* What a slice or string says of the array that it points into. */
#pragma once

#include "analyzer/analysis/heap/census.h"

struct goc_window {
    uint64_t offset; /* in the array; like the next two, in bytes */
    uint64_t used;
    uint64_t capacity;
    uint64_t length; /* in elements */
    bool is_string;
};

#define GOC_WHOLE_WINDOW ((struct goc_window){ .used = UINT64_MAX })

static inline bool goc_is_outside(struct goc_window window, uint64_t offset)
{
    return offset - window.offset >= window.used;
}

/* False unless `word` of `holder` starts a slice or string that lies within `array`. */
bool goc_window_in_object(const struct goc_census *census, struct goc_object holder, uint32_t word,
                          struct goc_object array, struct goc_window *out);

/* The same for a root's pointer. A frame may keep the length elsewhere, so for a local it is false if in doubt. */
bool goc_window_in_root(const struct goc_census *census, const struct goc_root_ref *ref, struct goc_window *out);

/* The part of a live object that is within the length of its slice. All of it, unless that is its only holder. */
struct goc_window goc_window_of_array(const struct goc_census *census, struct goc_object array);

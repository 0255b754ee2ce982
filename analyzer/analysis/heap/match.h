/* Whether an object, and what it points to, could have a type. It takes the types that are known already for true. */
#pragma once

#include "analyzer/analysis/heap/census_model.h"

struct goc_matcher {
    struct goc_census *census;
    uint64_t steps;    /* in all */
    unsigned evidence; /* the pointers that led to what the type says, in the last match */
};

/* `layout` is that of a value or a map. */
bool goc_matches(struct goc_matcher *matcher, struct goc_object object, struct goc_object_layout *layout);

/* Where a map's header points to its storage, in every release: after a count and a seed. */
static inline uint64_t goc_storage_offset(const struct goc_objects *objects)
{
    return objects->word_size + sizeof(uint64_t);
}

static inline bool goc_could_be_map(const struct goc_objects *objects, struct goc_object object)
{
    const struct goc_heap_span *span = goc_span_of(objects, object);
    return span->bytes != NULL && span->object_size == (objects->word_size == 8 ? 48 : 32);
}

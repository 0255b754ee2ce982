/*
 * Types for the objects that are left, by their shape. Without DWARF that is all that only globals and frames lead to.
 * An object gets a type only if no other type of the program fits it, and what it points to, as well.
 */
#pragma once

#include "analyzer/analysis/heap/census.h"

/* Finds the maps whose groups have a type by their allocation headers. It may give origins to the roots' references. */
CF_MUST enum cf_status goc_infer_maps(struct goc_census *census, struct goc_typer *typer);

CF_MUST enum cf_status goc_infer_types(struct goc_census *census, struct goc_typer *typer);

/* A step of that, on amd64: tries the types that the code names beside each global. */
CF_MUST enum cf_status goc_infer_globals(struct goc_census *census, struct goc_typer *typer);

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

/* The census as data: the graph of live objects, their types, and the sums. */
#pragma once

#include "analyzer/analysis/heap/links.h"
#include "analyzer/analysis/heap/roots.h"
#include "analyzer/target/target.h"

struct goc_type_row {
    const char *name;
    struct goc_tally tally;        /* a tiny object counts as one, although it shares its block */
    struct goc_tally guessed;      /* the part of that whose type is a guess */
    const struct cf_interned *key; /* the `name` of its layouts */
    bool untyped;
    uint64_t object_size; /* of untyped objects; 0 for large ones */
};

/* Memory that these two roots both reach, and perhaps others too. */
struct goc_shared_row {
    const struct goc_root *roots[2];
    struct goc_tally tally;
};

struct goc_census {
    bool incomplete; /* pointers were lost with a part of the core, so some of the garbage may be live */
    struct goc_tally live;
    struct goc_tally garbage;
    struct goc_tally untyped;
    struct goc_tally guessed;
    struct goc_tally shared;
    /* Each list has the most bytes first. */
    CF_VEC(struct goc_type_row) types;
    CF_VEC(const struct goc_root *) roots;
    CF_VEC(struct goc_shared_row) sharers;

    /* The graph itself, for questions about paths. */
    struct goc_objects objects;
    struct goc_object_layouts layouts;
    struct goc_root_set root_set;
    const struct goc_id_table *tags; /* as the typer's; set for every live object */
    const struct goc_links *links;
    const uint64_t *guessed_ids;         /* a bit per id: its type is a guess */
    const struct goc_tiny_piece *pieces; /* by id */
    size_t piece_count;
    uint16_t **tiny_bytes;                        /* as the typer's */
    CF_VEC(struct goc_object) kept_by_finalizers; /* have a finalizer, and are reached from no other root */
};

static inline const struct goc_object_layout *goc_layout_of_id(const struct goc_census *census, uint32_t id)
{
    return goc_layout_of_tag(&census->layouts, goc_id_get(census->tags, id));
}

static inline const struct goc_object_layout *goc_layout_of_object(const struct goc_census *census,
                                                                   struct goc_object object)
{
    return goc_layout_of_id(census, goc_object_id(&census->objects, object));
}

static inline bool goc_is_live(const struct goc_census *census, uint32_t id)
{
    return goc_has_link(census->links, id);
}

/* The root's pointer by which marking came to a live object; NULL if it came from another object. */
static inline struct goc_root_ref *goc_ref_holding(const struct goc_census *census, uint32_t id)
{
    struct goc_back_link link = goc_link_of(census->links, id);
    return link.by_root ? &census->root_set.refs.items[link.from] : NULL;
}

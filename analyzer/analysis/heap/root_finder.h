/* Tells in which variable each pointer of a scan lies, and starts typing from it. */
#pragma once

#include "analyzer/analysis/heap/roots.h"
#include "analyzer/values/variables/variables.h"

enum {
    GOC_NO_ROOT = INT32_MAX
};

/* What is known of one of the scan's pointers. */
struct goc_attribution {
    const struct goc_origin *origin;
    uint32_t offset;
    uint32_t root;
    bool measured; /* it starts a slice or string, and the next two are known */
    uint32_t length;
    uint32_t capacity;
};

/* Memory whose type is known. `base` is where the origin would start if all of it were there. */
struct goc_typed_region {
    struct goc_range range;
    cf_addr base;
    const struct goc_origin *origin;
    uint32_t root;
};

struct goc_root_finder {
    struct goc_runtime *rt;
    struct cf_arena *arena; /* of the result */
    struct goc_typer *typer;
    struct goc_root_set *root_set;
    struct goc_root_scan scan;                   /* its arena holds the rest too */
    struct cf_intern_table names;                /* by root */
    CF_VEC(struct goc_attribution) attributions; /* parallel to scan.pointers */
    CF_VEC(struct goc_typed_region) regions;     /* still to be looked at */

    /* For goroutines. */
    struct cf_map sites;
    CF_VEC(uint32_t) frame_roots;
};

/* The root's index; it is added if it is new. */
CF_MUST enum cf_status goc_root_named(struct goc_root_finder *f, const char *name, enum goc_root_kind kind,
                                      uint32_t *out);

/* Call it after each scan. `scanned` is the stack or the static data. */
CF_MUST enum cf_status goc_begin_attributing(struct goc_root_finder *f, struct goc_range scanned);

size_t goc_first_pointer_from(const struct goc_root_scan *scan, cf_addr addr);

/*
 * Attributes the pointers within `region` to it, and starts typing from them. Only those that the collector takes for
 * live count, and each only once. `variable` is NULL if the origin is in one piece.
 */
CF_MUST enum cf_status goc_attribute(struct goc_root_finder *f, struct goc_typed_region region,
                                     const struct goc_variable *variable, cf_addr cfa);

/* Queues the stack or static memory that typed pointers led to, under the root that pointed there. */
CF_MUST enum cf_status goc_adopt_outside_views(struct goc_root_finder *f, const struct goc_attribution *from);

/* Attributes all that is queued. */
CF_MUST enum cf_status goc_attribute_regions(struct goc_root_finder *f);

/* Adds one of the scan's pointers to the result, if it leads to an object. */
CF_MUST enum cf_status goc_add_root_ref(struct goc_root_finder *f, size_t index, struct goc_attribution known);

CF_MUST enum cf_status goc_find_goroutine_roots(struct goc_root_finder *f);

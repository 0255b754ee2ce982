/* GC roots, grouped under the names that people know: a global or a function. */
#pragma once

#include "analyzer/analysis/heap/typer.h"
#include "analyzer/runtime/heap/roots.h"

enum goc_root_kind {
    GOC_ROOT_GLOBAL,
    GOC_ROOT_FUNCTION, /* its frames in all goroutines */
    GOC_ROOT_RUNTIME,  /* finalizers and the like */
};

struct goc_tally {
    uint64_t objects;
    uint64_t bytes;
};

static inline void goc_tally_add(struct goc_tally *tally, uint64_t objects, uint64_t bytes)
{
    tally->objects += objects;
    tally->bytes += bytes;
}

struct goc_root {
    const char *name;
    enum goc_root_kind kind;
    uint64_t goroutines;
    const struct goc_g *last_goroutine;
    uint64_t stack_bytes;      /* of those goroutines */
    struct goc_tally retained; /* what no other root reaches */
};

/* A variable, or a value on the stack or in static data that one leads to. */
struct goc_origin {
    const struct goc_origin *parent;
    uint64_t parent_offset;
    const char *name; /* of a local; NULL otherwise */
    struct goc_object_layout *layout;
    cf_addr map; /* where it is the header of a map, its address */
};

/* One pointer from a root into the heap. */
struct goc_root_ref {
    struct goc_object object;
    cf_addr at;
    const struct goc_origin *origin; /* NULL if unknown */
    uint32_t offset;                 /* within the origin */
    uint32_t inner;                  /* how far into the object it points */
    uint32_t length;                 /* of a slice or string; UINT32_MAX if unknown */
    uint32_t capacity;
    uint32_t root;
    bool unsure; /* found by a conservative scan, and in no variable */
};

struct goc_root_set {
    CF_VEC(struct goc_root) all;
    CF_VEC(struct goc_root_ref) refs;
    CF_VEC(struct goc_object) finalizable; /* the objects that have a finalizer */
    uint32_t finalizers;                   /* the root that stands for those */
    bool incomplete;
};

/* Finds all roots, in the arena of the typer's layouts, and starts `typer` on those whose type is known. */
CF_MUST enum cf_status goc_find_roots(struct goc_typer *typer, struct goc_root_set *out);

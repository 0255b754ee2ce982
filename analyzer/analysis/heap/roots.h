/* The roots as people know them, a global or a function, and each pointer that they hold into the heap. */
#pragma once

#include "analyzer/analysis/heap/typer.h"
#include "analyzer/runtime/heap/roots.h"

enum goc_holder_kind {
    GOC_HOLDER_GLOBAL,
    GOC_HOLDER_FUNCTION, /* its frames in all goroutines */
    GOC_HOLDER_RUNTIME,  /* finalizers and the like */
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

struct goc_holder {
    const char *name;
    enum goc_holder_kind kind;
    uint64_t goroutines;
    const struct goc_g *last_goroutine;
    struct goc_tally retained; /* what no other holder reaches */
};

/* A variable, or a value on the stack or in static data that one leads to. */
struct goc_origin {
    const struct goc_origin *parent;
    uint64_t parent_offset;
    const char *name; /* of a local; NULL otherwise */
    struct goc_shape *shape;
};

struct goc_hold {
    struct goc_object object;
    cf_addr at;
    const struct goc_origin *origin; /* NULL if unknown */
    uint32_t offset;                 /* within the origin */
    uint32_t holder;
    bool unsure; /* found by a conservative scan, and in no variable */
};

struct goc_holders {
    CF_VEC(struct goc_holder) all;
    CF_VEC(struct goc_hold) holds;
    bool incomplete;
};

/* Finds all roots, in the runtime's arena, and starts `typer` on those whose type is known. */
CF_MUST enum cf_status goc_find_holders(struct goc_typer *typer, struct goc_holders *out);

/* Appends what follows the holder's name on the way to this pointer: ".byToken", or ": conn.buf" for a local. */
void goc_spell_hold(struct goc_shapes *shapes, const struct goc_holders *holders, const struct goc_hold *hold,
                    struct cf_text *text);

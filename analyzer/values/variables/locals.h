/*
 * The arguments and locals of a goroutine's calls, inlined ones included:
 *
 *     struct goc_call_walk walk;
 *     for (goc_calls_begin(&walk, rt, g); goc_calls_next(&walk);)
 *         goc_read_locals(&walk, arena, &locals)
 */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/stack/unwind.h"
#include "analyzer/types/variable.h"

struct goc_call_walk {
    struct goc_unwinder u;
    struct goc_frame callee; /* the physical frame before; its site is NULL at the first */
    size_t level;            /* of the current call, among the frame's locations */
    uint64_t count;          /* of the calls so far, the current one included */
};

void goc_calls_begin(struct goc_call_walk *walk, struct goc_runtime *rt, const struct goc_g *g);
bool goc_calls_next(struct goc_call_walk *walk);

static inline const struct goc_location *goc_walk_location(const struct goc_call_walk *walk)
{
    return &walk->u.frame.site->locations[walk->level];
}

/* Where the value of a variable comes from. */
enum goc_value_source {
    GOC_AS_KEPT,   /* the place that DWARF names */
    GOC_AS_PASSED, /* what the function was called with; it may have assigned to the argument since */
    GOC_AS_GUESSED,
};

/* NULL for a value that was kept. */
static inline const char *goc_source_name(enum goc_value_source source)
{
    return source == GOC_AS_PASSED ? "passed" : source == GOC_AS_GUESSED ? "guessed" : NULL;
}

struct goc_local {
    const struct goc_variable *variable;
    struct goc_value value; /* has no bytes unless `available` */
    bool available;         /* at least in part */
    bool shadowed;
    enum goc_value_source source;
};

struct goc_locals {
    CF_VEC(struct goc_local) all;
};

/* Appends those that are declared at the current call. Without DWARF there are none. */
CF_MUST enum cf_status goc_read_locals(const struct goc_call_walk *walk, struct cf_arena *arena,
                                       struct goc_locals *out);

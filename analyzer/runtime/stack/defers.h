/* Deferred calls that have not run yet. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

enum {
    GOC_MAX_OPEN_DEFERS = 8
};

struct goc_defer {
    cf_addr closure;
    cf_addr sp; /* of the frame that deferred it */
};

struct goc_defers {
    CF_VEC(struct goc_defer) all;
};

/* Appends those that are linked from the g, newest first. */
CF_MUST enum cf_status goc_linked_defers(struct goc_runtime *rt, const struct goc_g *g, struct cf_arena *arena,
                                         struct goc_defers *out);

/*
 * The closures that the compiler keeps in a frame itself, with no record; gives their number. The frame's function must
 * have set up its frame.
 */
size_t goc_open_coded_defers(const struct goc_runtime *rt, const struct goc_func *func, cf_addr varp,
                             cf_addr closures[GOC_MAX_OPEN_DEFERS]);

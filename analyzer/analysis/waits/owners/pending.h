/* Weighs what the frames and deferred calls of one goroutine say, from the outermost frame inwards. */
#pragma once

#include "analyzer/analysis/waits/owners/candidates.h"
#include "analyzer/analysis/waits/owners/closures.h"
#include "analyzer/analysis/waits/owners/frames.h"
#include "analyzer/runtime/stack/defers.h"

struct goc_release_reader {
    struct goc_frames frames;
    const struct goc_waits *waits;
    unsigned wanted;
    uint32_t *slots; /* by resource and release: where `pending` has it, if it does */
    struct goc_closure_releases deferred;

    /* Of the goroutine at hand. */
    const struct goc_g *g;
    CF_VEC(struct goc_pending) pending;
    struct goc_candidates *out;
    size_t first_lost;
    struct goc_defers linked;                             /* those of the frames not yet visited */
    const struct goc_step *doubted_in[GOC_RELEASE_COUNT]; /* the innermost frame that may have released any lock */
    bool all_released;
};

/* Appends its pending releases. The reader's frames must have been planned for its stack. */
CF_MUST enum cf_status goc_read_pending(struct goc_release_reader *r, const struct goc_g *g,
                                        struct goc_candidates *out);

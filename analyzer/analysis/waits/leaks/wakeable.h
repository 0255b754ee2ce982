/* Which goroutines can still wake: those that wait on something which running code can reach. */
#pragma once

#include "analyzer/analysis/waits/leaks/marking.h"
#include "analyzer/analysis/waits/resources/details.h"

enum goc_proof {
    GOC_PROOF_DONE,
    GOC_PROOF_TOO_COSTLY, /* it was wanted only if cheap */
    GOC_PROOF_TOO_LONG,   /* a chain of goroutines */
    GOC_PROOF_SHRUNK,     /* the core has no heap, or one without it is being made */
    GOC_PROOF_UNREADABLE
};

/* Unless the proof is done, only goroutines on nil channels and empty selects count as leaked. */
struct goc_wakeable {
    enum goc_proof proof;
    bool *leaked;       /* by goroutine */
    bool *from_globals; /* by resource: a global or a timer leads to it */
};

struct goc_marking {
    struct goc_target *target;
    const struct goc_waits *waits;
    const struct goc_resource_details *details;
    bool only_if_cheap;      /* and stop as soon as nothing is left to prove */
    struct goc_reach *reach; /* the caller closes it; NULL if the heap was not marked */
};

/* The result is in the question's arena. */
CF_MUST enum cf_status goc_find_wakeable(struct goc_marking *marking, struct goc_wakeable *out);

/* The result as `proof` of a cf_process, which a later goc_find_wakeable takes in place of the heap. Empty on failure.
 */
struct cf_bytes goc_encode_wakeable(struct cf_arena *arena, const struct goc_waits *waits,
                                    const struct goc_wakeable *wakeable);

/* Whether it waits on nothing that a clock, the kernel or the runtime would end. */
bool goc_needs_other_goroutine(const struct goc_waits *waits, const struct goc_resource_details *details,
                               const struct goc_g *g);

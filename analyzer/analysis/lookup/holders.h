/* Which goroutine still has a few given objects within reach: a bounded search from the stacks, then the globals. */
#pragma once

#include "analyzer/analysis/lookup/slots.h"

struct goc_reference {
    cf_addr object;                        /* that holds the pointer; 0 for a stack or a global */
    const struct goc_goroutine *goroutine; /* from which it is a few pointers away; else NULL */
};

struct goc_holder_search {
    struct cf_map targets;  /* by address, to what `accept` is given. The search does not pass through them */
    struct cf_map barriers; /* other objects that it does not pass through */
    struct cf_map ignored;  /* by goroutine id: those that only look after a target */
    /* Called for the pointers to a target, the nearest first, until it gives true. */
    bool (*accept)(struct goc_runtime *rt, void *target, struct goc_reference reference);
};

enum goc_coverage {
    GOC_COVERED_LITTLE,
    GOC_COVERED_STACKS, /* all that is a few pointers away from a goroutine */
    GOC_COVERED_ALL,    /* what was not accepted is garbage */
};

CF_MUST enum cf_status goc_find_holders(struct goc_runtime *rt, const struct goc_holder_search *search,
                                        enum goc_coverage *out);

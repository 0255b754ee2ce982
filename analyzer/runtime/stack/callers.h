/* A stack as the runtime's profiles and traces hold it: source-level calls, without wrappers, to a fixed depth. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"
#include "corefile/base/limits.h"

enum {
    GOC_MAX_RECORDED_PCS = 1 << 11, /* more than GODEBUG=profstackdepth allows */
    GOC_MAX_CALLERS = GOC_MAX_RECORDED_PCS + CF_MAX_NESTING,
};

struct goc_callers {
    size_t len;
    uint64_t skip;                                     /* calls still to be passed over */
    const char *callee;                                /* the function seen last, kept or not */
    const struct goc_location *calls[GOC_MAX_CALLERS]; /* innermost first */
    const struct goc_site *sites[GOC_MAX_CALLERS];
};

/* Return addresses in the target's memory. */
struct goc_recorded_pcs {
    size_t len;
    cf_addr pcs[GOC_MAX_RECORDED_PCS];
};

CF_MUST enum cf_status goc_recorded_pcs_read(const struct cf_mem *mem, cf_addr addr, uint64_t count,
                                             struct goc_recorded_pcs *out);

/* Those of the goroutine's own stack. As in the runtime, a frame that reaches `depth` keeps its inlined calls. */
void goc_callers_of_goroutine(struct goc_runtime *rt, const struct goc_g *g, size_t depth, struct goc_callers *out);

/* From return addresses that were found by frame pointers, one per physical frame. */
void goc_callers_of_frames(struct goc_runtime *rt, const cf_addr *pcs, size_t count, uint64_t skip,
                           struct goc_callers *out);

/* From those of runtime.Callers, which has one per inlined call too. Where they are missing, they are filled in. */
void goc_callers_of_calls(struct goc_runtime *rt, const cf_addr *pcs, size_t count, struct goc_callers *out);

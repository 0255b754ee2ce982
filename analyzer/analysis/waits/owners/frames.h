/* The frames of a goroutine with what their code says of them, and the addresses of the locks that they use. */
#pragma once

#include "analyzer/analysis/waits/code/frame_facts.h"
#include "analyzer/analysis/waits/code/reader.h"

/* Its addresses are offsets from the top of the stack, so that it serves all goroutines with the same stack. */
struct goc_step {
    const struct goc_site *site;
    const struct goc_frame_facts *facts; /* NULL if its code does nothing of interest */
    const struct cf_regs *regs;
    uint64_t sp;
    uint64_t cfa;
    uint64_t varp;
    bool exact_pc;
    bool defers;
    bool binds;     /* where its indirect calls go may matter, and differ between goroutines */
    bool unwinding; /* a panic or Goexit runs its deferred calls */
    bool waits_on_cond;
    bool inert; /* it tells nothing itself, and only passes values on */
};

/* A zeroed one with the first five fields set is ready. */
struct goc_frames {
    struct goc_runtime *rt;
    struct goc_code_reader *code;
    struct cf_arena *arena;
    const char *question;
    bool binds; /* every frame is read, and its indirect calls are followed to where they go */

    CF_VEC(struct goc_step) steps; /* innermost first */
    bool incomplete;               /* of some stack so far */
    size_t trace_steps;
    struct cf_map facts;
    struct goc_bindings bindings;
};

/* Sets `steps`. Frames of the standard library are left out unless `thorough`. */
CF_MUST enum cf_status goc_plan_frames(struct goc_frames *frames, const struct goc_g *g, bool thorough);

/* The facts of a step in that goroutine, given where its indirect calls go. */
CF_MUST enum cf_status goc_bound_facts(struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                                       const struct goc_frame_facts **out);

/* 0 if the frame no longer has the value. */
cf_addr goc_step_value(const struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                       const struct goc_recipe *recipe);

/*
 * A value that a frame has lost, from the callers that passed it or the callees that got it; 0 if none has it.
 * `awaited` is the lock that the goroutine waits for, or 0.
 */
cf_addr goc_trace_value(struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                        struct goc_symbol symbol, cf_addr awaited);

/* The program's own call at `pc`, not the inlined Lock. */
struct goc_call goc_program_call(struct goc_runtime *rt, cf_addr pc);

/* What of a process the runtime's traceback shows, and where it starts. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/runtime/stack/unwind.h"

/* The Go frames of a walk that are on the goroutine's stack, or those that are not. */
struct goc_printed_frames {
    struct goc_unwinder walk;
    bool own_stack;
};

void goc_begin_printed_frames(struct goc_printed_frames *frames, struct goc_runtime *rt, const struct goc_g *g);

/* Those under "runtime stack:". False if the runtime did not meet a fatal error on that thread's own stack. */
bool goc_begin_runtime_frames(struct goc_printed_frames *frames, struct goc_target *target,
                              const struct cf_thread *thread);

bool goc_next_printed_frame(struct goc_printed_frames *frames);

/* The M that printed the crash; NULL if none did. */
const struct goc_m *goc_dying_m(struct goc_runtime *rt, const struct goc_verdict *verdict);

/* The id of its bubble of testing/synctest; 0 if it is in none. */
uint64_t goc_bubble_of(struct goc_runtime *rt, const struct goc_g *g);

/* Whether the runtime has anything to say of such an end. */
static inline bool goc_prints_crash(const struct goc_verdict *verdict)
{
    return verdict->kind != GOC_CRASH_NONE && verdict->kind < GOC_CRASH_EXIT;
}

/* Names for bugs that stay the same from run to run. The recipe is a promise: docs/triage.md gives it. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"

struct goc_signature {
    const char *hash;           /* 16 hex digits; NULL if there is none */
    CF_VEC(const char *) parts; /* what was hashed: the cause, then functions */
};

/* That of the death; or of a deadlock, if the process was ended from outside or not at all. */
struct goc_signature goc_crash_signature(struct goc_target *target);

/* From the goroutines in the cycle. */
struct goc_signature goc_deadlock_signature(struct goc_runtime *rt, const struct goc_g *const *members, size_t count);

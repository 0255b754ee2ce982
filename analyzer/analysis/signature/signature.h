/* Names for bugs that stay the same from run to run. The recipe is a promise: docs/triage.md gives it. */
#pragma once

#include "analyzer/snapshot/snapshot.h"

struct goc_signature {
    const char *hash;           /* 16 hex digits; NULL if there is none */
    CF_VEC(const char *) parts; /* what was hashed: the cause, then functions */
};

/* The goc_part bits that goc_sign_crash needs besides the verdict. */
unsigned goc_parts_to_sign(const struct goc_verdict *verdict);

/* That of the death; or of a deadlock, if the process was ended from outside or not at all. */
struct goc_signature goc_sign_crash(struct cf_arena *arena, const struct goc_snapshot *snapshot);

/* From where the goroutines that a finding blames are. `cause` is the finding's kind. */
struct goc_signature goc_sign_hang(struct cf_arena *arena, const struct goc_line_tables *tables, const char *cause,
                                   const struct goc_goroutine_set *set);

/* From the goroutines in the cycle. */
struct goc_signature goc_sign_deadlock(struct cf_arena *arena, const struct goc_line_tables *tables,
                                       const struct goc_goroutine_set *deadlock);

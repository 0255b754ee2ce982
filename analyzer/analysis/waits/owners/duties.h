/* Reads from goroutines' frames and deferred calls what each of them is going to release, send or receive. */
#pragma once

#include "analyzer/analysis/waits/owners/events.h"

struct goc_claim {
    struct goc_wait_holder holder; /* without its links */
    bool acquired; /* the code shows that it took this lock; a deferred Unlock may come before its Lock */
    bool shared;   /* see GOC_LOCK_SHARED */
};

struct goc_claims {
    CF_VEC(struct goc_claim) all;
};

struct goc_duty_reader;

/* `wanted` is a set of actions. The reader and the claims live in `arena`. */
CF_MUST enum cf_status goc_duty_reader_open(struct goc_runtime *rt, const struct goc_waits *waits, unsigned wanted,
                                            struct cf_arena *arena, struct goc_duty_reader **out);
void goc_duty_reader_close(struct goc_duty_reader *reader);

/*
 * Appends the duties of a group's goroutines towards resources that someone waits on. Frames of the standard library
 * are passed over unless `thorough`.
 */
CF_MUST enum cf_status goc_read_duties(struct goc_duty_reader *reader, const struct goc_group *group, bool thorough,
                                       struct goc_claims *out);

/* Links a copy into its resource's and its goroutine's lists. */
CF_MUST enum cf_status goc_add_holder(struct cf_arena *arena, struct goc_waits *waits,
                                      const struct goc_wait_holder *holder);

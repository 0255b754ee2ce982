/*
 * The scope of one question to a target. What answering it allocates, warns of or gives up on goes here, and is dropped
 * when the next question begins. Only memos (memo.h) outlive it.
 */
#pragma once

#include "corefile/base/damage.h"
#include "corefile/base/map.h"

#include <stdatomic.h>

/* An inference that a cap or a failure cut short. It is no damage, but its answer must not read as "none found". */
struct goc_cutoff {
    const char *question; /* a literal, such as "deadlock" */
    const char *reason;   /* the cause, then the way out; never the program's data */
};

/* All that a piece of work has to say besides its result. */
struct goc_notes {
    struct cf_damage damage; /* its arena holds the cutoffs too */
    CF_VEC(struct goc_cutoff) cutoffs;
};

struct goc_query {
    /*
     * Where results and warnings go now: to the question, or to a memo while it is computed. So never keep either
     * pointer in a memo's result.
     */
    struct cf_arena *arena;
    struct cf_damage *damage;
    /* Lasts as long as the target. Only for a memo that goes on growing after it was computed, such as a pool. */
    struct cf_arena kept;
    size_t jobs; /* for cf_parallel. Its turns may call goc_query_status, but must change nothing here */

    /* The rest belongs to this folder. */
    struct goc_notes *notes; /* those that `damage` is part of */
    struct goc_notes opening;
    struct goc_notes question;
    struct cf_arena question_arena;
    uint64_t number; /* of the question; 0 while the target is being opened */
    uint64_t steps_left;
    atomic_bool cancelled;
    struct cf_map memos;
    struct goc_memo_frame *computing;
};

#define GOC_UNLIMITED UINT64_MAX

/* Until the first question begins, all that is allocated is kept, and all that is noted holds for every question. */
void goc_query_init(struct goc_query *query);
void goc_query_fini(struct goc_query *query);

/* Drops the last question and all its results. The new one may take `budget` steps. */
void goc_query_begin(struct goc_query *query, uint64_t budget);

/* Drops the question, and goes on with opening the target. No memo may be used before the next question begins. */
void goc_query_end(struct goc_query *query);

/* Lets the question go on without a budget, even if it was stopped. */
static inline void goc_query_resume(struct goc_query *query)
{
    query->steps_left = GOC_UNLIMITED;
    if (atomic_load_explicit(&query->cancelled, memory_order_relaxed))
        atomic_store(&query->cancelled, false);
}

/* Stops the question at its next goc_spend. Safe in a signal handler and on another thread. */
static inline void goc_query_cancel(struct goc_query *query)
{
    atomic_store_explicit(&query->cancelled, true, memory_order_relaxed);
}

/* CF_CANCELLED once the question is cancelled, and CF_LIMIT once it has gone over its budget. */
static inline enum cf_status goc_query_status(const struct goc_query *query)
{
    if (atomic_load_explicit(&query->cancelled, memory_order_relaxed))
        return CF_CANCELLED;
    return query->steps_left == 0 ? CF_LIMIT : CF_OK;
}

/* For each loop that grows with the target. A step is about one object, frame or instruction. */
CF_MUST static inline enum cf_status goc_spend(struct goc_query *query, uint64_t steps)
{
    query->steps_left -= CF_MIN(steps, query->steps_left);
    return goc_query_status(query);
}

/* Notes that `question` was not looked into in full. Repeats are dropped. */
void goc_note_cutoff(struct goc_query *query, const char *question, const char *format, ...) CF_PRINTF(3, 4);

/* What has been noted so far, those of opening the target first. */
static inline const struct goc_notes *goc_query_notes(const struct goc_query *query)
{
    return query->notes;
}

/* Adds the warnings [first, end) of `from`. With the last of them go its cutoffs and whether it is partial. */
void goc_notes_append(struct goc_notes *notes, const struct goc_notes *from, size_t first, size_t end);

/*
 * Facts about a target that no option changes, computed on first use and then kept:
 *
 *     static const struct goc_memo memo = { sizeof(struct goc_timers), read_timers };
 *     const struct goc_timers *timers = goc_memo_get(rt->query, &memo, rt, NULL);
 *
 * What the computation allocates in `query->arena` is kept with the result. So are its warnings and cutoffs, and each
 * question that uses the result hears them once, as if it had done the work itself.
 */
#pragma once

#include "analyzer/query/query.h"

/* Define one as a static constant: its address names it. */
struct goc_memo {
    size_t size;
    enum cf_status (*compute)(void *input, void *zeroed_result); /* NULL leaves the result zeroed */
};

/*
 * The result for `key`, which must stand for all of `input` that matters. NULL if computing it failed; `status`, which
 * may be NULL, then says why. A failure is kept too, unless memory or the budget ran out or the question was cancelled.
 * Then the memos that were using it fail too, and are not kept either.
 *
 * A computation that comes to need itself gets CF_NOT_FOUND. Memos that need each other can therefore give results
 * that depend on which was asked for first: compute such a group in one memo.
 */
void *goc_memo_at(struct goc_query *query, const struct goc_memo *memo, uint64_t key, void *input,
                  enum cf_status *status);

/* The same, for a fact that a target has one of. */
static inline void *goc_memo_get(struct goc_query *query, const struct goc_memo *memo, void *input,
                                 enum cf_status *status)
{
    return goc_memo_at(query, memo, 0, input, status);
}

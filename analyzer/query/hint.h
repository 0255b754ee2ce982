/*
 * Scratch state by which one search speeds up the next, such as the slot in which the last goroutine with the same
 * stack had its context. A hint can sway a result, so unlike a memo it lasts only for the question, or for the
 * computation of the memo, that asks for it.
 */
#pragma once

#include "analyzer/query/query.h"

/* Define one as a static constant: its address names it. */
struct goc_hint_kind {
    size_t size;
};

/* Zeroed at first. NULL if out of memory. */
void *goc_hint_at(struct goc_query *query, const struct goc_hint_kind *kind, uint64_t key);

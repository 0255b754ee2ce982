/* The rules by which the head of a chain of waits counts as hung, and those behind it as its victims. */
#pragma once

#include "analyzer/analysis/waits/stuck/chains.h"
#include "analyzer/analysis/waits/stuck/occasion.h"
#include "analyzer/analysis/waits/stuck/prospects.h"
#include "analyzer/snapshot/goroutine.h"

/* What waits behind the head of a chain. */
struct goc_tail {
    struct goc_stall *stall; /* for stalls.c to set */
    uint32_t victims;
    bool has_main;
    bool has_locker;
};

/* Goroutines go by their index here. */
struct goc_hang_search {
    struct goc_chains chains;
    const struct goc_waits *waits;
    const struct goc_goroutine_list *goroutines;
    enum goc_stall_occasion occasion;
    enum goc_activity activity; /* of the process */
    bool *is_main;              /* by goroutine, as is the next: main, or a test */
    struct goc_tail *tails;
    struct cf_map busy_packages;
    struct goc_prospects *prospects;
};

static inline const struct goc_waiter *goc_wait_at(const struct goc_hang_search *s, size_t i)
{
    return s->waits->blocked[i].cases;
}

static inline bool goc_is_blocked_at(const struct goc_hang_search *s, size_t i)
{
    return s->chains.activity[i] == GOC_BLOCKED && s->chains.links[i].deadlock == NULL && !s->chains.leaks->excused[i];
}

/* Links the chains and fills `tails`, unless no goroutine is leaked or suspect; `any` tells which. */
CF_MUST enum cf_status goc_trace_hangs(struct goc_hang_search *s, bool *any);

bool goc_is_stalled_head(const struct goc_hang_search *s, size_t i);
bool goc_is_behind_head(const struct goc_hang_search *s, size_t i);

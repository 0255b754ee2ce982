/* For each blocked goroutine, the one that it waits behind, and the one at the head of that chain. */
#pragma once

#include "analyzer/analysis/waits/deadlock/wait_graph.h"
#include "analyzer/analysis/waits/leaks/leaks.h"
#include "analyzer/analysis/waits/stuck/activity.h"

struct goc_link {
    const struct goc_g *behind;          /* NULL if it is known to wait for no blocked goroutine */
    const struct goc_g *head;            /* itself if it is behind none; of a cycle, one of the members */
    const struct goc_deadlock *deadlock; /* of which it is a member or a victim; else NULL */
    bool served;                         /* a goroutine that can go on is going to wake it, or may */
    bool in_cycle;
};

struct goc_chains {
    struct goc_wait_graph graph; /* for its partners and its arena */
    const struct goc_resource_details *details;
    const struct goc_leaks *leaks;
    uint8_t *activity; /* by goroutine, as is the next */
    struct goc_link *links;
};

/* Whether it can never wake. */
static inline bool goc_is_doomed(const struct goc_chains *chains, const struct goc_g *g)
{
    size_t index = goc_g_index(chains->graph.waits, g);
    return chains->leaks->wakeable.leaked[index] || chains->links[index].deadlock != NULL;
}

/* Fills `links`, whose deadlocks must be set. With `everyone` false, only doomed goroutines' code is read. */
CF_MUST enum cf_status goc_link_chains(struct goc_chains *chains, bool everyone);

/* Sets `served` where a goroutine that can go on has what is waited on in a live variable, or a timer will use it. */
CF_MUST enum cf_status goc_serve_referenced(struct goc_chains *chains);

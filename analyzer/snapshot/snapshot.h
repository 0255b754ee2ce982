/*
 * A process at one moment, as plain data that needs no target memory to be read. Grouping, selection, signatures and
 * their reports take only this, so they serve any source that can fill it.
 */
#pragma once

#include "analyzer/snapshot/identity.h"
#include "analyzer/snapshot/thread.h"
#include "analyzer/snapshot/verdict.h"

/* What the source could supply. Without the bit, an empty answer means "unknown", not "none". */
enum goc_capability {
    GOC_HAS_GOROUTINES = 1 << 0,
    GOC_HAS_THREADS = 1 << 1,   /* with their registers and signals */
    GOC_HAS_MEMORY = 1 << 2,    /* there is a target to ask for more */
    GOC_HAS_VARIABLES = 1 << 3, /* memory, and the DWARF to name what is in it */
    GOC_HAS_TEXT = 1 << 4,      /* what the program printed, and nothing else */
};

/* Parts cost time to take from a core, so each question names those that it needs. */
enum goc_part {
    GOC_PART_IDENTITY = 1 << 0,
    GOC_PART_ENVIRONMENT = 1 << 1,
    GOC_PART_VERDICT = 1 << 2,
    GOC_PART_GOROUTINES = 1 << 3,
    GOC_PART_THREADS = 1 << 4,
    GOC_PART_DEADLOCKS = 1 << 5,
};

struct goc_goroutine_set {
    CF_VEC(const struct goc_goroutine *) members; /* by id */
};

/* The binary's line tables, which tell more of a call than its name does. Zeroed if they are not at hand. */
struct goc_line_tables {
    struct goc_program *program;
    bool closures_named_by_caller; /* as in goc_release */
};

/* A part is NULL or empty until it is taken, and stays so if the source lacks the capability. */
struct goc_snapshot {
    unsigned capabilities;
    struct goc_line_tables tables;
    const struct goc_identity *identity;
    struct goc_strings environment;
    const struct goc_verdict *verdict;
    const struct goc_goroutine_list *goroutines;
    const struct goc_threads *threads;
    CF_VEC(struct goc_goroutine_set) deadlocks;
    const struct goc_race *races;
    size_t race_count;
};

static inline bool goc_has(const struct goc_snapshot *snapshot, unsigned capabilities)
{
    return (snapshot->capabilities & capabilities) == capabilities;
}

/* Whether the binary was read and has no DWARF. */
static inline bool goc_is_stripped(const struct goc_snapshot *snapshot)
{
    return goc_has(snapshot, GOC_HAS_MEMORY | GOC_HAS_GOROUTINES) && !goc_has(snapshot, GOC_HAS_VARIABLES);
}

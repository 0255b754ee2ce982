/* The kinds of finding. */
#pragma once

#include "analyzer/report/findings/kinds/finding.h"

/*
 * Row NAME stands for goc_NAME_finding, in kinds/NAME.c. Causes come before what they cause: among findings of equal
 * certainty the earlier row leads, and it folds later ones that are only about its goroutines and victims.
 */
// clang-format off
#define GOC_FINDING_KINDS(ROW) \
    ROW(crash)                 \
    ROW(data_race)             \
    ROW(hung_test)             \
    ROW(world_not_stopping)    \
    ROW(deadlock)              \
    ROW(finalizer_blocked)     \
    ROW(rows_not_closed)       \
    ROW(lock_not_released)     \
    ROW(lock_held)             \
    ROW(pool_exhausted)        \
    ROW(body_not_closed)       \
    ROW(pipe_outlives_child)   \
    ROW(slow_backend)          \
    ROW(contended_lock)        \
    ROW(stuck)                 \
    ROW(heap_suspect)          \
    ROW(non_go_memory)
// clang-format on

#define GOC_ROW_NUMBER(name) GOC_ROW_##name,
#define GOC_ROW_WORD(name) #name " "

/* The bits of --fail-on, and its words in the same order. "leak" is whatever --leaks lists. */
enum {
    GOC_FINDING_KINDS(GOC_ROW_NUMBER) GOC_FINDING_KIND_COUNT,
    GOC_ROW_LEAK = GOC_FINDING_KIND_COUNT,
    GOC_ROW_UNDECIDED
};
#define GOC_FAIL_ON_WORDS GOC_FINDING_KINDS(GOC_ROW_WORD) "leak undecided"

/* The sections whose views are needed to tell whether `fail_on` holds. */
unsigned goc_sections_to_check(unsigned fail_on);

/* Turns on the options that those kinds need. */
void goc_require_for(unsigned fail_on, struct goc_report_options *options);

/* Runs each kind whose sections are all among `prepared`. */
CF_MUST enum cf_status goc_collect_findings(struct goc_report *report, unsigned prepared, struct goc_findings *out);

/* The bits of --fail-on that hold. */
unsigned goc_failures_of(const struct goc_findings *findings);

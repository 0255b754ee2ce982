/* Many cores and saved reports, in buckets by signature. */
#pragma once

#include "analyzer/triage/record.h"

/* The crashes of one build. */
struct goc_version {
    const struct goc_crash_record *example;
    size_t count;
};

struct goc_bucket {
    CF_VEC(const struct goc_crash_record *) records; /* in the order of the inputs */
    CF_VEC(struct goc_version) versions;             /* the most frequent first */
    const struct goc_crash_record *example;          /* the newest that is whole */
    const char *first_time;                          /* NULL if unknown, as is the next */
    const char *last_time;
};

/* A zeroed one is empty. */
struct goc_triage {
    struct goc_crash_records records;  /* in the order of the inputs, failures included */
    CF_VEC(struct goc_bucket) buckets; /* the largest first */
    size_t failures;
    struct cf_damage damage;
    struct cf_arena arena;
};

/* `jobs` is 0 for one per CPU. */
CF_MUST enum cf_status goc_triage_run(struct goc_triage *triage, const char *const *paths, size_t path_count,
                                      const struct goc_target_options *options, size_t jobs, struct cf_error *error);
void goc_triage_fini(struct goc_triage *triage);

/* Sorts `records` into `buckets`. */
CF_MUST enum cf_status goc_triage_fill_buckets(struct goc_triage *triage);

/* Orders strings that may be NULL. */
static inline int goc_compare_optional(const char *a, const char *b)
{
    return a != NULL && b != NULL ? strcmp(a, b) : CF_ORDER(a != NULL, b != NULL);
}

/* Many cores and saved reports, in buckets by signature. */
#pragma once

#include "analyzer/target/open.h"
#include "analyzer/triage/inputs.h"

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

/* Where they lie in `records`, until the triage ends. */
struct goc_input_records {
    bool taken;
    size_t first;
    size_t count;
};

/* A zeroed one is empty. */
struct goc_triage {
    struct goc_triage_inputs inputs;
    struct goc_target_options options; /* with the cache that the inputs share */
    struct goc_input_records *taken;   /* of each input */
    struct cf_intern_table strings;    /* of the records */

    struct goc_crash_records records;  /* in the order of the inputs, failures included */
    CF_VEC(struct goc_bucket) buckets; /* the largest first */
    size_t failures;
    struct cf_damage damage;
    struct cf_arena arena;
};

/* Lists the inputs. The caller then has each examined, hands over what that wrote, and ends the triage. */
CF_MUST enum cf_status goc_triage_begin(struct goc_triage *triage, const char *const *paths, size_t path_count,
                                        const struct goc_target_options *options, struct cf_error *error);

/* This may run in a child process. `warm` is set once there is a parsed binary for further children to inherit. */
CF_MUST enum cf_status goc_triage_examine(struct goc_triage *triage, size_t index, FILE *lines, bool *warm);
CF_MUST enum cf_status goc_triage_take(struct goc_triage *triage, size_t index, struct cf_bytes lines);

/* Orders the records and fills the buckets. An input whose lines were not taken has failed. */
CF_MUST enum cf_status goc_triage_end(struct goc_triage *triage);
void goc_triage_fini(struct goc_triage *triage);

/* Adds the records of saved reports. */
CF_MUST enum cf_status goc_triage_load(struct goc_triage *triage, const char *path, struct cf_bytes reports);

/* Sorts `records` into `buckets`. */
CF_MUST enum cf_status goc_triage_fill_buckets(struct goc_triage *triage);

/* Orders strings that may be NULL. */
static inline int goc_compare_optional(const char *a, const char *b)
{
    return a != NULL && b != NULL ? strcmp(a, b) : CF_ORDER(a != NULL, b != NULL);
}

/* What triage keeps of one core. Its JSON form is a small report, so a saved `analyze` report gives one too. */
#pragma once

#include "analyzer/report/common/section.h"
#include "analyzer/snapshot/snapshot.h"
#include "corefile/base/intern.h"

struct goc_names {
    const char *const *items;
    size_t len;
};

/* Strings are NULL where unknown. */
struct goc_crash_record {
    const char *core;
    const char *error; /* if set, the file could not be used, and only `core` is set too */

    const char *os;
    const char *arch;
    const char *program;
    const char *package;
    const char *module_version;
    const char *vcs_revision;
    const char *go_version;
    const char *time; /* RFC 3339 in UTC, so it sorts as text */
    int64_t pid;
    bool is_text;
    bool experimental; /* Go's version names experiments */
    bool stripped;
    bool truncated;

    const char *kind;
    const char *message;
    const char *signature; /* NULL for a snapshot that shows nothing wrong */
    struct goc_names signature_parts;
    struct goc_names stack_counter; /* unknown for a text */
    struct goc_location location;   /* the innermost user code; `function` is NULL if there is none */
    cf_addr pc;
};

struct goc_crash_records {
    CF_VEC(struct goc_crash_record) all;
};

/* A string of the record's that goes by its own name in "target". */
struct goc_record_string {
    const char *key;
    size_t offset;
};

/* It ends with a zeroed row. */
extern const struct goc_record_string goc_target_strings[];

/* The record borrows from `target`. */
struct goc_crash_record goc_crash_record_of(struct goc_target *target);
/* The snapshot has its identity, its verdict and goc_parts_to_sign. The record has no stack counter. */
struct goc_crash_record goc_record_from_snapshot(struct cf_arena *arena, const struct goc_snapshot *snapshot);

/* Makes the record's strings last as long as `arena`, which holds each distinct one once. */
CF_MUST enum cf_status goc_intern_record(struct cf_arena *arena, struct cf_intern_table *strings,
                                         struct goc_crash_record *record);

/* The key "crash", and an entry of "failed". */
void goc_describe_record_crash(struct goc_sink *out, const struct goc_crash_record *record);
void goc_describe_failure(struct goc_sink *out, const struct goc_crash_record *record);

/* One line of --format jsonl. */
CF_MUST enum cf_status goc_write_record(const struct goc_crash_record *record, bool redact, FILE *stream);

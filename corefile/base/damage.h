/* What a report lacks, and why: its `warnings`. They survive --redact, so they never hold the program's data. */
#pragma once

#include "corefile/base/vec.h"

struct cf_warning {
    const char *text;
    const char *what; /* set for failed reads, which are counted by kind */
    enum cf_status status;
    size_t count;
};

/* A zeroed log is empty. */
struct cf_damage {
    struct cf_arena arena;
    CF_VEC(struct cf_warning) warnings;
    bool partial; /* something is missing from the report: exit status 3 */
};

void cf_damage_fini(struct cf_damage *log);

/*
 * Records that `what` (a literal, such as "channel wait queue") could not be read at `addr`. Repeats are counted, not
 * listed. Returns CF_OK so that the caller goes on, unless `status` is CF_NO_MEMORY or CF_CANCELLED.
 */
enum cf_status cf_damage_note(struct cf_damage *log, enum cf_status status, cf_addr addr, const char *what);

/* A warning that makes the report partial. */
void cf_damage_missing(struct cf_damage *log, const char *format, ...) CF_PRINTF(2, 3);

/* A warning that leaves the report complete. */
void cf_damage_remark(struct cf_damage *log, const char *format, ...) CF_PRINTF(2, 3);

/* Adds a warning of another log. It leaves `partial` as it is. */
void cf_damage_add(struct cf_damage *log, struct cf_warning warning);

/* The warning as a report shows it, with its count. */
const char *cf_warning_text(const struct cf_warning *warning, char *buffer, size_t size);

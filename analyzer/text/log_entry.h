/* Structured log entries: JSON, and the key="value" pairs of logfmt. */
#pragma once

#include "analyzer/text/prefixes.h"
#include "corefile/base/vec.h"

enum goc_entry_kind {
    GOC_ENTRY_NONE,
    GOC_ENTRY_OUTPUT, /* a piece of what a process wrote; it has its own newlines */
    GOC_ENTRY_LINE,   /* one line of that, or any short message */
    GOC_ENTRY_STACK,  /* a field holds a whole traceback */
};

struct goc_log_entry {
    enum goc_entry_kind kind;
    char *text;
    const char *panic_value; /* beside a stack; may be NULL */
};

/* A quick look: false if the line is no entry, or can hold no start of a dump while `idle`. */
bool goc_may_be_entry(const char *line, bool idle);

/* Adds what the entry says of its source to `envelope`. */
CF_MUST enum cf_status goc_read_log_entry(struct cf_arena *arena, const char *line, struct goc_envelope *envelope,
                                          struct goc_log_entry *out);

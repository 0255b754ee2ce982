/* A report is a list of sections. Each turns one analysis into data for scripts and into a document for people. */
#pragma once

#include "analyzer/target/target.h"
#include "analyzer/write/doc.h"
#include "analyzer/write/sink.h"

/* What the user asked for. Absent options are NULL, false or -1. */
struct goc_report_options {
    bool redact;
    bool all;         /* --all: runtime goroutines and frames, and lists at full length */
    bool environment; /* --env */
    int64_t top;      /* --top N: rows per list */
    const char *source_dir;

    int64_t goroutine; /* --id, --goroutine */
    const char *status;
    const char *match;
    bool locals;

    bool leaks;
    bool dot;
    const char *const *ignore;
    size_t ignore_count;

    bool heap; /* analyze --heap */
    bool tree;
    const char *path;
    struct goc_target *base; /* --base, opened */

    const char *expression;
    int64_t frame;
    int64_t depth;
    int64_t length;
    bool raw;

    unsigned group_by; /* goc_grouping */

    const char *abi; /* OS/ARCH */
};

enum goc_finding {
    GOC_FOUND_CRASH = 1,
    GOC_FOUND_DEADLOCK = 2,
    GOC_FOUND_LEAK = 4
};

struct goc_report {
    const char *name;          /* the command: "analyze", "waits", ... */
    struct goc_target *target; /* its `rt` may be NULL; it is NULL itself in `abi` */
    const struct goc_report_options *options;
    bool digest;       /* this is `analyze`: show people the gist, and name the command for the whole */
    bool folds;        /* the format can fold what is long, so a digest has room for more */
    unsigned findings; /* goc_finding bits, set by `prepare` */
};

/* Any of the functions may be NULL. */
struct goc_section {
    /* Runs the analysis before anything is written. A failure means no report; damage is no failure. */
    enum cf_status (*prepare)(struct goc_report *report, struct cf_error *error);
    /* Adds the section's keys to the top-level record. */
    void (*describe)(const struct goc_report *report, struct goc_sink *out);
    void (*present)(const struct goc_report *report, struct goc_doc *doc);
    /* With --raw or --dot, this writes all of the output. It must honour --redact itself. */
    enum cf_status (*write_plain)(const struct goc_report *report, FILE *stream, struct cf_error *error);
};

extern const struct goc_section goc_crash_section;
extern const struct goc_section goc_goroutines_section;
extern const struct goc_section goc_waits_section;
extern const struct goc_section goc_sched_section;
extern const struct goc_section goc_threads_section;
extern const struct goc_section goc_memory_section;
extern const struct goc_section goc_signals_section;
extern const struct goc_section goc_heap_section;
extern const struct goc_section goc_value_section;
extern const struct goc_section goc_trace_section;
extern const struct goc_section goc_abi_section;
extern const struct goc_section goc_top_section;

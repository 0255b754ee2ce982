/* A report is a list of sections. Each turns one analysis into data for scripts and into a document for people. */
#pragma once

#include "analyzer/analysis/signature/signature.h"
#include "analyzer/snapshot/snapshot.h"
#include "analyzer/target/target.h"
#include "analyzer/write/doc.h"
#include "analyzer/write/sink.h"

typedef CF_VEC(const char *) goc_text_list;

enum goc_object_order {
    GOC_SORT_NONE,
    GOC_SORT_RETAINED
};

/* What the user asked for. Absent options are NULL, false or -1. */
struct goc_report_options {
    bool redact;
    bool all;         /* --all: runtime goroutines and frames, and lists at full length */
    bool environment; /* --env */
    int64_t top;      /* --top N: rows per list */
    const char *source_dir;

    int64_t goroutine;   /* --goroutine, or the first of --id */
    CF_VEC(int64_t) ids; /* all of --id */
    const char *status;
    const char *match;
    bool locals;

    bool leaks;
    bool dot;
    goc_text_list ignore;

    bool heap; /* analyze --heap */
    bool tree;
    const char *path;
    struct goc_target *base; /* --base, opened */

    const char *expression;
    goc_text_list more_expressions;
    int64_t frame;
    int64_t depth;
    int64_t length;
    bool raw;
    bool structs;

    const char *type; /* of `objects` */
    const char *where;
    const char *fields;
    bool garbage;
    unsigned sort; /* goc_object_order */

    const char *group_by; /* an expression for `objects`, and a place for `top` */

    const char *abi; /* OS/ARCH */
    const char *address;
};

/* In the order of a report. */
enum goc_section_bit {
    GOC_SECTION_FINDINGS = 1 << 0, /* prepared last, from the views of the others */
    GOC_SECTION_CRASH = 1 << 1,
    GOC_SECTION_GOROUTINES = 1 << 2,
    GOC_SECTION_WAITS = 1 << 3,
    GOC_SECTION_REQUESTS = 1 << 4,
    GOC_SECTION_SCHED = 1 << 5,
    GOC_SECTION_THREADS = 1 << 6,
    GOC_SECTION_MEMORY = 1 << 7,
    GOC_SECTION_HEAP = 1 << 8,
    GOC_SECTION_SIGNALS = 1 << 9,
    GOC_SECTION_TRACE = 1 << 10,
    GOC_SECTION_VALUE = 1 << 11,
    GOC_SECTION_ABI = 1 << 12,
    GOC_SECTION_TOP = 1 << 13,
    GOC_SECTION_OBJECTS = 1 << 14,
    GOC_SECTION_ADDRESS = 1 << 15,
    GOC_SECTION_TEXT_WAITS = 1 << 16, /* takes the place of the waits' */
};

enum {
    GOC_SECTION_COUNT = 17,
    /* Those of `analyze`. --heap adds the heap's. */
    GOC_DIGEST_SECTIONS = GOC_SECTION_FINDINGS | GOC_SECTION_CRASH | GOC_SECTION_GOROUTINES | GOC_SECTION_WAITS |
                          GOC_SECTION_REQUESTS | GOC_SECTION_SCHED | GOC_SECTION_THREADS | GOC_SECTION_MEMORY |
                          GOC_SECTION_SIGNALS | GOC_SECTION_TRACE
};

struct goc_report {
    const char *name;          /* the command, for the title */
    unsigned sections;         /* goc_section_bit */
    struct goc_target *target; /* for `prepare` alone. It may be NULL, and so may its `rt` */
    const struct goc_report_options *options;
    bool digest;      /* this is `analyze`: show people the gist, and name the command for the whole */
    bool folds;       /* the format can fold what is long, so a digest has room for more */
    bool pictures;    /* the format shows them */
    bool blames_heap; /* after a death for lack of memory, a digest walks the heap unasked */
    bool json;        /* it will be described, not presented, so `prepare` can leave out what only the other shows */

    /* Taken from `target` while the report is prepared. Without a target, the caller sets both, or neither for `abi`.
     */
    struct goc_query *query;
    struct goc_snapshot snapshot;

    /* Set while it is prepared. */
    unsigned prepared; /* `sections`, and those that --fail-on needs besides */
    unsigned fail_on;
    unsigned failures;                   /* the bits of --fail-on that hold */
    struct goc_signature hang_signature; /* for JSON; if it has a hash, it takes the place of the crash's */
    const void *views[GOC_SECTION_COUNT];
};

/* Any of the functions may be NULL. Only `prepare` reads the target: the others see its view, the snapshot and the
 * options. */
struct goc_section {
    /*
     * Runs the analyses, and sets `*view` to plain data in the question's arena, or leaves it NULL. A failure means no
     * report; damage is no failure.
     */
    enum cf_status (*prepare)(struct goc_report *report, struct cf_error *error, const void **view);
    /* Adds the section's keys to the top-level record. */
    void (*describe)(const struct goc_report *report, const void *view, struct goc_sink *out);
    void (*present)(const struct goc_report *report, const void *view, struct goc_doc *doc);
    /* With --raw or --dot, this writes all of the output. It must honour --redact itself. */
    enum cf_status (*write_plain)(const struct goc_report *report, const void *view, FILE *stream,
                                  struct cf_error *error);
};

/* For `prepare`: has the report's snapshot hold those goc_part bits, as far as its source can supply them. */
CF_MUST enum cf_status goc_need(struct goc_report *report, unsigned parts);

/* Another section's view; NULL if that section was not prepared. */
static inline const void *goc_view_of(const struct goc_report *report, enum goc_section_bit section)
{
    return report->views[__builtin_ctz(section)];
}

extern const struct goc_section goc_findings_section;
extern const struct goc_section goc_crash_section;
extern const struct goc_section goc_goroutines_section;
extern const struct goc_section goc_waits_section;
extern const struct goc_section goc_requests_section;
extern const struct goc_section goc_sched_section;
extern const struct goc_section goc_threads_section;
extern const struct goc_section goc_memory_section;
extern const struct goc_section goc_signals_section;
extern const struct goc_section goc_heap_section;
extern const struct goc_section goc_value_section;
extern const struct goc_section goc_objects_section;
extern const struct goc_section goc_trace_section;
extern const struct goc_section goc_address_section;
extern const struct goc_section goc_abi_section;
extern const struct goc_section goc_top_section;
extern const struct goc_section goc_text_waits_section;

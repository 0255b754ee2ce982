/*
 * A finding is one thing that is wrong with the program. Each kind is a file in this folder and a row of table.h. It
 * picks its findings from the views of the report's sections, and words each of them once, for text and JSON alike.
 */
#pragma once

#include "analyzer/report/common/section.h"

enum goc_certainty {
    GOC_PROVEN, /* it follows from the state of the process */
    GOC_LIKELY, /* the best explanation, though one step of it is inferred */
    GOC_POSSIBLE
};

struct goc_ids {
    CF_VEC(uint64_t) all;
};

struct goc_finding {
    enum goc_certainty certainty;
    const void *subject;         /* the kind's own, for its `present` */
    const struct goc_call *call; /* the line to look at; may be NULL */
    struct goc_ids goroutines;
    struct goc_ids victims; /* stuck behind those. A later finding about nothing but these is folded away */
    const char *next;       /* the command that tells more, with none of the program's data; may be NULL */

    /* A death that only ends some other trouble, as a timeout does, ranks below what explains it. */
    bool is_symptom;
    /* Others than those that it blames may share it. It is neither folded away nor folds others. */
    bool stands_alone;

    const struct goc_finding_kind *kind; /* set by goc_add_finding, as is the next */
    unsigned row;
};

/* A question that was asked, and has neither "found" nor "none" for an answer. */
struct goc_undecided {
    const char *question;
    const char *reason; /* the cause, then the way out; never the program's data */
    struct goc_ids goroutines;
};

struct goc_findings {
    CF_VEC(struct goc_finding) all; /* the best first, once they are ranked */
    CF_VEC(struct goc_undecided) undecided;
    unsigned rows_found; /* a bit for each row of the table, also if its findings were folded away */
    bool has_leaks;      /* --leaks lists some, which need not be findings */
};

/* What a kind's `find` works on. */
struct goc_finder {
    struct goc_report *report;
    struct cf_arena *arena;
    struct goc_findings *findings;
    const struct goc_finding_kind *kind;
    unsigned row;
};

struct goc_finding_kind {
    const char *name;  /* in JSON and for --fail-on */
    unsigned sections; /* those whose views it needs. It runs in each report that has them, and for --fail-on */
    enum cf_status (*find)(struct goc_finder *finder);
    /* A line of summary, then the evidence. It reads no target memory, and must also work on views made for JSON. */
    void (*present)(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc);
    /* Turns on the options without which --fail-on could miss it. May be NULL. */
    void (*require)(struct goc_report_options *options);
};

CF_MUST enum cf_status goc_add_finding(struct goc_finder *finder, struct goc_finding finding);
CF_MUST enum cf_status goc_add_undecided(struct goc_finder *finder, struct goc_undecided undecided);

/* Has --fail-on take the kind for found, though no finding is shown. */
static inline void goc_count_as_found(struct goc_finder *finder)
{
    finder->findings->rows_found |= 1U << finder->row;
}

/* Appends the ids of the runtime's records. */
CF_MUST enum cf_status goc_add_ids(struct cf_arena *arena, struct goc_ids *ids, const struct goc_g *const *gs,
                                   size_t count);

/* Opens a group and starts its title with `words`, such as "DEADLOCK", marked if it is not proven. */
void goc_begin_finding(struct goc_doc *doc, enum goc_certainty certainty, const char *words);

/* "proven", "likely" or "possible". */
const char *goc_certainty_name(enum goc_certainty certainty);

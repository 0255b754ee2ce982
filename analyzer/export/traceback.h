/* What the runtime prints under GOTRACEBACK=crash, as plain data, and its writer. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/snapshot/goroutine.h"

#include <stdio.h>

struct goc_traceback_call {
    const struct goc_location *location;
    const char *arguments; /* NULL for "..." */
    cf_addr pc;            /* 0 if unknown */
    uint64_t offset;       /* of the pc in the function */
    cf_addr fp;            /* 0 if unknown, as is the next */
    cf_addr sp;
};

struct goc_traceback_stack {
    const struct goc_traceback_call *calls; /* innermost first */
    size_t count;
    size_t elided_at; /* `elided` calls are left out before calls[elided_at] */
    uint64_t elided;
    bool cut; /* an unknown number are left out at the end */
};

struct goc_traceback_ancestor {
    uint64_t id;
    struct goc_call creator; /* with its offset */
    struct goc_traceback_stack stack;
};

/* A goroutine of the snapshot, with what only a traceback shows. Its own stack has no arguments or frame addresses. */
struct goc_traceback_goroutine {
    const struct goc_goroutine *goroutine;
    cf_addr gp; /* 0 where the runtime shows no addresses */
    cf_addr mp; /* 0 if it has no M */
    int64_t m_id;
    struct goc_traceback_stack stack;
    uint64_t bubble; /* of testing/synctest; 0 if none */
    bool durable;    /* it is blocked for good within that */
    CF_VEC(struct goc_traceback_ancestor) ancestors;
};

/* The line "PC=0x46c1a1 m=0 sigcode=0" after a fatal signal. */
struct goc_traceback_signal {
    const char *name; /* NULL if it has none */
    cf_addr pc;       /* 0 if there is no such line, but for a jump to address 0 */
    int64_t m_id;
    uint64_t code;
    bool shows_address;
    bool in_cgo;
};

enum goc_label_style {
    GOC_LABELS_HIDDEN,
    GOC_LABELS_WITH_STATE,  /* [select labels:{"route": "/quote"}]: */
    GOC_LABELS_AFTER_STATE, /* [select] {route: /quote}: */
};

struct goc_traceback {
    const struct goc_verdict *verdict;
    struct goc_traceback_signal signal;
    enum goc_label_style labels;
    bool has_runtime_stack;
    struct goc_traceback_stack runtime_stack;
    CF_VEC(struct goc_traceback_goroutine) goroutines; /* the one that crashed first */
};

/* A write error is left on `stream`. */
CF_MUST enum cf_status goc_write_traceback(const struct goc_traceback *traceback, bool redact, FILE *stream);

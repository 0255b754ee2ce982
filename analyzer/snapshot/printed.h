/* What only a printed traceback or race report tells. */
#pragma once

#include "analyzer/snapshot/stack.h"

/* A goroutine further up the line of go statements, as it was when it started the next. */
struct goc_ancestor {
    uint64_t id;
    const struct goc_stack *stack;
    const struct goc_call *creator;
};

struct goc_ancestors {
    CF_VEC(struct goc_ancestor) all; /* the parent first */
};

struct goc_printed {
    const char *arguments; /* of each call in turn, with a NUL after each; NULL if the text has none */
    uint64_t bubble;       /* of testing/synctest; 0 if none */
    struct goc_ancestors ancestors;
};

struct goc_race_access {
    const char *operation; /* "read", "write", "atomic read" or "atomic write" */
    uint64_t goroutine;    /* as the race detector counts them */
    const struct goc_stack *stack;
    const struct goc_call *creator; /* NULL if unknown */
};

struct goc_race {
    cf_addr address;
    struct goc_race_access accesses[2]; /* the later one first */
};

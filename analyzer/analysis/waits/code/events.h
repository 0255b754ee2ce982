/* Finds in a function's machine code the calls that act on locks, WaitGroups and channels, inlined ones included. */
#pragma once

#include "analyzer/analysis/waits/code/function.h"

struct goc_event_finder {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    unsigned wanted;
    const char *question;
    /* The primitive or helper that starts at `entry`; NULL for any other. `caller` is NULL unless it calls directly. */
    const struct goc_function *(*callee)(void *context, const struct goc_function *caller, cf_addr entry);
    void *context;
    const struct goc_bindings *bindings; /* may be NULL */
};

/* Fills in `events`, once `code` is there. */
CF_MUST enum cf_status goc_find_events(const struct goc_event_finder *finder, struct goc_function *function);

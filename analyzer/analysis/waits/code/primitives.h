/* The functions of package sync and of the runtime that act on a lock, a WaitGroup or a channel. */
#pragma once

#include "analyzer/analysis/waits/code/function.h"

struct goc_primitive {
    const char *name;
    enum goc_action action;
    uint8_t argument; /* the index of the one that it acts on */
    bool slow_path;   /* all that is left to call where the method is inlined */
    bool may_fail;
    bool reader_semaphore; /* the argument is that field of an RWMutex */
};

/* NULL for any other function. */
const struct goc_primitive *goc_primitive_named(const char *symbol);

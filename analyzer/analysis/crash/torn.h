/* A string, slice or interface whose words do not belong together, as the cause of a fault. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"

struct goc_torn_value {
    const char *name;   /* NULL if unknown, as are the next two */
    const char *origin; /* the expression that a caller passed as that argument */
    const char *type;
    enum goc_kind kind;
    const struct goc_location *in;
    size_t word_count; /* that are known */
    uint64_t words[3];
    const char *dynamic_type; /* of an interface */
    bool proven;              /* the faulting instruction itself used it */
};

/* False unless the verdict is a memory fault that such a value explains. */
bool goc_find_torn_value(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_torn_value *out);

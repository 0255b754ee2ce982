/* Goes back through a function's code to the variable, global or call that a register's value came from. */
#pragma once

#include "analyzer/analysis/crash/symbolic.h"
#include "analyzer/dataflow/blocks.h"

/* The arguments of the runtime's functions for maps. */
enum {
    GOC_MAP_TYPE_ARGUMENT,
    GOC_MAP_ARGUMENT
};

/* Of `reg` just before the instruction at `site`, in the names visible there. Unknown unless all paths agree. */
struct goc_symbolic goc_trace_register(struct goc_runtime *rt, const struct goc_blocks *blocks,
                                       const struct goc_site *site, int reg);

/* DWARF can give one value two names, of which only one need be right at this line, as after `a, b = b, a`. */
struct goc_alias {
    const char *name;  /* the variable that the expression starts with */
    const char *other; /* NULL if there is no other */
    bool mixed_up;     /* neither name is the likelier */
};

struct goc_symbolic goc_trace_with_alias(struct goc_runtime *rt, const struct goc_blocks *blocks,
                                         const struct goc_site *site, int reg, struct goc_alias *alias);

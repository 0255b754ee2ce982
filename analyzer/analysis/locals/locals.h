/* Reads and formats the variables of a goroutine's calls, into the question's arena. It needs DWARF. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"
#include "analyzer/snapshot/variables.h"
#include "analyzer/values/format/format.h"

/* Of the innermost frame of `g` that is like `call`. */
CF_MUST enum cf_status goc_read_call_variables(struct goc_runtime *rt, const struct goc_g *g,
                                               const struct goc_call *call, const struct goc_format_limits *limits,
                                               struct goc_call_variables *out);

/* `*out` is parallel to the calls of the stack. Those of the runtime stay unknown unless `with_system`. */
CF_MUST enum cf_status goc_read_stack_variables(struct goc_runtime *rt, const struct goc_g *g, bool with_system,
                                                const struct goc_format_limits *limits,
                                                const struct goc_call_variables **out);

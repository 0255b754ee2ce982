/* Opens the Go runtime of a process: its release, and where each module's code, types and data are. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

/* `program` has its modules' binary and bias set. All arguments are borrowed. */
CF_MUST enum cf_status goc_runtime_open(const struct cf_process *process, struct goc_program *program,
                                        struct goc_native *native, struct goc_types *types, struct goc_query *query,
                                        struct cf_error *error, struct goc_runtime **out);
void goc_runtime_close(struct goc_runtime *rt);

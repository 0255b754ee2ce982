/* The target of a server: opening it, and its reports as text. */
#pragma once

#include <gocore/gocore.h>

/* Either path may be NULL. Pipes and devices are refused: one could be the protocol's stream, or never end. */
gocore_status open_served(const gocore_call *call, const char *core, const char *binary, gocore_error *error,
                          gocore_target **target);
/* The same for the paths of the command line. */
gocore_status open_operands(const gocore_call *call, gocore_error *error, gocore_target **target);

/* The caller frees it. NULL if there is no result. */
char *report_text(gocore_target *target, const char *name, const gocore_options *options, gocore_error *error);

/* The target of a server: opening it, and its reports as text. */
#pragma once

#include <gocore/gocore.h>

/* A pipe or a device, which could be the protocol's stream, or never end. `path` may be NULL. */
bool is_stream(const char *path);

/* Either path may be NULL. Streams are refused. */
gocore_status open_served(const gocore_call *call, const char *core, const char *binary, gocore_error *error,
                          gocore_target **target);
/* The same for the paths of the command line. */
gocore_status open_operands(const gocore_call *call, gocore_error *error, gocore_target **target);

/* The caller frees it. NULL if there is no result. */
char *report_text(gocore_call call, gocore_error *error);

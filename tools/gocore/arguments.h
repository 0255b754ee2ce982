/* Reads the words of a command, from the command line or from a line of the shell. */
#pragma once

#include <gocore/gocore.h>

/* Sets the options and operands of `call`, or else `wants_help`. It permutes `argv`, which starts with the command. */
gocore_status parse_arguments(gocore_call *call, int argc, char **argv, bool *wants_help, gocore_error *error);

bool takes_option(const gocore_command *command, const char *name);

/* The name of an option that only opening a target heeds, and that `options` add to `inherited` (may be NULL); or NULL.
 */
const char *opening_option(const gocore_options *options, const gocore_options *inherited);

/* Whether the options ask for output that has no format, as --raw does. */
bool is_formatless(const gocore_options *options);

__attribute__((format(printf, 2, 3))) gocore_status wrong_usage(gocore_error *error, const char *format, ...);
gocore_status out_of_memory(gocore_error *error);

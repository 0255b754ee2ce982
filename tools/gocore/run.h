/* What each command does with its operands. */
#pragma once

#include "commands.h"

gocore_status run_report(const struct invocation *call, gocore_error *error);
gocore_status run_print(const struct invocation *call, gocore_error *error);
gocore_status run_abi(const struct invocation *call, gocore_error *error);
gocore_status run_export(const struct invocation *call, gocore_error *error);
gocore_status run_shrink(const struct invocation *call, gocore_error *error);
gocore_status run_dump(const struct invocation *call, gocore_error *error);
gocore_status run_top(const struct invocation *call, gocore_error *error);
gocore_status run_triage(const struct invocation *call, gocore_error *error);

__attribute__((format(printf, 2, 3))) gocore_status wrong_usage(gocore_error *error, const char *format, ...);

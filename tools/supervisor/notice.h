/* What the supervisor says, on the standard error that it shares with the program. */
#pragma once

#include "corefile/base/status.h"

/* One line, in one write, with control characters spelled out. */
void notice(const char *format, ...) CF_PRINTF(1, 2);

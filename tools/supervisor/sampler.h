/* Reads what only the Go runtime knows of a process, again and again, without ever pausing it. */
#pragma once

#include "settings.h"

/* Whether any condition needs it. */
bool needs_sampler(const struct settings *settings);

/* For a child of the supervisor. Sends MESSAGE_SAMPLE until the process cannot be read. */
void run_sampler(const struct settings *settings, int pid, int pipe);

/*
 * Turns a process that is held into a core, a report and a verdict. It runs in a child of the supervisor, which so
 * stays small, keeps passing signals on, and outlives whatever a damaged process does to the analysis.
 */
#pragma once

#include "settings.h"

struct capture_request {
    const struct settings *settings;
    struct cf_process *process;        /* live, with its threads read; it is taken over */
    const struct condition *condition; /* NULL for a death, or for a dump that a signal asked for */
    int64_t held_since;
    int pipe; /* for MESSAGE_RELEASE */
};

void run_capture(const struct capture_request *request);

/* Starts the program of `gocore run`, as if the supervisor's own parent had. */
#pragma once

#include "corefile/live/tracer.h"

#include <signal.h>

/* What the supervisor was started with, and has changed for itself. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

/*
 * Gives its pid, or -1 with errno set. Where it cannot be traced it runs all the same, and this says so. If it cannot
 * be executed it exits with 126 or 127, as under a shell.
 */
int launch(char *const *arguments, const struct inheritance *inheritance, struct cf_tracer *tracer);

/* Ends this process as another has ended: by `signal` if that is not 0, else with `status`. */
_Noreturn void exit_like(int signal, int status);

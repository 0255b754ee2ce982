/* Tells others of a capture: the terminal, Kubernetes, and the command of --exec. */
#pragma once

#include <stddef.h>

/* How much of the text of `analyze` is the verdict: its findings, without source and stacks. */
size_t verdict_length(const char *report);

void write_termination_log(const char *path, const char *verdict, size_t length);

/* Runs `command` with the `count` paths after its own words, leaving out those that are NULL, and waits for it. */
void run_hook(const char *command, const char *const *paths, size_t count);

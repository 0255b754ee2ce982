/* The progress line, and ending cleanly on a signal. */
#pragma once

#include <gocore/gocore.h>

/* Shows the progress of long work, if standard error is a terminal. */
void show_progress(gocore_options *options);
void clear_progress(void);

/* For gocore_call.notice. */
void print_notice(void *context, const char *line);

void handle_signals(void);

/* Whether the reader of the output has gone away, so that complaining about it would be noise. */
bool pipe_was_closed(void);

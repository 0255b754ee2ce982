/* Goroutines as the threads of DAP, and their stacks. */
#pragma once

#include "dap_session.h"

/* Fills the session's goroutines. False when out of memory. */
bool list_goroutines(struct session *session);
size_t count_pages(const struct session *session);

/* The thread that the editor should show: the first of the current page. */
json_int_t first_thread(const struct session *session);

size_t count_frames(const struct session *session, const gocore_goroutine *goroutine);
json_t *describe_goroutine(const struct session *session, const gocore_goroutine *goroutine);
json_t *frame_name(const struct session *session, const gocore_goroutine *goroutine, size_t index);

dap_handler answer_threads;
dap_handler answer_stack_trace;

/* The current goroutine and frame, and the commands that show and move them. */
#pragma once

#include "session.h"

struct position {
    const gocore_goroutine *goroutine; /* NULL if none was chosen and none crashed */
    size_t frame;
};

struct position current_position(const struct session *session);

/* `operand` may be NULL. Each writes its answer, or else nothing. */
typedef gocore_status shell_command(struct session *session, const char *operand, gocore_error *error);

shell_command choose_goroutine;
shell_command choose_frame;
shell_command move_up;
shell_command move_down;
shell_command show_stack;
shell_command show_locals;

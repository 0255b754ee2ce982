/* gocore's commands, asked of the target that the shell holds. */
#pragma once

#include "session.h"

/* Whether the command is one that answers and ends, unlike a server or a supervisor. */
bool is_question(const gocore_command *command);

/* Answers a parsed line, or else writes nothing. It adds the shell's own options to those of `call`. */
gocore_status ask_question(const struct session *session, const gocore_call *call, gocore_error *error);

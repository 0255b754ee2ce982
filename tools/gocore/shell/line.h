/* Answers one line of the shell. */
#pragma once

#include "session.h"

/* `line` is changed. A bad one gets an error. */
void answer_line(struct session *session, char *line);

/* The name of a command that only the shell has; NULL past the last. */
const char *shell_command_name(size_t index);

/* The command of gocore's that a word stands for in the shell, or NULL. */
const gocore_command *command_in_shell(const char *word);

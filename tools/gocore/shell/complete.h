/* What Tab offers: commands, options, globals, locals, types and fields. */
#pragma once

#include "session.h"

struct completions {
    char **names; /* sorted, each once */
    size_t count;
    size_t typed; /* how much of each name is there already */
};

/* For the end of `line`. What cannot be read, or does not fit in memory, is not offered. */
struct completions complete_line(const struct session *session, const char *line);
void free_completions(struct completions *completions);

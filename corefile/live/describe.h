/* Describes a running process in the notes that its core would have, so that one reader serves both. */
#pragma once

#include "corefile/live/pause.h"
#include "corefile/os/process.h"

/* What does not change while the process runs, or need not be exact; it is read before the pause. */
struct cf_survey {
    int pid;
    struct cf_bytes auxv;
    struct cf_bytes command_line;
    CF_VEC(struct cf_task) tasks;
};

CF_MUST enum cf_status cf_survey_process(struct cf_arena *arena, int pid, struct cf_survey *out);

/* Adds the threads and all notes but the next. Without a `pause` the threads have no registers. */
CF_MUST enum cf_status cf_describe_process(struct cf_process *process, const struct cf_survey *survey,
                                           const struct cf_pause *pause);
CF_MUST enum cf_status cf_describe_files(struct cf_process *process, const struct cf_mappings *mappings);

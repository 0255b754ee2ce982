/* Copies the memory of a process that is held. */
#pragma once

#include "settings.h"

/* Whether a whole copy is wanted, and has room. Without one, the process is held for as long as it is analyzed. */
bool copies_everything(const struct settings *settings, const struct cf_process *process);

CF_MUST enum cf_status copy_process(const struct settings *settings, struct cf_process *process, bool everything,
                                    struct cf_error *error);

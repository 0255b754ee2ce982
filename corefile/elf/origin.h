/* The notes that Delve and gocore add to the cores that they write. */
#pragma once

#include "corefile/elf/elf.h"

#define CF_OWN_NOTE_OWNER "GOCORE"

enum {
    CF_OWN_NOTE_TYPE = 0x474f4352, /* three 64-bit integers: shrunk, the cf_origin, the time */
    CF_OWN_NOTE_SIZE = 24
};

/* Sets `origin`, `shrunk` and `time` where a tool has left its mark. The system's notes are read in that light. */
void cf_read_origin(struct cf_process *process);

/* Passes over notes that are not a tool's. */
CF_MUST enum cf_status cf_read_tool_note(struct cf_process *process, const struct cf_note *note);

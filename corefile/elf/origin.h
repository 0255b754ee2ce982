/* The notes that Delve and gocore add to the cores that they write. */
#pragma once

#include "corefile/base/damage.h"
#include "corefile/elf/elf.h"

#define CF_OWN_NOTE_OWNER "GOCORE"

enum {
    CF_OWN_NOTE_TYPE =
        0x474f4352, /* four 64-bit integers: flags, the cf_origin, the time, bytes missing from the source */
    CF_OWN_NOTE_SIZE = 32,
    CF_OWN_SHRUNK = 1,
    CF_OWN_INCONSISTENT = 2
};

/* Sets `origin`, `shrunk` and `time` where a tool has left its mark. The system's notes are read in that light. */
void cf_read_origin(struct cf_process *process, const struct cf_elf *core, struct cf_damage *damage);

/* Passes over notes that are not a tool's. */
CF_MUST enum cf_status cf_read_tool_note(struct cf_process *process, const struct cf_note *note);

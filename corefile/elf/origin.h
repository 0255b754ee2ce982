/* The notes that Delve and gocore add to the cores that they write. */
#pragma once

#include "corefile/base/damage.h"
#include "corefile/elf/elf.h"
#include "corefile/os/builder.h"

#define CF_OWN_NOTE_OWNER "GOCORE"

enum {
    CF_OWN_NOTE_TYPE = 0x474f4352,
    CF_PROOF_NOTE_TYPE = 0x474f4350
};

/* Appends gocore's note about `process`. */
void cf_build_own_note(struct cf_builder *notes, const struct cf_process *process, bool shrunk);

enum {
    CF_DELVE_SYSTEM_SIZE = 16
};

/* Delve writes ELF on every system, and names the GOOS in a note. False if it did not write this core. */
bool cf_delve_system(const struct cf_elf *core, char out[CF_DELVE_SYSTEM_SIZE]);

/* Sets `origin`, `shrunk` and `time` where a tool has left its mark. The system's notes are read in that light. */
void cf_read_origin(struct cf_process *process, const struct cf_elf *core, struct cf_damage *damage);

void cf_warn_of_lost_memory(const struct cf_process *process, struct cf_damage *damage);

/* Passes over notes that are not a tool's. */
CF_MUST enum cf_status cf_read_tool_note(struct cf_process *process, const struct cf_note *note);

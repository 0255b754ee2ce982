/* ELF notes, and what the systems' readers of core notes share. */
#pragma once

#include "corefile/base/cursor.h"
#include "corefile/os/process.h"

struct cf_note {
    const char *owner;
    uint32_t type;
    struct cf_bytes contents;
};

/* What a new ELF core of a process takes over from its source. */
struct cf_notes {
    CF_VEC(struct cf_note) all;
    uint8_t os_abi; /* from the ELF header, as are the flags */
    uint32_t flags;
};

/* What tells one system's core from another's. */
struct cf_core_outline {
    uint8_t os_abi;
    bool notes_last;      /* PT_NOTE is the last program header */
    struct cf_note first; /* its owner is NULL if the notes are lost */
};

/* False at the end, and at a note that does not fit, which also sets `cursor->failed`. */
bool cf_note_next(struct cf_cursor *cursor, struct cf_note *out);

/* All that follows `offset`; no bytes if the note is shorter. */
struct cf_bytes cf_note_from(const struct cf_note *note, size_t offset);

/* A signed field; 0 if the note is too short. */
int64_t cf_note_int(const struct cf_process *process, const struct cf_note *note, size_t offset, size_t width);

/* A copy of a char array without trailing spaces; NULL if it is empty or missing. */
const char *cf_note_string(struct cf_process *process, const struct cf_note *note, size_t offset, size_t size);

/* Of two offsets or sizes, the one for this process's word size. */
static inline size_t cf_by_width(const struct cf_process *process, size_t if_64, size_t if_32)
{
    return process->abi->arch->word_size == 8 ? if_64 : if_32;
}

CF_MUST enum cf_status cf_process_add_bare_thread(struct cf_process *process, int64_t id);

/* Appends a thread. If `regs` is too short it has none, and the result is CF_INVALID. */
CF_MUST enum cf_status cf_process_add_thread(struct cf_process *process, int64_t id, struct cf_bytes regs);

/* The thread that the notes are describing; NULL before the first. */
struct cf_thread *cf_process_last_thread(struct cf_process *process);

/* `path_tag` is the system's tag for the address of the executable's path, or 0. */
void cf_process_read_auxv(struct cf_process *process, struct cf_bytes auxv, uint32_t path_tag);

/* Reads arm64's pair of pointer-authentication masks, for data and for code. */
void cf_process_read_pac_masks(struct cf_process *process, const struct cf_note *note);

CF_MUST enum cf_status cf_process_add_file(struct cf_process *process, struct cf_mapped_file file);

/* Never NULL. */
const struct cf_notes *cf_process_notes(const struct cf_process *process);

CF_MUST enum cf_status cf_process_keep_header(struct cf_process *process, uint8_t os_abi, uint32_t flags);

/* Keeps the note, whose bytes must last, and has the process's system read it. */
CF_MUST enum cf_status cf_process_read_note(struct cf_process *process, const struct cf_note *note);

/* Sets `executable_path`, once the notes are read and the memory is there. */
void cf_process_find_executable(struct cf_process *process);

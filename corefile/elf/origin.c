#include "corefile/elf/origin.h"

#include <elf.h>

enum {
    DELVE_HEADER = 0x444c5645,
    DELVE_THREAD = 0x444c5654
};

void cf_read_origin(struct cf_process *process)
{
    const struct cf_elf *core = process->core;
    if (cf_elf_note(core, "Delve Header", DELVE_HEADER).data != NULL)
        process->origin = CF_ORIGIN_DELVE;
    else if (cf_elf_section(core, "note0") != NULL)
        process->origin = CF_ORIGIN_GCORE;
    struct cf_cursor own =
        cf_cursor_at(cf_elf_note(core, CF_OWN_NOTE_OWNER, CF_OWN_NOTE_TYPE), 0, core->arch->big_endian);
    if (cf_cursor_left(&own) < CF_OWN_NOTE_SIZE)
        return;
    process->shrunk = cf_cursor_uint(&own, 8) != 0;
    uint64_t origin = cf_cursor_uint(&own, 8);
    process->origin = CF_MIN(origin, CF_ORIGIN_GOCORE);
    process->time = cf_cursor_int(&own, 8);
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found != NULL ? strtoull(found + strlen(label), NULL, 0) : 0;
}

static enum cf_status read_delve_header(struct cf_process *process, const struct cf_note *note)
{
    const char *text = cf_note_string(process, note, 0, note->contents.size);
    if (text == NULL)
        return CF_INVALID;
    process->pid = (int64_t)number_after(text, "Target Pid: ");
    process->entry = number_after(text, "Entry Point: ");
    return CF_OK;
}

/* Delve writes these in place of the system's on most targets. */
static enum cf_status read_delve_thread(struct cf_process *process, const struct cf_note *note)
{
    const struct cf_arch *arch = process->abi->arch;
    struct cf_cursor cursor = cf_cursor_at(note->contents, 0, false);
    enum cf_status status = cf_process_add_thread(process, cf_cursor_int(&cursor, 8), (struct cf_bytes){ 0 });
    if (status != CF_INVALID) /* which it is for want of registers */
        return status;
    struct cf_thread *thread = cf_process_last_thread(process);
    thread->regs.pc = cf_cursor_uint(&cursor, 8);
    uint64_t sp = cf_cursor_uint(&cursor, 8);
    cf_cursor_take(&cursor, 8 + 8 + 1 + 8); /* frame pointer, TLS, and the address of g if known */
    uint64_t count = cf_cursor_uint(&cursor, 4);
    for (int reg = 0; (uint64_t)reg < CF_MIN(count, CF_REG_COUNT); reg++) {
        struct cf_bytes value = cf_cursor_take(&cursor, cf_cursor_uint(&cursor, 2));
        if (value.size >= arch->word_size && arch->reg_names[reg] != NULL)
            cf_regs_set(&thread->regs, reg, cf_decode_uint(value.data, arch->word_size, false));
    }
    cf_regs_set(&thread->regs, arch->sp_reg, sp);
    thread->has_regs = !cursor.failed;
    return cursor.failed ? CF_INVALID : CF_OK;
}

enum cf_status cf_read_tool_note(struct cf_process *process, const struct cf_note *note)
{
    if (note->type == DELVE_HEADER)
        return read_delve_header(process, note);
    return note->type == DELVE_THREAD ? read_delve_thread(process, note) : CF_OK;
}

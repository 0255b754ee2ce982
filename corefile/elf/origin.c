#include "corefile/elf/origin.h"

#include <ctype.h>

enum {
    DELVE_HEADER = 0x444c5645,
    DELVE_THREAD = 0x444c5654
};

void cf_read_origin(struct cf_process *process, const struct cf_elf *core, struct cf_damage *damage)
{
    /* Delve ends no owner with a NUL, so its notes have none. */
    if (cf_elf_note(core, "", DELVE_HEADER).data != NULL)
        process->origin = CF_ORIGIN_DELVE;
    else if (cf_elf_section(core, "note0") != NULL)
        process->origin = CF_ORIGIN_GCORE;
    struct cf_cursor own =
        cf_cursor_at(cf_elf_note(core, CF_OWN_NOTE_OWNER, CF_OWN_NOTE_TYPE), 0, core->arch->big_endian);
    if (cf_cursor_left(&own) < CF_OWN_NOTE_SIZE)
        return;
    uint64_t flags = cf_cursor_uint(&own, 8);
    process->shrunk = (flags & CF_OWN_SHRUNK) != 0;
    process->possibly_inconsistent = (flags & CF_OWN_INCONSISTENT) != 0;
    uint64_t origin = cf_cursor_uint(&own, 8);
    process->origin = CF_MIN(origin, CF_ORIGIN_GOCORE);
    process->time = cf_cursor_int(&own, 8);
    process->missing_bytes = cf_cursor_uint(&own, 8);
    if (process->missing_bytes > 0)
        cf_damage_missing(damage, "this core was shrunk from one that was truncated");
    if (process->possibly_inconsistent)
        cf_damage_remark(damage, "this core was taken with --no-stop, so it is possibly inconsistent");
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

/* Where Delve does not use a register's name, it uses X and its DWARF number. */
static int delve_register(const struct cf_arch *arch, struct cf_bytes name)
{
    char text[8] = "";
    if (name.size == 0 || name.size >= sizeof text)
        return CF_NO_REG;
    memcpy(text, name.data, name.size);
    return text[0] == 'X' && isdigit((unsigned char)text[1]) ? (int)strtol(text + 1, NULL, 10)
                                                             : cf_reg_named(arch, text, name.size);
}

/* Delve writes these in place of the system's on most targets. */
static enum cf_status read_delve_thread(struct cf_process *process, const struct cf_note *note)
{
    const struct cf_arch *arch = process->abi->arch;
    struct cf_cursor cursor = cf_cursor_at(note->contents, 0, false);
    CF_TRY(cf_process_add_bare_thread(process, cf_cursor_int(&cursor, 8)));
    struct cf_thread *thread = cf_process_last_thread(process);
    thread->regs.pc = cf_cursor_uint(&cursor, 8);
    uint64_t sp = cf_cursor_uint(&cursor, 8);
    cf_cursor_take(&cursor, 8 + 8 + 1 + 8); /* frame pointer, TLS, and the address of g if known */
    uint64_t count = cf_cursor_uint(&cursor, 4);
    for (uint64_t i = 0; i < count && !cursor.failed; i++) {
        struct cf_bytes name = cf_cursor_take(&cursor, cf_cursor_uint(&cursor, 2));
        struct cf_bytes value = cf_cursor_take(&cursor, cf_cursor_uint(&cursor, 2));
        if (value.size >= arch->word_size)
            cf_regs_set(&thread->regs, delve_register(arch, name), cf_decode_uint(value.data, arch->word_size, false));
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

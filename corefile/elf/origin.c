#include "corefile/elf/origin.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    DELVE_HEADER = 0x444c5645,
    DELVE_THREAD = 0x444c5654
};

/* gocore's note is these 64-bit integers, and then the trigger as a string. Early releases wrote only the first four.
 */
enum {
    OWN_FLAGS,
    OWN_ORIGIN,
    OWN_TIME,
    OWN_MISSING_BYTES,
    OWN_ENDING,
    OWN_EXIT_STATUS,
    OWN_THREAD,
    OWN_SIGNAL,
    OWN_SIGNAL_CODE,
    OWN_SENDER_PID,
    OWN_SENDER_UID,
    OWN_FAULT_ADDRESS,
    OWN_RESIDENT,
    OWN_LIMIT,
    OWN_LOST_BYTES,
    OWN_FIELD_COUNT
};

enum {
    FLAG_SHRUNK = 1 << 0,
    FLAG_INCONSISTENT = 1 << 1,
    FLAG_FOR_MEMORY = 1 << 2,
    FLAG_CGROUP_LIMIT = 1 << 3,
    FLAG_HAS_CODE = 1 << 4,
    FLAG_HAS_SENDER = 1 << 5,
    FLAG_HAS_ADDRESS = 1 << 6,
    MAX_TRIGGER = 200
};

void cf_build_own_note(struct cf_builder *notes, const struct cf_process *process, bool shrunk)
{
    const struct cf_ending *ending = &process->ending;
    const struct cf_siginfo *signal = &ending->signal;
    const uint64_t fields[OWN_FIELD_COUNT] = {
        [OWN_FLAGS] = shrunk * FLAG_SHRUNK | process->possibly_inconsistent * FLAG_INCONSISTENT |
                      ending->for_memory * FLAG_FOR_MEMORY | process->memory.limit_is_cgroup * FLAG_CGROUP_LIMIT |
                      signal->has_code * FLAG_HAS_CODE | signal->has_sender * FLAG_HAS_SENDER |
                      signal->has_address * FLAG_HAS_ADDRESS,
        [OWN_ORIGIN] = process->origin,
        [OWN_TIME] = process->time,
        [OWN_MISSING_BYTES] = process->missing_bytes,
        [OWN_ENDING] = ending->kind,
        [OWN_EXIT_STATUS] = ending->exit_status,
        [OWN_THREAD] = ending->thread_id,
        [OWN_SIGNAL] = signal->number,
        [OWN_SIGNAL_CODE] = signal->code,
        [OWN_SENDER_PID] = signal->sender_pid,
        [OWN_SENDER_UID] = signal->sender_uid,
        [OWN_FAULT_ADDRESS] = signal->address,
        [OWN_RESIDENT] = process->memory.resident,
        [OWN_LIMIT] = process->memory.limit,
        [OWN_LOST_BYTES] = process->lost_bytes,
    };
    struct cf_builder own = { cf_text_begin(notes->text.arena), notes->arch };
    for (size_t i = 0; i < OWN_FIELD_COUNT; i++)
        cf_build_uint(&own, 8, fields[i]);
    const char *trigger = process->trigger != NULL ? process->trigger : "";
    cf_text_append(&own.text, trigger, strlen(trigger) + 1);
    cf_build_note(notes, &(struct cf_note){ CF_OWN_NOTE_OWNER, CF_OWN_NOTE_TYPE, cf_built(&own) });
    if (shrunk && process->proof.size > 0)
        cf_build_note(notes, &(struct cf_note){ CF_OWN_NOTE_OWNER, CF_PROOF_NOTE_TYPE, process->proof });
    notes->text.failed |= own.text.failed;
}

static struct cf_ending decode_ending(const struct cf_os *os, const uint64_t *fields)
{
    uint64_t flags = fields[OWN_FLAGS];
    struct cf_ending ending = {
        .kind = fields[OWN_ENDING] <= CF_KILLED ? (enum cf_ending_kind)fields[OWN_ENDING] : CF_NOT_ENDED,
        .exit_status = (int)fields[OWN_EXIT_STATUS],
        .signal = { .number = (int)fields[OWN_SIGNAL],
                    .code = (int)fields[OWN_SIGNAL_CODE],
                    .has_code = (flags & FLAG_HAS_CODE) != 0,
                    .has_address = (flags & FLAG_HAS_ADDRESS) != 0,
                    .has_sender = (flags & FLAG_HAS_SENDER) != 0,
                    .address = fields[OWN_FAULT_ADDRESS],
                    .sender_pid = (int64_t)fields[OWN_SENDER_PID],
                    .sender_uid = (int64_t)fields[OWN_SENDER_UID] },
        .thread_id = (int64_t)fields[OWN_THREAD],
        .for_memory = (flags & FLAG_FOR_MEMORY) != 0,
    };
    if (ending.signal.has_code)
        ending.signal.origin = cf_signal_origin(os, ending.signal.number, ending.signal.code);
    return ending;
}

static void read_own_note(struct cf_process *process, const struct cf_note *note)
{
    uint64_t fields[OWN_FIELD_COUNT];
    for (size_t i = 0; i < OWN_FIELD_COUNT; i++)
        fields[i] = (uint64_t)cf_note_int(process, note, 8 * i, 8);
    process->shrunk = (fields[OWN_FLAGS] & FLAG_SHRUNK) != 0;
    process->possibly_inconsistent = (fields[OWN_FLAGS] & FLAG_INCONSISTENT) != 0;
    process->origin = CF_MIN(fields[OWN_ORIGIN], CF_ORIGIN_GOCORE);
    process->time = (int64_t)fields[OWN_TIME];
    process->missing_bytes = fields[OWN_MISSING_BYTES];
    process->lost_bytes = fields[OWN_LOST_BYTES];
    process->memory =
        (struct cf_memory_use){ fields[OWN_RESIDENT], fields[OWN_LIMIT], (fields[OWN_FLAGS] & FLAG_CGROUP_LIMIT) != 0 };
    process->trigger =
        cf_note_string(process, note, sizeof fields, CF_MIN(cf_note_from(note, sizeof fields).size, MAX_TRIGGER));
    process->ending = decode_ending(process->abi->os, fields);
}

void cf_warn_of_lost_memory(const struct cf_process *process, struct cf_damage *damage)
{
    if (process->lost_bytes > 0)
        cf_damage_missing(
            damage, "the kernel took back up to %" PRIu64 " MiB of the killed process's memory before it was copied",
            (process->lost_bytes >> 20) + 1);
}

bool cf_delve_system(const struct cf_elf *core, char out[CF_DELVE_SYSTEM_SIZE])
{
    struct cf_bytes header = cf_elf_note(core, "", DELVE_HEADER);
    size_t length = 0;
    for (; length < CF_MIN(header.size, CF_DELVE_SYSTEM_SIZE - 1) && islower(header.data[length]); length++)
        out[length] = (char)header.data[length];
    out[length] = '\0';
    return length > 0;
}

void cf_read_origin(struct cf_process *process, const struct cf_elf *core, struct cf_damage *damage)
{
    /* Delve ends no owner with a NUL, so its notes have none. */
    if (cf_elf_note(core, "", DELVE_HEADER).data != NULL)
        process->origin = CF_ORIGIN_DELVE;
    else if (cf_elf_section(core, "note0") != NULL)
        process->origin = CF_ORIGIN_GCORE;
    struct cf_note own = { .contents = cf_elf_note(core, CF_OWN_NOTE_OWNER, CF_OWN_NOTE_TYPE) };
    if (own.contents.size < OWN_ENDING * sizeof(uint64_t))
        return;
    read_own_note(process, &own);
    if (process->shrunk)
        process->proof = cf_elf_note(core, CF_OWN_NOTE_OWNER, CF_PROOF_NOTE_TYPE);
    cf_warn_of_lost_memory(process, damage);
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

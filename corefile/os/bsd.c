#include "corefile/os/bsd.h"

#define STACK(W)                                                                                                       \
    {                                                                                                                  \
        "stack_t", 3 * (W),                                                                                            \
        {                                                                                                              \
            { "ss_sp", 0, W, CF_ROLE_ADDRESS }, { "ss_size", W, W, CF_ROLE_SIZE },                                     \
            {                                                                                                          \
                "ss_flags", 2 * (W), 4, CF_ROLE_FLAGS                                                                  \
            }                                                                                                          \
        }                                                                                                              \
    }

const struct cf_layout cf_bsd_sigset = { "sigset", 16, { { "__bits", 0, 16 } } };
const struct cf_layout cf_bsd_stack_32 = STACK(4);
const struct cf_layout cf_bsd_stack_64 = STACK(8);
const struct cf_layout cf_bsd_timespec_64 = TIMESPEC(16, 8, 8);
const struct cf_layout cf_bsd_timespec_386 = TIMESPEC(12, 8, 4);
const struct cf_layout cf_bsd_timespec_arm = TIMESPEC(16, 8, 4);

enum cf_status cf_bsd_read_procfs_note(struct cf_process *process, const struct cf_note *note)
{
    if (note->type == NT_PRPSINFO) {
        process->name = cf_note_string(process, note, cf_by_width(process, 16, 8), 17);
        process->arguments = cf_note_string(process, note, cf_by_width(process, 33, 25), 81);
        process->pid = cf_note_int(process, note, cf_by_width(process, 116, 108), 4);
    }
    if (note->type != NT_PRSTATUS)
        return CF_OK;
    if (process->threads.len == 0)
        process->signal.number = (int)cf_note_int(process, note, cf_by_width(process, 36, 20), 4);
    return cf_process_add_thread(process, cf_note_int(process, note, cf_by_width(process, 40, 24), 4),
                                 cf_note_from(note, cf_by_width(process, 48, 28)));
}

enum cf_status cf_bsd_note_thread(struct cf_process *process, const struct cf_note *note, const char *prefix,
                                  struct cf_thread **out)
{
    *out = NULL;
    if (!cf_has_prefix(note->owner, prefix) || note->owner[strlen(prefix)] != '@')
        return CF_OK;
    int64_t id = strtoll(note->owner + strlen(prefix) + 1, NULL, 10);
    if (process->threads.len == 0 || cf_process_last_thread(process)->id != id)
        CF_TRY(cf_process_add_bare_thread(process, id));
    *out = cf_process_last_thread(process);
    return CF_OK;
}

enum cf_status cf_bsd_read_registers(const struct cf_process *process, const struct cf_note *note,
                                     struct cf_thread *thread)
{
    thread->has_regs = cf_regs_decode(process->abi->arch, process->abi->note_regs, note->contents, &thread->regs);
    return thread->has_regs ? CF_OK : CF_INVALID;
}

void cf_bsd_read_signal(struct cf_process *process, const struct cf_note *note)
{
    struct cf_siginfo *signal = &process->signal;
    signal->number = (int)cf_note_int(process, note, 8, 4);
    signal->code = (int)cf_note_int(process, note, 12, 4);
    /* Zero is also what the field holds when the kernel never set it. */
    signal->has_code = signal->code != 0;
    if (signal->has_code)
        signal->origin = cf_signal_origin(process->abi->os, signal->number, signal->code);
}

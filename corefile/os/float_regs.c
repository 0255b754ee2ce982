#include "corefile/os/float_regs.h"

#include "corefile/os/notes.h"

#include <elf.h>

enum {
    REGISTER_SIZE = 16,
    STATUS_THREAD_ID = 32, /* in a 64-bit NT_PRSTATUS */
};

static const struct layout {
    const struct cf_arch *arch;
    int first; /* in DWARF's numbering */
    int count;
    uint16_t in_state;   /* where the registers start in the saved state, which NT_PRFPREG holds */
    uint16_t in_context; /* where a ucontext has that state, */
    bool context_points; /* or a pointer to it */
} layouts[] = {
    { &cf_amd64, 17, 16, 160, 224, true },
    { &cf_arm64, 64, 32, 0, 480, false },
};

static const struct layout *layout_of(const struct cf_arch *arch)
{
    for (size_t i = 0; i < CF_COUNT(layouts); i++)
        if (layouts[i].arch == arch)
            return &layouts[i];
    return NULL;
}

int cf_float_reg_index(const struct cf_arch *arch, int64_t number)
{
    const struct layout *layout = layout_of(arch);
    bool is_float = layout != NULL && number >= layout->first && number < layout->first + layout->count;
    return is_float ? (int)number - layout->first : -1;
}

enum cf_status cf_float_reg_of_frame(const struct cf_process *process, const struct cf_signal_frame *frame, int index,
                                     uint64_t *out)
{
    const struct layout *layout = layout_of(process->abi->arch);
    if (layout == NULL || process->abi->os != &cf_linux)
        return CF_UNSUPPORTED;
    cf_addr state = frame->context_addr + layout->in_context;
    if (layout->context_points)
        CF_TRY(cf_mem_word(process->mem, state, &state));
    return cf_mem_uint(process->mem, state + layout->in_state + (cf_addr)index * REGISTER_SIZE, sizeof *out, out);
}

/* A thread's notes follow its NT_PRSTATUS. */
enum cf_status cf_float_reg_of_thread(const struct cf_process *process, const struct cf_thread *thread, int index,
                                      uint64_t *out)
{
    const struct layout *layout = layout_of(process->abi->arch);
    if (layout == NULL || process->abi->os != &cf_linux)
        return CF_UNSUPPORTED;
    size_t offset = layout->in_state + (size_t)index * REGISTER_SIZE;
    bool own = false;
    CF_EACH (note, &cf_process_notes(process)->all) {
        if (strcmp(note->owner, "CORE") != 0)
            continue;
        if (note->type == NT_PRSTATUS)
            own = cf_note_int(process, note, STATUS_THREAD_ID, sizeof(int32_t)) == thread->id;
        if (own && note->type == NT_PRFPREG && cf_fits(offset, sizeof *out, note->contents.size)) {
            *out = (uint64_t)cf_note_int(process, note, offset, sizeof *out);
            return CF_OK;
        }
    }
    return CF_NOT_DUMPED;
}

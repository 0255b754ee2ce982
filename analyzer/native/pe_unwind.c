#include "analyzer/native/pe_unwind.h"

#include "analyzer/native/pe_module.h"
#include "corefile/base/cursor.h"

enum operation {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_POINTER,
    SAVE_REGISTER,
    SAVE_REGISTER_FAR,
    EPILOGUE,
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR,
    PUSH_MACHINE_FRAME
};

enum {
    WORD = 8,
    MAX_CHAIN = 32,
    MAX_EPILOGUE = 32
};

/* From the numbers in instructions to DWARF's. */
static const int8_t dwarf_numbers[16] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

struct walk {
    const struct cf_mem *mem;
    struct cf_regs *regs;
    cf_addr sp;
    bool returned; /* the pc came with a machine frame */
};

bool goc_pe_can_unwind(const struct cf_process *process, const struct goc_loaded *loaded)
{
    struct goc_pe_function function;
    return loaded->ids.pe[0] != '\0' &&
           goc_pe_function_at(process->mem, loaded, loaded->start, &function) == CF_NOT_FOUND;
}

static enum cf_status restore(struct walk *w, unsigned reg, cf_addr slot)
{
    uint64_t value;
    CF_TRY(cf_mem_word(w->mem, slot, &value));
    cf_regs_set(w->regs, dwarf_numbers[reg], value);
    return CF_OK;
}

static enum cf_status pop(struct walk *w, unsigned reg)
{
    w->sp += WORD;
    return restore(w, reg, w->sp - WORD);
}

/* The operand in the slots after a code: one that is scaled, or two. */
static uint64_t take_operand(struct cf_cursor *codes, unsigned operation, unsigned info)
{
    if (operation == SAVE_REGISTER_FAR || operation == SAVE_VECTOR_FAR || (operation == ALLOCATE_LARGE && info != 0))
        return cf_cursor_uint(codes, 4);
    bool has_one = operation == ALLOCATE_LARGE || operation == SAVE_REGISTER || operation == SAVE_VECTOR;
    return has_one ? cf_cursor_uint(codes, 2) * WORD : 0;
}

static enum cf_status undo(struct walk *w, unsigned operation, unsigned info, uint64_t operand, cf_addr frame)
{
    switch (operation) {
    case PUSH_REGISTER:
        return pop(w, info);
    case ALLOCATE_LARGE:
    case ALLOCATE_SMALL:
        w->sp += operation == ALLOCATE_LARGE ? operand : (uint64_t)(info + 1) * WORD;
        return CF_OK;
    case SET_FRAME_POINTER:
        w->sp = frame;
        return CF_OK;
    case SAVE_REGISTER:
    case SAVE_REGISTER_FAR:
        return restore(w, info, frame + operand);
    case PUSH_MACHINE_FRAME:
        w->returned = true;
        w->sp += (uint64_t)info * WORD;
        CF_TRY(cf_mem_word(w->mem, w->sp, &w->regs->pc));
        return cf_mem_word(w->mem, w->sp + 3 * WORD, &w->sp);
    default:
        return operation == EPILOGUE || operation == SAVE_VECTOR || operation == SAVE_VECTOR_FAR ? CF_OK : CF_INVALID;
    }
}

/* Undoes as much of the prologue as its first `done` bytes did. */
static enum cf_status undo_prologue(struct walk *w, cf_addr info_addr, uint64_t done)
{
    uint8_t header[4];
    CF_TRY(cf_mem_read(w->mem, info_addr, header, sizeof header));
    struct cf_bytes raw = { .size = (size_t)2 * header[2] };
    if (raw.size > 0)
        CF_TRY(cf_mem_view(w->mem, info_addr + sizeof header, raw.size, &raw.data));
    int frame_reg = (header[3] & 15) != 0 ? dwarf_numbers[header[3] & 15] : CF_NO_REG;
    if (frame_reg != CF_NO_REG && !cf_regs_has(w->regs, frame_reg))
        return CF_UNAVAILABLE;
    cf_addr pointed = cf_regs_get(w->regs, frame_reg) - (header[3] & 0xf0);
    cf_addr frame = frame_reg != CF_NO_REG && done >= header[1] ? pointed : w->sp;
    for (struct cf_cursor codes = cf_cursor_at(raw, 0, false); cf_cursor_left(&codes) > 0;) {
        uint64_t end = cf_cursor_uint(&codes, 1);
        unsigned code = cf_cursor_uint(&codes, 1);
        uint64_t operand = take_operand(&codes, code & 15, code >> 4);
        if (end <= done)
            CF_TRY(undo(w, code & 15, code >> 4, operand, (code & 15) == SET_FRAME_POINTER ? pointed : frame));
    }
    return CF_OK;
}

/* No codes describe an epilogue. Once it has freed the frame it is only pops and a return, which are carried out. */
static bool finish_epilogue(struct walk *w)
{
    enum {
        REX_B = 0x41,
        POP = 0x58,
        RETURN = 0xc3
    };
    uint8_t code[MAX_EPILOGUE];
    if (cf_mem_read(w->mem, w->regs->pc, code, sizeof code) != CF_OK)
        return false;
    struct cf_regs regs = *w->regs;
    struct walk trial = { w->mem, &regs, w->sp };
    for (size_t at = 0; at + 1 < sizeof code; at++) {
        if (code[at] == RETURN) {
            *w->regs = regs;
            w->sp = trial.sp;
            return true;
        }
        unsigned high = code[at] == REX_B ? 8 : 0;
        at += high != 0;
        if ((code[at] & ~7) != POP || pop(&trial, high + (code[at] & 7)) != CF_OK)
            break;
    }
    return false;
}

static enum cf_status leave_frame(struct walk *w, const struct goc_loaded *loaded, cf_addr pc)
{
    struct goc_pe_function function;
    enum cf_status status = goc_pe_function_at(w->mem, loaded, pc, &function);
    for (int i = 0; status == CF_OK && i < MAX_CHAIN; i++) {
        uint64_t done = i == 0 ? w->regs->pc - loaded->start - function.start : UINT64_MAX;
        CF_TRY(undo_prologue(w, loaded->start + function.unwind_info, done));
        status = goc_pe_chained_function(w->mem, loaded, &function);
    }
    return status == CF_NOT_FOUND ? CF_OK : status == CF_OK ? CF_INVALID : status;
}

enum cf_status goc_pe_step(const struct cf_mem *mem, const struct goc_loaded *loaded, bool exact_pc,
                           struct cf_regs *regs)
{
    struct walk w = { mem, regs, cf_regs_get(regs, cf_amd64.sp_reg) };
    if (!exact_pc || !finish_epilogue(&w))
        CF_TRY(leave_frame(&w, loaded, regs->pc - !exact_pc));
    if (!w.returned) {
        CF_TRY(cf_mem_word(mem, w.sp, &regs->pc));
        w.sp += WORD;
    }
    cf_regs_set(regs, cf_amd64.sp_reg, w.sp);
    return CF_OK;
}

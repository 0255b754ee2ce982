/* From a C frame to its caller: by call frame information, or else by evidence that can be checked. */
#include "analyzer/native/native.h"
#include "analyzer/native/object.h"
#include "analyzer/native/pe_unwind.h"

#include <dwarf.h>

enum {
    MAX_OPERANDS = 16
};

struct machine {
    const struct cf_process *process;
    const struct cf_regs *regs;
    int return_column;
    cf_addr cfa;
    uint64_t stack[MAX_OPERANDS];
    size_t depth;
    bool is_value; /* the result is the register's value, not where it is saved */
    enum cf_status status;
};

static void push(struct machine *m, uint64_t value)
{
    if (m->depth == MAX_OPERANDS)
        m->status = CF_LIMIT;
    else
        m->stack[m->depth++] = m->process->mem->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t pop(struct machine *m)
{
    if (m->depth > 0)
        return m->stack[--m->depth];
    m->status = CF_INVALID;
    return 0;
}

/* The return address column is the link register where there is one, else the pc. */
static uint64_t register_value(struct machine *m, uint64_t number)
{
    int8_t lr = m->process->abi->arch->lr_reg;
    if (number == (uint64_t)m->return_column && lr == CF_NO_REG)
        return m->regs->pc;
    int reg = number == (uint64_t)m->return_column ? (int)lr : (int)CF_MIN(number, (uint64_t)CF_REG_COUNT);
    if (!cf_regs_has(m->regs, reg))
        m->status = CF_UNSUPPORTED;
    return cf_regs_get(m->regs, reg);
}

static void apply_binary(struct machine *m, uint8_t atom)
{
    uint64_t right = pop(m);
    uint64_t left = pop(m);
    switch (atom) {
    case DW_OP_plus:
        push(m, left + right);
        break;
    case DW_OP_minus:
        push(m, left - right);
        break;
    case DW_OP_mul:
        push(m, left * right);
        break;
    case DW_OP_and:
        push(m, left & right);
        break;
    case DW_OP_shl:
        push(m, left << (right & 63));
        break;
    case DW_OP_ge:
        push(m, (int64_t)left >= (int64_t)right);
        break;
    default:
        m->status = CF_UNSUPPORTED;
    }
}

/* What compilers, PLTs and hand-written assembly use in frame rules. */
static void apply(struct machine *m, const Dwarf_Op *op)
{
    uint64_t word = 0;
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        push(m, op->atom - DW_OP_lit0);
    } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        push(m, op->number);
    } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        push(m, register_value(m, op->atom - DW_OP_breg0) + op->number);
    } else if (op->atom == DW_OP_bregx) {
        push(m, register_value(m, op->number) + op->number2);
    } else if (op->atom == DW_OP_regx) {
        push(m, register_value(m, op->number));
        m->is_value = true;
    } else if (op->atom == DW_OP_call_frame_cfa) {
        push(m, m->cfa);
    } else if (op->atom == DW_OP_plus_uconst) {
        push(m, pop(m) + op->number);
    } else if (op->atom == DW_OP_deref) {
        m->status = cf_mem_word(m->process->mem, pop(m), &word);
        push(m, word);
    } else if (op->atom == DW_OP_drop) {
        pop(m);
    } else if (op->atom == DW_OP_stack_value) {
        m->is_value = true;
    } else {
        apply_binary(m, op->atom);
    }
}

static enum cf_status evaluate(struct machine *m, const Dwarf_Op *ops, size_t count, uint64_t *out)
{
    m->depth = 0;
    m->is_value = false;
    m->status = CF_OK;
    for (size_t i = 0; i < count && m->status == CF_OK; i++)
        apply(m, &ops[i]);
    CF_TRY(m->status);
    *out = pop(m);
    return m->status;
}

enum rule {
    RULE_UNDEFINED,
    RULE_SAME,
    RULE_COMPUTED
};

static enum cf_status restore(struct machine *m, Dwarf_Frame *frame, int number, enum rule *rule, uint64_t *out)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    *rule = RULE_COMPUTED;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return CF_INVALID;
    if (count == 0) {
        *rule = ops == NULL ? RULE_SAME : RULE_UNDEFINED;
        return CF_OK;
    }
    CF_TRY(evaluate(m, ops, count, out));
    return m->is_value ? CF_OK : cf_mem_word(m->process->mem, *out, out);
}

static enum cf_status step_by_rules(const struct cf_process *process, Dwarf_Frame *frame, const struct cf_regs *regs,
                                    struct cf_regs *caller)
{
    struct machine m = { process, regs, dwarf_frame_info(frame, NULL, NULL, NULL) };
    Dwarf_Op *ops;
    size_t count;
    if (m.return_column < 0 || dwarf_frame_cfa(frame, &ops, &count) != 0)
        return CF_INVALID;
    CF_TRY(evaluate(&m, ops, count, &m.cfa));

    enum rule rule;
    CF_TRY(restore(&m, frame, m.return_column, &rule, &caller->pc));
    if (rule == RULE_UNDEFINED)
        return CF_NOT_FOUND;
    if (rule == RULE_SAME) {
        caller->pc = register_value(&m, m.return_column);
        CF_TRY(m.status);
    }
    /* libdw calls a register without a rule undefined, even one that the ABI preserves, so those keep their value. */
    cf_regs_set(caller, process->abi->arch->sp_reg, m.cfa);
    for (int reg = 0; reg < CF_REG_COUNT; reg++) {
        uint64_t value;
        if (process->abi->arch->reg_names[reg] == NULL || reg == m.return_column)
            continue;
        if (restore(&m, frame, reg, &rule, &value) != CF_OK)
            caller->known &= ~((uint64_t)1 << reg);
        else if (rule == RULE_COMPUTED)
            cf_regs_set(caller, reg, value);
    }
    return CF_OK;
}

static bool is_code(const struct goc_native *native, cf_addr pc)
{
    const struct cf_region *region = cf_mem_region(native->process->mem, pc);
    return region != NULL ? region->executable : goc_loaded_at(native->files, pc) != NULL;
}

/* On x86: whether the bytes before `pc` are a direct call, or an indirect one of any length. */
static bool follows_call(struct goc_native *native, cf_addr pc)
{
    enum {
        CALL_DIRECT = 0xe8,
        GROUP_5 = 0xff,
        OPCODE_BITS = 0x38,
        CALL_INDIRECT = 0x10
    };
    uint8_t before[7];
    if (!is_code(native, pc) || goc_object_at(native, pc) == NULL ||
        cf_mem_read(native->process->mem, pc - sizeof before, before, sizeof before) != CF_OK)
        return false;
    for (size_t i = 0; i + 1 < sizeof before; i++)
        if (before[i] == GROUP_5 && (before[i + 1] & OPCODE_BITS) == CALL_INDIRECT)
            return true;
    return before[sizeof before - 5] == CALL_DIRECT;
}

/* A function that has no frame yet, or a call through a bad pointer: the return address is where the call left it. */
static bool step_from_entry(struct goc_native *native, const struct cf_regs *regs, struct cf_regs *caller)
{
    const struct cf_process *process = native->process;
    const struct cf_arch *arch = process->abi->arch;
    cf_addr sp = cf_regs_get(regs, arch->sp_reg);
    if (arch->lr_reg != CF_NO_REG) {
        /* Within one file it may as well be left over from a call that this function made. */
        caller->pc = cf_regs_get(regs, arch->lr_reg) & process->code_mask;
        return is_code(native, caller->pc) &&
               goc_loaded_at(native->files, caller->pc) != goc_loaded_at(native->files, regs->pc);
    }
    if (cf_mem_word(process->mem, sp, &caller->pc) != CF_OK || !follows_call(native, caller->pc))
        return false;
    cf_regs_set(caller, arch->sp_reg, sp + arch->word_size);
    return true;
}

/* The frame pointer must point up the same stack, at a pair whose second word is code. */
static bool step_by_frame_pointer(struct goc_native *native, const struct cf_regs *regs, struct cf_regs *caller)
{
    enum {
        LARGEST_FRAME = 1 << 20 /* regions cannot tell: one stack is many in a shrunk core, and on NetBSD */
    };
    const struct cf_process *process = native->process;
    const struct cf_arch *arch = process->abi->arch;
    cf_addr sp = cf_regs_get(regs, arch->sp_reg);
    cf_addr fp = cf_regs_get(regs, arch->fp_reg);
    uint64_t outer;
    if (fp < sp || fp % arch->word_size != 0 || fp - sp > LARGEST_FRAME ||
        cf_mem_word(process->mem, fp, &outer) != CF_OK ||
        cf_mem_word(process->mem, fp + arch->word_size, &caller->pc) != CF_OK ||
        !is_code(native, caller->pc & process->code_mask))
        return false;
    cf_regs_set(caller, arch->fp_reg, outer);
    cf_regs_set(caller, arch->sp_reg, fp + 2 * arch->word_size);
    return true;
}

enum cf_status goc_native_step(struct goc_native *native, bool exact_pc, struct cf_regs *regs)
{
    const struct cf_arch *arch = native->process->abi->arch;
    cf_addr pc = exact_pc ? regs->pc : regs->pc - 1;
    struct goc_object *object = goc_object_at(native, pc);
    Dwarf_Frame *frame = object != NULL ? goc_object_frame(native, object, pc) : NULL;
    struct cf_regs caller = *regs;
    if (frame != NULL) {
        enum cf_status status = step_by_rules(native->process, frame, regs, &caller);
        free(frame);
        CF_TRY(status);
    } else if (object != NULL && goc_pe_can_unwind(native->process, object->loaded)) {
        CF_TRY(goc_pe_step(native->process->mem, object->loaded, exact_pc, &caller));
    } else if (!(exact_pc && step_from_entry(native, regs, &caller)) && !step_by_frame_pointer(native, regs, &caller)) {
        return CF_UNSUPPORTED;
    }
    caller.pc &= native->process->code_mask;
    if (arch == &cf_arm)
        caller.pc &= ~(cf_addr)1; /* the Thumb bit */
    if (caller.pc == 0)
        return CF_NOT_FOUND;

    /* Only a frame that was executing can share its stack pointer with its caller. */
    cf_addr sp = cf_regs_get(regs, arch->sp_reg);
    cf_addr caller_sp = cf_regs_get(&caller, arch->sp_reg);
    if (caller_sp < sp || (caller_sp == sp && !exact_pc))
        return CF_INVALID;
    if (arch->lr_reg != CF_NO_REG)
        caller.known &= ~((uint64_t)1 << arch->lr_reg);
    *regs = caller;
    return CF_OK;
}

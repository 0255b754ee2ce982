#include "analyzer/analysis/crash/bad_address.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/operands.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/heap/spans.h"

enum {
    POINTER_ARGUMENTS = 2
};

/* The bits from `first` up to `end` must all be alike. Other CPUs can use any address. */
static const struct {
    const struct cf_arch *arch;
    unsigned first;
    unsigned end;
} unused_bits[] = { { &cf_amd64, 47, 64 }, { &cf_arm64, 48, 56 }, { &cf_riscv64, 56, 64 }, { &cf_ppc64le, 52, 60 } };

/* The runtime's functions that throw for a pointer, and which of their arguments that is. */
static const struct {
    const char *function;
    unsigned argument;
} complaints[] = {
    { "runtime.badPointer", 1 },
    { "runtime.checkptrAlignment", 0 },
    { "runtime.checkptrArithmetic", 0 },
    { "runtime.greyobject", 0 },
};

bool goc_is_canonical(const struct cf_arch *arch, cf_addr addr)
{
    for (size_t i = 0; i < CF_COUNT(unused_bits); i++) {
        uint64_t mask = ((uint64_t)1 << (unused_bits[i].end - unused_bits[i].first)) - 1;
        uint64_t bits = addr >> unused_bits[i].first & mask;
        if (unused_bits[i].arch == arch)
            return bits == 0 || bits == mask;
    }
    return true;
}

static bool decode_trapped(struct goc_target *target, cf_addr pc, struct goc_insn *out)
{
    struct goc_disasm *disasm;
    if (pc == 0 || goc_disasm_open(target->process->abi->arch, target->process->mem, &disasm) != CF_OK)
        return false;
    enum cf_status status = goc_disasm_at(disasm, pc, out);
    goc_disasm_close(disasm);
    return status == CF_OK;
}

/* A fault that became a panic has lost its registers, but the code tells where their values came from. */
static bool read_register(struct goc_target *target, const struct goc_verdict *verdict, int reg, bool *reloaded,
                          uint64_t *out)
{
    const struct cf_regs *regs = verdict->signal_frame != NULL ? &verdict->signal_frame->context.regs
                                 : verdict->thread != NULL     ? &verdict->thread->regs
                                                               : NULL;
    if (reg == CF_NO_REG || (regs != NULL && regs->pc == verdict->fault_pc)) {
        *out = reg != CF_NO_REG ? cf_regs_get(regs, reg) : 0;
        return true;
    }
    struct goc_call_walk walk;
    if (verdict->goroutine == NULL || !goc_calls_find(&walk, target->rt, verdict->goroutine->g, verdict->trapped))
        return false;
    if (goc_recover_register(&walk.u, NULL, reg, out) == CF_OK)
        return true;
    *reloaded = true;
    return goc_reload_register(&walk.u, reg, out) == CF_OK;
}

/* Assembly such as memmove computes its addresses in ways that are not followed, but from its first arguments. */
static void find_among_arguments(struct goc_target *target, const struct goc_verdict *verdict,
                                 struct goc_bad_address *out)
{
    struct goc_call_walk walk;
    if (verdict->goroutine == NULL || !goc_calls_find(&walk, target->rt, verdict->goroutine->g, verdict->trapped) ||
        (walk.u.frame.site->func.flags & GOC_FUNC_ASSEMBLY) == 0)
        return;
    for (unsigned i = 0; i < POINTER_ARGUMENTS && !out->known; i++) {
        out->addr = out->pointer = goc_argument_or_zero(&walk.u, i);
        out->known = !goc_is_canonical(target->process->abi->arch, out->addr);
    }
}

/* x86 raises a protection fault for a non-canonical address, and that comes without one. */
static bool find_operand(struct goc_target *target, const struct goc_verdict *verdict, const struct goc_insn *insn,
                         struct goc_bad_address *out)
{
    bool jumps = insn->width == 0 && insn->target_reg != CF_NO_REG;
    if (!jumps && insn->width == 0 && insn->flow != GOC_FLOW_RETURN)
        return false; /* a privileged instruction, say */
    if (insn->flow == GOC_FLOW_RETURN)
        return true;
    if (!read_register(target, verdict, jumps ? insn->target_reg : insn->base, &out->reloaded, &out->pointer)) {
        find_among_arguments(target, verdict, out);
        return true;
    }
    uint64_t index = 0;
    if (!jumps && insn->indexed && !read_register(target, verdict, insn->index_reg, &out->reloaded, &index))
        index = 0;
    out->addr = out->pointer + (jumps ? 0 : (uint64_t)insn->offset + index * CF_MAX(insn->scale, 1));
    out->known = !goc_is_canonical(target->process->abi->arch, out->addr);
    /* A canonical one that is sure was not aligned, as a vector instruction may need. */
    return out->known || out->reloaded || insn->indexed;
}

static bool find_fault(struct goc_target *target, const struct goc_verdict *verdict, struct goc_bad_address *out)
{
    struct goc_insn insn;
    cf_addr addr = verdict->fault.address;
    bool decoded = !verdict->nil_dereference && decode_trapped(target, verdict->fault_pc, &insn);
    if (!verdict->fault.has_address)
        return decoded && find_operand(target, verdict, &insn, out);
    bool has_offset = decoded && insn.width != 0 && insn.base != CF_NO_REG && !insn.indexed && insn.offset > 0;
    *out = (struct goc_bad_address){ true, addr, has_offset ? addr - (cf_addr)insn.offset : addr };
    return true;
}

/* The first slot that the collector has marked although it is free. */
static enum cf_status find_zombie(struct goc_runtime *rt, cf_addr mspan, cf_addr *out)
{
    struct goc_span span;
    cf_addr mark_bits;
    CF_TRY(goc_read_span(rt, mspan, &span));
    CF_TRY(goc_read_uint(goc_field(goc_struct_at(rt, "runtime.mspan", mspan), "gcmarkBits"), &mark_bits));
    for (uint32_t slot = span.free_index; slot < span.slots; slot++) {
        uint64_t marked;
        uint64_t allocated;
        CF_TRY(cf_mem_uint(rt->mem, mark_bits + slot / 8, 1, &marked));
        CF_TRY(cf_mem_uint(rt->mem, span.alloc_bits + slot / 8, 1, &allocated));
        if (((marked & ~allocated) >> slot % 8 & 1) != 0) {
            *out = span.start + slot * span.object_size + goc_header_size(rt, &span);
            return CF_OK;
        }
    }
    return CF_NOT_FOUND;
}

/* The runtime prints so much about such a pointer that its ring buffer loses the pointer itself. */
static enum cf_status read_complaint(const struct goc_unwinder *thrower, cf_addr *out)
{
    struct goc_runtime *rt = thrower->rt;
    const char *function = thrower->frame.site->func.name;
    cf_addr mspan;
    if (strcmp(function, "runtime.(*mspan).reportZombies") == 0) {
        CF_TRY(goc_recover_argument(thrower, goc_argument_recipe(rt, 0), true, &mspan));
        return find_zombie(rt, mspan, out);
    }
    for (size_t i = 0; i < CF_COUNT(complaints); i++)
        if (strcmp(function, complaints[i].function) == 0)
            return goc_recover_argument(thrower, goc_argument_recipe(rt, complaints[i].argument), true, out);
    return CF_NOT_FOUND;
}

static bool find_complaint(struct goc_target *target, const struct goc_verdict *verdict, cf_addr *out)
{
    const char *in_frame = verdict->detail != NULL ? strstr(verdict->detail, "bad pointer in frame ") : NULL;
    const char *value = in_frame != NULL ? strstr(in_frame, ": 0x") : NULL;
    if (value != NULL) {
        *out = strtoull(value + 1, NULL, 16);
        return true;
    }
    struct goc_unwinder u;
    const struct cf_thread *thread = verdict->thread != NULL ? verdict->thread : verdict->bystander.thread;
    return goc_unwind_to_throw(&u, target->rt, thread) && goc_unwind_next(&u) && u.frame.site->func.module != NULL &&
           read_complaint(&u, out) == CF_OK;
}

bool goc_find_bad_address(struct goc_target *target, const struct goc_verdict *verdict, struct goc_bad_address *out)
{
    *out = (struct goc_bad_address){ 0 };
    if (verdict->fault.kind == CF_FAULT_MEMORY)
        return find_fault(target, verdict, out);
    out->known = target->rt != NULL && verdict->kind == GOC_CRASH_FATAL && find_complaint(target, verdict, &out->addr);
    out->pointer = out->addr;
    return out->known;
}

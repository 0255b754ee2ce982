#include "analyzer/runtime/stack/foreign_call.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/stack/windows_call.h"

enum {
    MAX_WORDS_SEARCHED = 48,
    MAX_REALIGNMENT = 80,
    MAX_CALL_BYTES = 320,
    MAX_SAVED_WORDS = 512
};

/* Whether asmcgocall had `saved_sp` when libcCall had just called it. */
static bool returns_to_libc_call(const struct goc_runtime *rt, cf_addr saved_sp, cf_addr *pc, cf_addr *sp)
{
    size_t word = rt->arch->word_size;
    bool uses_lr = rt->arch->lr_reg != CF_NO_REG;
    /* Newer releases push the frame pointer first. */
    for (cf_addr slot = saved_sp; slot <= saved_sp + (uses_lr ? 0 : word); slot += word) {
        const struct goc_site *site =
            cf_mem_word(rt->mem, slot, pc) == CF_OK ? goc_site_at(rt->program, *pc - 1) : NULL;
        if (site != NULL && strcmp(site->func.name, "runtime.libcCall") == 0) {
            *sp = slot + cf_align_up(word, rt->cpu->stack_align);
            return true;
        }
    }
    return false;
}

/* The M records the caller of the outermost libcCall. */
static bool find_recorded_caller(struct goc_value m, cf_addr frame_sp, cf_addr *pc, cf_addr *sp)
{
    return goc_read_uint(goc_field(m, "libcallpc"), pc) == CF_OK &&
           goc_read_uint(goc_field(m, "libcallsp"), sp) == CF_OK && *sp > frame_sp && *sp - frame_sp <= MAX_CALL_BYTES;
}

/* For a call in a signal handler. asmcgocall saves its old sp in its frame, as an address or as a depth. */
static bool find_saved_sp(const struct goc_runtime *rt, const struct goc_m *m, cf_addr frame_sp, cf_addr *pc,
                          cf_addr *sp)
{
    uint64_t word_mask = UINT64_MAX >> (64 - 8 * rt->arch->word_size);
    cf_addr slot = frame_sp;
    uint64_t kept;
    for (int i = 0; i < MAX_WORDS_SEARCHED && cf_mem_word(rt->mem, slot, &kept) == CF_OK;
         i++, slot += rt->arch->word_size) {
        cf_addr candidates[] = { kept, m->signal_stack.end - kept, m->g0_stack.end - kept };
        for (size_t j = 0; j < CF_COUNT(candidates); j++) {
            cf_addr saved_sp = candidates[j] & word_mask;
            if (saved_sp > slot && saved_sp - slot <= MAX_REALIGNMENT && returns_to_libc_call(rt, saved_sp, pc, sp))
                return true;
        }
    }
    return false;
}

bool goc_find_libc_call(struct goc_runtime *rt, const struct goc_m *m, cf_addr frame_sp, cf_addr *pc, cf_addr *sp)
{
    if (rt->process->abi->os == &cf_windows)
        return goc_find_windows_call(rt, frame_sp, pc, sp);
    return m != NULL && (find_recorded_caller(goc_struct_at(rt, "runtime.m", m->addr), frame_sp, pc, sp) ||
                         find_saved_sp(rt, m, frame_sp, pc, sp));
}

/* The goroutine's stack pointer at the call points to a return address in Go code. */
static bool is_call_site(const struct goc_runtime *rt, const struct goc_g *g, cf_addr at_call, cf_addr *pc, cf_addr *sp)
{
    if (!goc_range_has(g->stack, at_call) || cf_mem_word(rt->mem, at_call, pc) != CF_OK ||
        goc_site_at(rt->program, *pc - 1) == NULL)
        return false;
    *sp = at_call + rt->arch->word_size;
    return true;
}

/* The goroutine's sp is still in its register, or else the detector saved that register near the top of g0's stack. */
bool goc_find_race_call(const struct goc_runtime *rt, const struct goc_g *g, const struct goc_m *m,
                        const struct cf_regs *regs, cf_addr *pc, cf_addr *sp)
{
    if (g == NULL || m == NULL || rt->cpu->race_sp_reg == 0 ||
        goc_build_setting(&rt->program->modules.items[0].binary->build, "-race") == NULL)
        return false;
    if (is_call_site(rt, g, cf_regs_get(regs, rt->cpu->race_sp_reg), pc, sp))
        return true;
    cf_addr innermost = cf_regs_get(regs, rt->arch->sp_reg);
    cf_addr slot = m->g0_sp;
    for (int i = 0; i < MAX_SAVED_WORDS && slot > innermost; i++) {
        cf_addr saved;
        slot -= rt->arch->word_size;
        if (cf_mem_word(rt->mem, slot, &saved) == CF_OK && is_call_site(rt, g, saved, pc, sp))
            return true;
    }
    return false;
}

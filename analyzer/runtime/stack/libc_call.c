#include "analyzer/runtime/stack/libc_call.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/value.h"

enum {
    MAX_WORDS_SEARCHED = 48,
    MAX_REALIGNMENT = 80,
    MAX_CALL_BYTES = 320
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

/* The M notes the caller of the outermost libcCall. */
static bool find_noted_caller(const struct goc_unwinder *u, cf_addr *pc, cf_addr *sp)
{
    struct goc_value m = goc_struct_at(u->rt, "runtime.m", u->m->addr);
    *pc = goc_uint_or_zero(goc_field(m, "libcallpc"));
    *sp = goc_uint_or_zero(goc_field(m, "libcallsp"));
    return *sp > u->frame.sp && *sp - u->frame.sp <= MAX_CALL_BYTES;
}

/* For one in a signal handler: asmcgocall keeps its old stack pointer just below it, as it is or as a depth. */
static bool find_saved_sp(const struct goc_unwinder *u, cf_addr *pc, cf_addr *sp)
{
    const struct goc_runtime *rt = u->rt;
    uint64_t word_mask = UINT64_MAX >> (64 - 8 * rt->arch->word_size);
    cf_addr slot = u->frame.sp;
    uint64_t kept;
    for (int i = 0; i < MAX_WORDS_SEARCHED && cf_mem_word(rt->mem, slot, &kept) == CF_OK;
         i++, slot += rt->arch->word_size) {
        cf_addr readings[] = { kept, u->m->signal_stack.end - kept, u->m->g0_stack.end - kept };
        for (size_t j = 0; j < CF_COUNT(readings); j++) {
            cf_addr saved_sp = readings[j] & word_mask;
            if (saved_sp > slot && saved_sp - slot <= MAX_REALIGNMENT && returns_to_libc_call(rt, saved_sp, pc, sp))
                return true;
        }
    }
    return false;
}

bool goc_find_libc_call(const struct goc_unwinder *u, cf_addr *pc, cf_addr *sp)
{
    return u->m != NULL && (find_noted_caller(u, pc, sp) || find_saved_sp(u, pc, sp));
}

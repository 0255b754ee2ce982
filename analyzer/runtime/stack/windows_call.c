#include "analyzer/runtime/stack/windows_call.h"

#include "analyzer/binary/frame_role.h"
#include "analyzer/runtime/access/cpu.h"

enum {
    MAX_WORDS_SEARCHED = 2048,
    MAX_FRAMES_CHECKED = 200
};

/* Stacks are full of the remains of earlier calls. Only a live one has callers all the way to the stack's start. */
static bool has_whole_chain(const struct goc_runtime *rt, cf_addr pc, cf_addr sp)
{
    bool uses_lr = rt->arch->lr_reg != CF_NO_REG;
    for (int i = 0; i < MAX_FRAMES_CHECKED; i++) {
        const struct goc_site *site = goc_site_at(rt->program, pc - 1);
        if (site == NULL || site->return_sp_delta < 0)
            return false;
        if (site->role == GOC_ROLE_SIGNAL_ENTRY || (site->func.flags & (GOC_FUNC_TOP_FRAME | GOC_FUNC_WRITES_SP)) != 0)
            return true;
        if (cf_mem_word(rt->mem, uses_lr ? sp : sp + (cf_addr)site->return_sp_delta, &pc) != CF_OK)
            return false;
        sp += (cf_addr)site->return_sp_delta + (uses_lr ? 0 : rt->arch->word_size);
    }
    return false;
}

bool goc_find_windows_call(const struct goc_runtime *rt, cf_addr frame_sp, cf_addr *pc, cf_addr *sp)
{
    size_t word = rt->arch->word_size;
    for (cf_addr slot = frame_sp;
         slot - frame_sp < MAX_WORDS_SEARCHED * word && cf_mem_word(rt->mem, slot, pc) == CF_OK; slot += word) {
        struct goc_func func;
        *sp = slot + cf_align_up(word, rt->cpu->stack_align);
        if (goc_func_at(rt->program, *pc - 1, &func) && strcmp(func.name, "runtime.stdcall") == 0 &&
            *pc != func.entry && has_whole_chain(rt, *pc, *sp))
            return true;
    }
    return false;
}

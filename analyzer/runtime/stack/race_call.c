#include "analyzer/runtime/stack/race_call.h"

#include "analyzer/runtime/access/cpu.h"

enum {
    MAX_SAVED_WORDS = 512
};

/* The goroutine's stack pointer at the call points to a return address in Go code. */
static bool is_call_site(const struct goc_unwinder *u, cf_addr at_call, cf_addr *pc, cf_addr *sp)
{
    if (!goc_range_has(u->g->stack, at_call) || cf_mem_word(u->process->mem, at_call, pc) != CF_OK ||
        goc_site_at(u->rt->program, *pc - 1) == NULL)
        return false;
    *sp = at_call + u->rt->arch->word_size;
    return true;
}

/* The detector has no call frame information. If it needed the register, it saved it among the first things it did. */
bool goc_find_race_call(const struct goc_unwinder *u, cf_addr *pc, cf_addr *sp)
{
    if (u->g == NULL || u->m == NULL || u->rt->cpu->race_sp_reg == 0 ||
        goc_build_setting(&u->rt->program->modules.items[0].binary->build, "-race") == NULL)
        return false;
    if (is_call_site(u, cf_regs_get(&u->frame_regs, u->rt->cpu->race_sp_reg), pc, sp))
        return true;
    cf_addr innermost = cf_regs_get(&u->frame_regs, u->rt->arch->sp_reg);
    cf_addr slot = u->m->g0_sp;
    for (int i = 0; i < MAX_SAVED_WORDS && slot > innermost; i++) {
        cf_addr saved;
        slot -= u->rt->arch->word_size;
        if (cf_mem_word(u->process->mem, slot, &saved) == CF_OK && is_call_site(u, saved, pc, sp))
            return true;
    }
    return false;
}

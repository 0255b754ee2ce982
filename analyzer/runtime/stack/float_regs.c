#include "analyzer/runtime/stack/float_regs.h"

#include "analyzer/runtime/access/value.h"
#include "corefile/os/float_regs.h"

/* Where asyncPreempt saves them in its frame, up to Go 1.25. Later it uses a block that the g points to. */
static const struct {
    const struct cf_arch *arch;
    uint16_t first;
    uint16_t stride;
} preempt_frames[] = { { &cf_amd64, 112, 16 }, { &cf_arm64, 232, 8 } };

static enum cf_status read_preempted(const struct goc_unwinder *u, const struct goc_frame *callee, int index,
                                     uint64_t *out)
{
    struct goc_value block = goc_field(goc_struct_at(u->rt, "runtime.g", u->g->addr), "xRegs.state.regs");
    if (block.status != CF_NOT_FOUND) {
        struct goc_value first = goc_field(block, "Z0|V0");
        return goc_read_bits(block, (uint64_t)index * first.type->size, sizeof *out, out);
    }
    for (size_t i = 0; i < CF_COUNT(preempt_frames); i++) {
        cf_addr slot = callee->sp + preempt_frames[i].first + (cf_addr)index * preempt_frames[i].stride;
        if (preempt_frames[i].arch == u->rt->arch)
            return cf_mem_uint(u->rt->mem, slot, sizeof *out, out);
    }
    return CF_UNSUPPORTED;
}

enum cf_status goc_read_float_reg(const struct goc_unwinder *u, const struct goc_frame *callee, int index,
                                  uint64_t *out)
{
    if (u->frame.signal != NULL)
        return cf_float_reg_of_frame(u->process, u->frame.signal, index, out);
    if (u->frame.regs != NULL && u->m != NULL && u->m->thread != NULL)
        return cf_float_reg_of_thread(u->process, u->m->thread, index, out);
    /* Only a call of asyncPreempt that has gone on to the runtime is sure to have saved them. */
    bool saved = u->frame.preempted && u->g != NULL && callee->site != NULL && !callee->exact_pc;
    return saved ? read_preempted(u, callee, index, out) : CF_UNAVAILABLE;
}

/* How Go uses each CPU. */
#pragma once

#include "corefile/arch/arch.h"

struct goc_cpu {
    const char *name;
    uint8_t min_frame_size; /* reserved at the bottom of every frame, below the callee's arguments */
    uint8_t stack_align;
    uint8_t sigtramp_pushes; /* bytes that the signal handler pushes unknown to the line table */
    bool saves_frame_pointer;
    int8_t closure_reg;
    uint8_t vfork_return_reg; /* has the return address while a vfork's child may overwrite the stack; 0 if none does */
    int8_t argument_regs[5];  /* the first ones, where the release passes arguments in registers */
    int8_t
        race_sp_reg; /* keeps the goroutine's sp during a call into the race detector; 0 where that is not followed */
};

/* NULL if gocore cannot read Go's stacks on this CPU. */
const struct goc_cpu *goc_cpu_of(const struct cf_arch *arch);

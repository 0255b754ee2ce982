#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_riscv64 = {
    .name = "riscv64",
    .elf_machine = EM_RISCV,
    .word_size = 8,
    .sp_reg = 2,
    .fp_reg = 8,
    .lr_reg = 1,
    .pc_name = "pc",
    .reg_names = { "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
                   "a6",   "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6" },
};

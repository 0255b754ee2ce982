#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_arm = {
    .name = "arm",
    .elf_machine = EM_ARM,
    .word_size = 4,
    .sp_reg = 13,
    .fp_reg = 11,
    .lr_reg = 14,
    .write_fault_bit = 1U << 11,
    .pc_name = "pc",
    .reg_names = { "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "sp", "lr" },
};

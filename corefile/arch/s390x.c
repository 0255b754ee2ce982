#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_s390x = {
    .name = "s390x",
    .elf_machine = EM_S390,
    .word_size = 8,
    .big_endian = true,
    .sp_reg = 15,
    .fp_reg = CF_NO_REG,
    .lr_reg = 14,
    .pc_name = "pswa",
    .reg_names = { "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
                   "r15" },
};

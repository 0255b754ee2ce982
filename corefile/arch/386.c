#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_386 = {
    .name = "386",
    .elf_machine = EM_386,
    .word_size = 4,
    .sp_reg = 4,
    .fp_reg = 5,
    .lr_reg = CF_NO_REG,
    .write_fault_bit = 1U << 1,
    .pc_name = "eip",
    .reg_names = { "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi" },
};

#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_loong64 = {
    .name = "loong64",
    .elf_machine = EM_LOONGARCH,
    .word_size = 8,
    .sp_reg = 3,
    .fp_reg = 22,
    .lr_reg = 1,
    .pc_name = "era",
    .reg_names = { CF_R0_TO_R31 },
};

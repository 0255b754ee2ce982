#include "corefile/arch/arch.h"

#include <elf.h>

#define PPC64                                                                                                          \
    .elf_machine = EM_PPC64, .word_size = 8, .sp_reg = 1, .fp_reg = CF_NO_REG, .lr_reg = 32,                           \
    .write_fault_bit = 1U << 25, .pc_name = "nip", .reg_names = { CF_R0_TO_R31, "lr" }

const struct cf_arch cf_ppc64 = { .name = "ppc64", .big_endian = true, PPC64 };
const struct cf_arch cf_ppc64le = { .name = "ppc64le", .twin = &cf_ppc64, PPC64 };

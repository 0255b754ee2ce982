#include "corefile/arch/arch.h"

#include <elf.h>

#define MIPS(W)                                                                                                        \
    .elf_machine = EM_MIPS, .word_size = (W), .sp_reg = 29, .fp_reg = CF_NO_REG, .lr_reg = 31, .pc_name = "pc",        \
    .reg_names = { CF_R0_TO_R31 }

const struct cf_arch cf_mips = { .name = "mips", .big_endian = true, MIPS(4) };
const struct cf_arch cf_mipsle = { .name = "mipsle", .twin = &cf_mips, MIPS(4) };
const struct cf_arch cf_mips64 = { .name = "mips64", .big_endian = true, MIPS(8) };
const struct cf_arch cf_mips64le = { .name = "mips64le", .twin = &cf_mips64, MIPS(8) };

#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_arm64 = {
    .name = "arm64",
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .sp_reg = 31,
    .fp_reg = 29,
    .lr_reg = 30,
    .code_address_bits = 48,
    .write_fault_bit = 1U << 6,
    .pc_name = "pc",
    .reg_names = { "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
                   "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
                   "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp" },
};

#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_amd64 = {
    .name = "amd64",
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .sp_reg = 7,
    .fp_reg = 6,
    .lr_reg = CF_NO_REG,
    .write_fault_bit = 1U << 1,
    .pc_name = "rip",
    .reg_names = { "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11", "r12", "r13",
                   "r14", "r15" },
};

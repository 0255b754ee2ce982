#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_ppc64le = {
    .name = "ppc64le",
    .elf_machine = EM_PPC64,
    .word_size = 8,
    .sp_reg = 1,
    .fp_reg = CF_NO_REG,
    .lr_reg = 32,
    .write_fault_bit = 1U << 25,
    .pc_name = "nip",
    .reg_names = { "r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",  "r9",  "r10",
                   "r11", "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21",
                   "r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31", "lr" },
};

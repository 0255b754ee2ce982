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
    .reg_names = { "r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",  "r9",  "r10",
                   "r11", "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21",
                   "r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31" },
};

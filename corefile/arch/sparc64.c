#include "corefile/arch/arch.h"

#include <elf.h>

const struct cf_arch cf_sparc64 = {
    .name = "sparc64",
    .elf_machine = EM_SPARCV9,
    .word_size = 8,
    .big_endian = true,
    .sp_reg = 14,
    .fp_reg = 30,
    .lr_reg = 15,
    .pc_name = "pc",
    .reg_names = { "g0", "g1", "g2", "g3", "g4", "g5", "g6", "g7", "o0", "o1", "o2", "o3", "o4", "o5", "o6", "o7",
                   "l0", "l1", "l2", "l3", "l4", "l5", "l6", "l7", "i0", "i1", "i2", "i3", "i4", "i5", "i6", "i7" },
};

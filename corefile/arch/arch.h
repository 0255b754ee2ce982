/* CPUs, as constant tables: one file each. */
#pragma once

#include "corefile/base/status.h"

enum {
    CF_REG_COUNT = 33,
    CF_NO_REG = -1
};

/* General registers by DWARF number. ppc64's link register, which DWARF numbers 65, is in slot 32. */
struct cf_regs {
    cf_addr pc;
    uint64_t value[CF_REG_COUNT];
    uint64_t known; /* bit n: value[n] is known */
};

struct cf_arch {
    const char *name; /* as GOARCH spells it */
    uint16_t elf_machine;
    uint8_t word_size;
    bool big_endian;
    int8_t sp_reg;
    int8_t fp_reg; /* the frame pointer, or CF_NO_REG */
    int8_t lr_reg; /* CF_NO_REG where calls push the return address */
    const char *reg_names[CF_REG_COUNT];
};

/* NULL for a CPU that gocore does not know. */
const struct cf_arch *cf_arch_named(const char *name);

static inline bool cf_regs_has(const struct cf_regs *regs, int reg)
{
    return reg >= 0 && reg < CF_REG_COUNT && (regs->known >> reg & 1) != 0;
}

/* 0 if unknown. */
static inline uint64_t cf_regs_get(const struct cf_regs *regs, int reg)
{
    return cf_regs_has(regs, reg) ? regs->value[reg] : 0;
}

static inline void cf_regs_set(struct cf_regs *regs, int reg, uint64_t value)
{
    if (reg < 0 || reg >= CF_REG_COUNT)
        return;
    regs->value[reg] = value;
    regs->known |= (uint64_t)1 << reg;
}

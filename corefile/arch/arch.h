/* CPUs, as constant tables: one file each. */
#pragma once

#include "corefile/base/bytes.h"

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
    const char *name;           /* as GOARCH spells it */
    const struct cf_arch *twin; /* the same CPU with big-endian bytes, where both exist */
    uint16_t elf_machine;
    uint8_t word_size;
    bool big_endian;
    int8_t sp_reg;
    int8_t fp_reg;             /* the frame pointer, or CF_NO_REG */
    int8_t lr_reg;             /* CF_NO_REG where calls push the return address */
    uint8_t code_address_bits; /* set where the bits above may hold a pointer-authentication code */
    uint32_t write_fault_bit;  /* in the error word of a page fault; 0 if kernels pass none on */
    const char *pc_name;
    const char *reg_names[CF_REG_COUNT];
};

extern const struct cf_arch cf_amd64, cf_386, cf_arm64, cf_arm, cf_ppc64le, cf_s390x, cf_riscv64, cf_loong64,
    cf_sparc64, cf_ppc64, cf_mips, cf_mipsle, cf_mips64, cf_mips64le;

#define CF_R0_TO_R31                                                                                                   \
    "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "r16",       \
        "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31"

/* One name for both byte orders of a CPU, for tables that hold for both. */
static inline const char *cf_arch_family(const struct cf_arch *arch)
{
    return (arch->twin != NULL ? arch->twin : arch)->name;
}

/* NULL for a CPU that gocore does not know. */
const struct cf_arch *cf_arch_named(const char *name);

const struct cf_arch *cf_arch_of_elf(uint16_t machine, uint8_t word_size, bool big_endian);

/* What to call a CPU when refusing it. */
const char *cf_machine_name(uint16_t machine, uint8_t word_size, bool big_endian, char *buffer, size_t size);

/*
 * Decodes consecutive words. `order` names them, with a space after each but the last; a name that is neither the pc
 * nor a general register is passed over, as is an empty one. False if `bytes` is too short.
 */
bool cf_regs_decode(const struct cf_arch *arch, const char *order, struct cf_bytes bytes, struct cf_regs *out);

/* The number of the general register with this name, in either case; else CF_NO_REG. */
int cf_reg_named(const struct cf_arch *arch, const char *name, size_t length);

/* The bytes that the words of `order` take. */
size_t cf_regs_size(const struct cf_arch *arch, const char *order);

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

/* The bits of a return address that count, unless the core says otherwise. */
static inline uint64_t cf_arch_code_mask(const struct cf_arch *arch)
{
    return arch->code_address_bits != 0 ? ((uint64_t)1 << arch->code_address_bits) - 1 : UINT64_MAX;
}

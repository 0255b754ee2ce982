/* What the disassembler knows of each instruction set: one file each. */
#pragma once

#include "analyzer/binary/code/insn.h"
#include "corefile/base/vec.h"

#include <capstone/capstone.h>

struct goc_isa {
    const char *name; /* as GOARCH spells it */
    bool has_capstone;
    cs_arch capstone_arch;
    cs_mode capstone_mode;
    uint8_t min_size;
    uint8_t max_size;
    /* Where the first bytes tell an instruction's size, whether or not it is known. */
    uint8_t (*size_of)(const uint8_t *bytes);
    /* Fills in flow and effect. `decoded` is NULL for an instruction that capstone does not know. */
    void (*explain)(csh handle, const cs_insn *decoded, struct goc_insn *insn);
    /* The target if a direct call or jump starts with these `max_size` bytes or fewer; else 0. Optional. */
    cf_addr (*call_target)(const uint8_t *bytes, size_t size, cf_addr address);
};

extern const struct goc_isa goc_isa_386;
extern const struct goc_isa goc_isa_amd64;
extern const struct goc_isa goc_isa_arm;
extern const struct goc_isa goc_isa_arm64;
extern const struct goc_isa goc_isa_mips, goc_isa_mipsle, goc_isa_mips64, goc_isa_mips64le;
extern const struct goc_isa goc_isa_ppc64, goc_isa_ppc64le;
extern const struct goc_isa goc_isa_riscv64;
extern const struct goc_isa goc_isa_s390x;

static inline void goc_insn_writes(struct goc_insn *insn, int reg)
{
    if (reg != CF_NO_REG)
        insn->written |= (uint64_t)1 << reg;
}

static inline void goc_insn_sets(struct goc_insn *insn, int reg, int base, int64_t offset)
{
    if (reg == CF_NO_REG)
        return;
    insn->effect = GOC_EFFECT_SET;
    insn->reg = (int8_t)reg;
    insn->base = (int8_t)base;
    insn->offset = offset;
    goc_insn_writes(insn, reg);
}

/* Once `base`, `index_reg` and `offset` are filled in. */
static inline void goc_insn_indexes(struct goc_insn *insn, enum goc_effect effect, int reg, unsigned scale)
{
    if (reg == CF_NO_REG || insn->index_reg == CF_NO_REG || scale > UINT8_MAX)
        return;
    insn->effect = effect;
    insn->reg = (int8_t)reg;
    insn->scale = (uint8_t)scale;
}

/* Makes it a load or a store of `reg`, once its memory operand is filled in. */
static inline void goc_insn_moves(struct goc_insn *insn, enum goc_effect effect, int reg)
{
    if (effect == GOC_EFFECT_STORE)
        insn->writes_memory = true;
    else
        goc_insn_writes(insn, reg);
    if (insn->indexed || (effect == GOC_EFFECT_LOAD && reg == CF_NO_REG))
        return;
    insn->effect = effect;
    insn->reg = (int8_t)reg;
}

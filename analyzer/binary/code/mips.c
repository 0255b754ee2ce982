/* Capstone gives the text. The few formats of MIPS instructions are read here. */
#include "analyzer/binary/code/isa.h"

enum opcode {
    OP_SPECIAL = 0,
    OP_REGIMM = 1,
    OP_J = 2,
    OP_JAL = 3,
    OP_BEQ = 4,
    OP_BGTZ = 7,
    OP_ADDIU = 9,
    OP_ORI = 13,
    OP_LUI = 15,
    OP_COP1 = 17,
    OP_DADDIU = 25,
    OP_SPECIAL2 = 28,
    OP_SPECIAL3 = 31,
    OP_FIRST_ACCESS = 32,
    OP_SC = 56,
    OP_SCD = 60,
};

enum {
    FN_JR = 8,
    FN_JALR = 9,
    FN_SYSCALL = 12,
    FN_BREAK = 13,
    FN_ADDU = 33,
    FN_OR = 37,
    FN_DADDU = 45,
    FN_FIRST_TRAP = 48,
    FN_LAST_TRAP = 54,
    COP1_FIRST_MOVE_TO = 4,
    COP1_BRANCH = 8,
    REG_STATIC_BASE = 28, /* on 64 bits it holds the upper half of the program's addresses, which is zero */
    REG_LINK = 31,
};

static int reg_at(uint32_t word, int shift)
{
    int reg = (int)(word >> shift & 31);
    return reg == 0 ? CF_NO_REG : reg;
}

static void explain_special(uint32_t word, struct goc_insn *insn)
{
    unsigned function = word & 63;
    int rs = reg_at(word, 21);
    int rt = reg_at(word, 16);
    int rd = reg_at(word, 11);
    bool adds = function == FN_ADDU || function == FN_DADDU || function == FN_OR;
    if (function == FN_JR || function == FN_JALR) {
        insn->target_reg = (int8_t)rs;
        insn->flow = rd != CF_NO_REG ? GOC_FLOW_CALL : rs == REG_LINK ? GOC_FLOW_RETURN : GOC_FLOW_JUMP;
    } else if (function == FN_BREAK) {
        insn->flow = GOC_FLOW_TRAP;
    } else if (function == FN_SYSCALL) {
        insn->written = UINT64_MAX;
    } else if (adds && (rs == CF_NO_REG || (function == FN_DADDU && rs == REG_STATIC_BASE))) {
        goc_insn_sets(insn, rd, rt, 0);
    } else if (adds && (rt == CF_NO_REG || (function == FN_DADDU && rt == REG_STATIC_BASE))) {
        goc_insn_sets(insn, rd, rs, 0);
    } else if (function < FN_FIRST_TRAP || function > FN_LAST_TRAP) {
        goc_insn_writes(insn, rd);
    }
}

static void explain_access(uint32_t word, struct goc_insn *insn)
{
    /* By the opcode's low three bits, in its groups of loads and stores. Those of part of a word have none. */
    static const uint8_t widths[2][8] = { { 1, 2, 0, 4, 1, 2, 0, 4 }, { 4, 4, 0, 0, 8, 8, 0, 8 } };
    unsigned opcode = word >> 26;
    bool stores = (opcode & 8) != 0;
    bool upper = (opcode & 16) != 0;
    bool general = !upper || (opcode & 3) == 0 || (opcode & 7) == 7;
    insn->base = (int8_t)reg_at(word, 21);
    insn->offset = (int16_t)word;
    insn->width = stores && !upper && (opcode & 4) != 0 ? 0 : widths[upper][opcode & 7];
    insn->writes_memory = stores;
    if (general && insn->width != 0 && opcode != OP_SC && opcode != OP_SCD)
        goc_insn_moves(insn, stores ? GOC_EFFECT_STORE : GOC_EFFECT_LOAD, reg_at(word, 16));
    else if (general && (!stores || upper))
        goc_insn_writes(insn, reg_at(word, 16));
}

static void explain_branch(uint32_t word, struct goc_insn *insn)
{
    unsigned opcode = word >> 26;
    if (opcode == OP_J || opcode == OP_JAL) {
        insn->flow = opcode == OP_J ? GOC_FLOW_JUMP : GOC_FLOW_CALL;
        insn->target = (insn->address & ~(cf_addr)0xfffffff) | (word & 0x3ffffff) << 2;
    } else {
        insn->flow = word >> 16 == OP_BEQ << 10 ? GOC_FLOW_JUMP : GOC_FLOW_BRANCH;
        insn->target = insn->address + 4 + (cf_addr)((int64_t)(int16_t)word * 4);
    }
}

static void explain(bool big_endian, struct goc_insn *insn)
{
    uint32_t word = (uint32_t)cf_decode_uint(insn->bytes, 4, big_endian);
    unsigned opcode = word >> 26;
    unsigned format = word >> 21 & 31;
    int rt = reg_at(word, 16);
    insn->written = 0;
    if (opcode == OP_SPECIAL)
        explain_special(word, insn);
    else if (opcode <= OP_BGTZ || (opcode == OP_COP1 && format == COP1_BRANCH))
        explain_branch(word, insn);
    else if (opcode >= OP_FIRST_ACCESS)
        explain_access(word, insn);
    else if (opcode == OP_ADDIU || opcode == OP_DADDIU)
        goc_insn_sets(insn, rt, reg_at(word, 21), (int16_t)word);
    else if (opcode == OP_LUI)
        goc_insn_sets(insn, rt, CF_NO_REG, (int32_t)(word << 16));
    else if (opcode == OP_ORI && format == 0)
        goc_insn_sets(insn, rt, CF_NO_REG, (uint16_t)word);
    else if (opcode != OP_SPECIAL2 && (opcode != OP_COP1 || format < COP1_FIRST_MOVE_TO))
        goc_insn_writes(insn, rt);
    if (opcode == OP_SPECIAL2 || opcode == OP_SPECIAL3)
        goc_insn_writes(insn, reg_at(word, 11));
    /* Go leaves delay slots empty. As part of its branch, the slot makes a call end at its return address. */
    if (insn->flow != GOC_FLOW_NEXT && insn->flow != GOC_FLOW_TRAP && cf_decode_uint(insn->bytes + 4, 4, false) == 0)
        insn->size = 8;
}

static void explain_big(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    (void)handle;
    (void)decoded;
    explain(true, insn);
}

static void explain_little(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    (void)handle;
    (void)decoded;
    explain(false, insn);
}

#define MIPS(cpu, mode, order)                                                                                         \
    {                                                                                                                  \
        .name = (cpu), .has_capstone = true, .capstone_arch = CS_ARCH_MIPS, .capstone_mode = (mode), .min_size = 4,    \
        .max_size = 8, .explain = explain_##order                                                                      \
    }

const struct goc_isa goc_isa_mips = MIPS("mips", CS_MODE_MIPS32 | CS_MODE_BIG_ENDIAN, big);
const struct goc_isa goc_isa_mipsle = MIPS("mipsle", CS_MODE_MIPS32, little);
const struct goc_isa goc_isa_mips64 = MIPS("mips64", CS_MODE_MIPS64 | CS_MODE_BIG_ENDIAN, big);
const struct goc_isa goc_isa_mips64le = MIPS("mips64le", CS_MODE_MIPS64, little);

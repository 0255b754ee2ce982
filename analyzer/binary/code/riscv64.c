/* Capstone 4 has no RISC-V, so there is no text; flow and effect are read from the encoding. */
#include "analyzer/binary/code/isa.h"

enum opcode {
    OP_LOAD = 0x03,
    OP_LOAD_FLOAT = 0x07,
    OP_FENCE = 0x0f,
    OP_IMMEDIATE = 0x13,
    OP_AUIPC = 0x17,
    OP_STORE = 0x23,
    OP_STORE_FLOAT = 0x27,
    OP_LUI = 0x37,
    OP_BRANCH = 0x63,
    OP_JALR = 0x67,
    OP_JAL = 0x6f,
};

/* A compressed instruction's quadrant and funct3, in octal. */
enum compressed_opcode {
    C_ADDI4SPN = 000,
    C_LW = 002,
    C_LD = 003,
    C_SW = 006,
    C_SD = 007,
    C_ADDI = 010,
    C_ADDIW = 011,
    C_LI = 012,
    C_LUI = 013,
    C_ARITHMETIC = 014,
    C_J = 015,
    C_BEQZ = 016,
    C_BNEZ = 017,
    C_SLLI = 020,
    C_LWSP = 022,
    C_LDSP = 023,
    C_MOVE_OR_JUMP = 024,
    C_SWSP = 026,
    C_SDSP = 027,
};

enum {
    REG_RA = 1,
    REG_SP = 2,
    EBREAK = 0x00100073
};

static uint8_t size_of(const uint8_t *bytes)
{
    return (bytes[0] & 3) == 3 ? 4 : 2;
}

/* Moves `count` bits from position `from` to position `to`. */
static int64_t bits(uint32_t word, unsigned from, unsigned count, unsigned to)
{
    return (int64_t)(word >> from & ((1U << count) - 1)) << to;
}

static int reg_at(uint32_t word, unsigned from)
{
    int reg = (int)bits(word, from, 5, 0);
    return reg == 0 ? CF_NO_REG : reg;
}

static void transfer(struct goc_insn *insn, enum goc_effect effect, int reg, int base, int64_t offset, uint8_t width)
{
    insn->base = (int8_t)base;
    insn->offset = offset;
    insn->width = width;
    goc_insn_moves(insn, effect, reg);
}

static void go_to(struct goc_insn *insn, enum goc_flow flow, int64_t distance)
{
    insn->flow = flow;
    insn->target = insn->address + (cf_addr)distance;
}

static void go_through(struct goc_insn *insn, bool links, int reg)
{
    insn->flow = links ? GOC_FLOW_CALL : reg == REG_RA ? GOC_FLOW_RETURN : GOC_FLOW_JUMP;
    insn->target_reg = (int8_t)reg;
}

static void explain_full(uint32_t w, struct goc_insn *insn)
{
    int rd = reg_at(w, 7);
    int rs1 = reg_at(w, 15);
    uint8_t width = (uint8_t)(1 << bits(w, 12, 2, 0));
    int64_t immediate = bits(w, 20, 11, 0) - bits(w, 31, 1, 11);
    int64_t upper = bits(w, 12, 19, 12) - bits(w, 31, 1, 31);
    switch (w & 0x7f) {
    case OP_LOAD:
        transfer(insn, GOC_EFFECT_LOAD, rd, rs1, immediate, width);
        break;
    case OP_STORE:
    case OP_STORE_FLOAT:
        transfer(insn, GOC_EFFECT_STORE, reg_at(w, 20), rs1, (immediate & ~31) | bits(w, 7, 5, 0), width);
        insn->effect = (w & 0x7f) == OP_STORE ? insn->effect : GOC_EFFECT_OTHER;
        break;
    case OP_LUI:
    case OP_AUIPC:
        goc_insn_sets(insn, rd, CF_NO_REG, (int64_t)((cf_addr)upper + ((w & 0x7f) == OP_AUIPC ? insn->address : 0)));
        break;
    case OP_BRANCH:
        go_to(insn, GOC_FLOW_BRANCH, bits(w, 8, 4, 1) + bits(w, 25, 6, 5) + bits(w, 7, 1, 11) - bits(w, 31, 1, 12));
        break;
    case OP_JAL:
        go_to(insn, rd != CF_NO_REG ? GOC_FLOW_CALL : GOC_FLOW_JUMP,
              bits(w, 21, 10, 1) + bits(w, 20, 1, 11) + bits(w, 12, 8, 12) - bits(w, 31, 1, 20));
        break;
    case OP_JALR:
        go_through(insn, rd != CF_NO_REG, rs1);
        insn->offset = immediate;
        break;
    case OP_LOAD_FLOAT:
    case OP_FENCE:
        break;
    default:
        goc_insn_writes(insn, rd);
        if ((w & 0x7f) == OP_IMMEDIATE && bits(w, 12, 3, 0) == 0)
            goc_insn_sets(insn, rd, rs1, immediate);
        if (w == EBREAK)
            insn->flow = GOC_FLOW_TRAP;
    }
}

static void explain_move_or_jump(uint32_t w, struct goc_insn *insn)
{
    int rd = reg_at(w, 7);
    int rs2 = reg_at(w, 2);
    bool second_form = bits(w, 12, 1, 0) != 0;
    if (rd == CF_NO_REG)
        insn->flow = GOC_FLOW_TRAP;
    else if (rs2 == CF_NO_REG)
        go_through(insn, second_form, rd);
    else if (second_form)
        goc_insn_writes(insn, rd);
    else
        goc_insn_sets(insn, rd, rs2, 0);
}

static void explain_compressed(uint32_t w, struct goc_insn *insn)
{
    int rd = reg_at(w, 7);
    int low_reg = 8 + (int)bits(w, 2, 3, 0);
    int high_reg = 8 + (int)bits(w, 7, 3, 0);
    int64_t immediate = bits(w, 2, 5, 0) - bits(w, 12, 1, 5);
    unsigned opcode = (unsigned)(bits(w, 0, 2, 3) | bits(w, 13, 3, 0));
    enum goc_effect effect = (opcode & 4) != 0 ? GOC_EFFECT_STORE : GOC_EFFECT_LOAD;
    switch (opcode) {
    case C_ADDI4SPN:
        goc_insn_sets(insn, low_reg, REG_SP,
                      bits(w, 6, 1, 2) + bits(w, 5, 1, 3) + bits(w, 11, 2, 4) + bits(w, 7, 4, 6));
        insn->flow = w == 0 ? GOC_FLOW_TRAP : GOC_FLOW_NEXT;
        break;
    case C_LW:
    case C_SW:
        transfer(insn, effect, low_reg, high_reg, bits(w, 6, 1, 2) + bits(w, 10, 3, 3) + bits(w, 5, 1, 6), 4);
        break;
    case C_LD:
    case C_SD:
        transfer(insn, effect, low_reg, high_reg, bits(w, 10, 3, 3) + bits(w, 5, 2, 6), 8);
        break;
    case C_LDSP:
        transfer(insn, effect, rd, REG_SP, bits(w, 5, 2, 3) + bits(w, 12, 1, 5) + bits(w, 2, 3, 6), 8);
        break;
    case C_SWSP:
        transfer(insn, effect, reg_at(w, 2), REG_SP, bits(w, 9, 4, 2) + bits(w, 7, 2, 6), 4);
        break;
    case C_SDSP:
        transfer(insn, effect, reg_at(w, 2), REG_SP, bits(w, 10, 3, 3) + bits(w, 7, 3, 6), 8);
        break;
    case C_ADDI:
    case C_LI:
        goc_insn_sets(insn, rd, opcode == C_ADDI ? rd : CF_NO_REG, immediate);
        break;
    case C_ADDIW:
    case C_LUI:
    case C_SLLI:
    case C_LWSP:
        goc_insn_writes(insn, rd);
        break;
    case C_ARITHMETIC:
        goc_insn_writes(insn, high_reg);
        break;
    case C_J:
        go_to(insn, GOC_FLOW_JUMP,
              bits(w, 3, 3, 1) + bits(w, 11, 1, 4) + bits(w, 2, 1, 5) + bits(w, 7, 1, 6) + bits(w, 6, 1, 7) +
                  bits(w, 9, 2, 8) + bits(w, 8, 1, 10) - bits(w, 12, 1, 11));
        break;
    case C_BEQZ:
    case C_BNEZ:
        go_to(insn, GOC_FLOW_BRANCH,
              bits(w, 3, 2, 1) + bits(w, 10, 2, 3) + bits(w, 2, 1, 5) + bits(w, 5, 2, 6) - bits(w, 12, 1, 8));
        break;
    case C_MOVE_OR_JUMP:
        explain_move_or_jump(w, insn);
        break;
    default: /* floating point */
        break;
    }
}

static void explain(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    (void)handle;
    (void)decoded;
    uint32_t word = (uint32_t)cf_decode_uint(insn->bytes, insn->size, false);
    insn->written = 0;
    if (insn->size == 4)
        explain_full(word, insn);
    else
        explain_compressed(word, insn);
}

const struct goc_isa goc_isa_riscv64 = {
    .name = "riscv64",
    .min_size = 2,
    .max_size = 4,
    .size_of = size_of,
    .explain = explain,
};

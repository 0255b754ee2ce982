#include "analyzer/binary/code/isa.h"

enum {
    REG_SP = 31,
    REG_ZERO_ENCODED = 31
};

static int number_of(unsigned reg)
{
    if (reg >= ARM64_REG_X0 && reg <= ARM64_REG_X28)
        return (int)(reg - ARM64_REG_X0);
    if (reg >= ARM64_REG_W0 && reg <= ARM64_REG_W30)
        return (int)(reg - ARM64_REG_W0);
    if (reg == ARM64_REG_X29 || reg == ARM64_REG_X30)
        return reg == ARM64_REG_X29 ? 29 : 30;
    return reg == ARM64_REG_SP || reg == ARM64_REG_WSP ? REG_SP : CF_NO_REG;
}

static bool is_general(const cs_arm64_op *operand)
{
    return operand->type == ARM64_OP_REG &&
           (number_of(operand->reg) != CF_NO_REG || operand->reg == ARM64_REG_XZR || operand->reg == ARM64_REG_WZR);
}

static uint8_t size_of_register(unsigned reg)
{
    if (reg >= ARM64_REG_Q0 && reg <= ARM64_REG_Q31)
        return 16;
    bool narrow = (reg >= ARM64_REG_W0 && reg <= ARM64_REG_W30) || (reg >= ARM64_REG_S0 && reg <= ARM64_REG_S31);
    return narrow || reg == ARM64_REG_WZR ? 4 : 8;
}

static void explain_flow(const cs_insn *decoded, struct goc_insn *insn)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    switch (decoded->id) {
    case ARM64_INS_RET:
        insn->flow = GOC_FLOW_RETURN;
        return;
    case ARM64_INS_BRK:
        insn->flow = GOC_FLOW_TRAP;
        return;
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        insn->flow = GOC_FLOW_CALL;
        break;
    case ARM64_INS_B:
    case ARM64_INS_BR:
        insn->flow = detail->cc == ARM64_CC_INVALID || detail->cc == ARM64_CC_AL ? GOC_FLOW_JUMP : GOC_FLOW_BRANCH;
        break;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        insn->flow = GOC_FLOW_BRANCH;
        break;
    default:
        return;
    }
    const cs_arm64_op *last = &detail->operands[CF_MAX(detail->op_count, 1) - 1];
    if (last->type == ARM64_OP_IMM)
        insn->target = (cf_addr)last->imm;
    else
        insn->target_reg = (int8_t)number_of(last->reg);
}

/* Only an index that is a whole register, shifted left or not at all, is understood. */
static void explain_index(const cs_arm64_op *index, enum goc_effect effect, int reg, struct goc_insn *insn)
{
    bool shifts = index->shift.type == ARM64_SFT_LSL && index->shift.value < 8;
    if (index->ext == ARM64_EXT_INVALID && (shifts || index->shift.type == ARM64_SFT_INVALID))
        goc_insn_indexes(insn, effect, reg, shifts ? 1U << index->shift.value : 1);
}

/* `count` operands come before the one in memory. */
static void explain_access(const cs_insn *decoded, size_t count, struct goc_insn *insn)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    const cs_arm64_op *operands = detail->operands;
    const arm64_op_mem *mem = &operands[count].mem;
    const char *name = decoded->mnemonic;
    bool stores = cf_has_prefix(name, "st");
    bool plain = decoded->id == ARM64_INS_LDR || decoded->id == ARM64_INS_LDUR || decoded->id == ARM64_INS_LDP ||
                 decoded->id == ARM64_INS_STR || decoded->id == ARM64_INS_STUR || decoded->id == ARM64_INS_STP;

    insn->base = (int8_t)number_of(mem->base);
    insn->index_reg = (int8_t)number_of(mem->index);
    insn->offset = mem->disp;
    insn->indexed = mem->index != ARM64_REG_INVALID;
    insn->width = cf_has_suffix(name, "b") ? 1 : cf_has_suffix(name, "h") ? 2 : size_of_register(operands[0].reg);
    insn->writes_memory = stores;
    if (detail->writeback)
        goc_insn_writes(insn, insn->base);
    /* An exclusive store writes its status to its first operand. */
    for (size_t i = 0; i < count && (!stores || (i == 0 && strchr(name, 'x') != NULL)); i++)
        goc_insn_writes(insn, number_of(operands[i].reg));

    bool zero_second = count == 2 && number_of(operands[1].reg) == CF_NO_REG;
    if (plain && is_general(&operands[0]) && !zero_second) {
        goc_insn_moves(insn, stores ? GOC_EFFECT_STORE : GOC_EFFECT_LOAD, number_of(operands[0].reg));
        insn->reg2 = (int8_t)(count == 2 ? number_of(operands[1].reg) : CF_NO_REG);
    } else if (plain && count == 2) {
        insn->width *= 2;
    }
    if (decoded->id == ARM64_INS_LDR && insn->indexed && insn->width == 8)
        explain_index(&operands[count], GOC_EFFECT_LOAD_INDEXED, number_of(operands[0].reg), insn);
}

static int64_t shifted(const cs_arm64_op *operand)
{
    return (int64_t)((uint64_t)operand->imm << (operand->shift.type == ARM64_SFT_LSL ? operand->shift.value : 0));
}

static void explain_arithmetic(const cs_insn *decoded, struct goc_insn *insn)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    const cs_arm64_op *operands = detail->operands;
    const cs_arm64_op *last = &operands[detail->op_count - 1];
    int reg = number_of(operands[0].reg);
    goc_insn_writes(insn, reg);
    if (size_of_register(operands[0].reg) != 8)
        return;
    unsigned id = decoded->id;
    bool immediate = last->type == ARM64_OP_IMM;
    if (id == ARM64_INS_MOV && is_general(last))
        goc_insn_sets(insn, reg, number_of(last->reg), 0);
    else if (immediate && (id == ARM64_INS_MOV || id == ARM64_INS_MOVZ || id == ARM64_INS_ADRP || id == ARM64_INS_ADR))
        goc_insn_sets(insn, reg, CF_NO_REG, shifted(last));
    else if (immediate && (id == ARM64_INS_ADD || id == ARM64_INS_SUB) && detail->op_count == 3)
        goc_insn_sets(insn, reg, number_of(operands[1].reg), id == ARM64_INS_ADD ? shifted(last) : -shifted(last));
    else if (immediate && id == ARM64_INS_MOVN)
        goc_insn_sets(insn, reg, CF_NO_REG, ~shifted(last));
    else if (immediate && id == ARM64_INS_ORR && operands[1].reg == ARM64_REG_XZR)
        goc_insn_sets(insn, reg, CF_NO_REG, last->imm);
    if (id == ARM64_INS_ADD && detail->op_count == 3 && is_general(last)) {
        insn->base = (int8_t)number_of(operands[1].reg);
        insn->index_reg = (int8_t)number_of(last->reg);
        explain_index(last, GOC_EFFECT_SET_INDEXED, reg, insn);
    }
}

/* Capstone 4 lacks the atomics of ARMv8.1, which are in every inlined Lock. They change one of two registers. */
static void explain_unknown(struct goc_insn *insn)
{
    uint32_t word = (uint32_t)cf_decode_uint(insn->bytes, 4, false);
    bool compare_and_swap = (word & 0x3fa07c00) == 0x08a07c00;
    bool read_modify_write = (word & 0x3f200c00) == 0x38200000;
    if (word == 0)
        insn->flow = GOC_FLOW_TRAP;
    if (!compare_and_swap && !read_modify_write)
        return;
    int reg = (int)(compare_and_swap ? word >> 16 & 31 : word & 31);
    insn->written = 0;
    goc_insn_writes(insn, reg == REG_ZERO_ENCODED ? CF_NO_REG : reg);
    insn->base = (int8_t)(word >> 5 & 31);
    insn->width = (uint8_t)(1 << (word >> 30));
    insn->writes_memory = true;
}

static void explain(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    (void)handle;
    if (decoded == NULL) {
        explain_unknown(insn);
        return;
    }
    const cs_arm64 *detail = &decoded->detail->arm64;
    explain_flow(decoded, insn);
    if (insn->flow != GOC_FLOW_NEXT || detail->op_count < 2)
        return;
    for (size_t i = 1; i < detail->op_count; i++) {
        if (detail->operands[i].type == ARM64_OP_MEM) {
            explain_access(decoded, i, insn);
            return;
        }
    }
    bool compares = strstr(decoded->mnemonic, "cmp") != NULL || strstr(decoded->mnemonic, "cmn") != NULL ||
                    strcmp(decoded->mnemonic, "tst") == 0;
    if (!compares && detail->operands[0].type == ARM64_OP_REG)
        explain_arithmetic(decoded, insn);
}

/* B and BL. */
static cf_addr call_target(const uint8_t *bytes, size_t size, cf_addr address)
{
    (void)size;
    uint32_t word = (uint32_t)cf_decode_uint(bytes, 4, false);
    return (word & 0x7c000000) == 0x14000000 ? address + (cf_addr)((int32_t)(word << 6) / 16) : 0;
}

const struct goc_isa goc_isa_arm64 = {
    .name = "arm64",
    .has_capstone = true,
    .capstone_arch = CS_ARCH_ARM64,
    .capstone_mode = CS_MODE_LITTLE_ENDIAN,
    .min_size = 4,
    .max_size = 4,
    .explain = explain,
    .call_target = call_target,
};

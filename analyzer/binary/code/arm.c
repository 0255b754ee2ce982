#include "analyzer/binary/code/isa.h"

enum {
    REG_SP = 13,
    REG_LR = 14,
    REG_PC = 15,
    PC_LEAD = 8 /* an instruction reads the pc as its own address plus this */
};

static int number_of(int reg)
{
    if (reg >= ARM_REG_R0 && reg <= ARM_REG_R12)
        return reg - ARM_REG_R0;
    return reg == ARM_REG_SP ? REG_SP : reg == ARM_REG_LR ? REG_LR : reg == ARM_REG_PC ? REG_PC : CF_NO_REG;
}

static void explain_branch(const cs_insn *decoded, bool conditional, struct goc_insn *insn)
{
    const cs_arm_op *operand = &decoded->detail->arm.operands[0];
    if (operand->type == ARM_OP_IMM)
        insn->target = (uint32_t)operand->imm;
    else
        insn->target_reg = (int8_t)number_of(operand->reg);
    if (decoded->id == ARM_INS_BL || decoded->id == ARM_INS_BLX)
        insn->flow = GOC_FLOW_CALL;
    else if (conditional)
        insn->flow = GOC_FLOW_BRANCH;
    else
        insn->flow = insn->target_reg == REG_LR ? GOC_FLOW_RETURN : GOC_FLOW_JUMP;
}

static void explain_access(const cs_insn *decoded, const cs_arm_op *memory, bool conditional, struct goc_insn *insn)
{
    const cs_arm *detail = &decoded->detail->arm;
    const char *name = decoded->mnemonic;
    insn->base = (int8_t)number_of((int)memory->mem.base);
    insn->offset = memory->mem.disp;
    insn->indexed = memory->mem.index != ARM_REG_INVALID;
    insn->width = strchr(name, 'b') != NULL ? 1 : strchr(name, 'h') != NULL ? 2 : name[0] == 'v' ? 8 : 4;
    insn->writes_memory = strstr(name, "st") != NULL;
    if (detail->writeback)
        goc_insn_writes(insn, insn->base);
    if (insn->base == REG_PC) {
        insn->base = CF_NO_REG;
        insn->offset += (int64_t)insn->address + PC_LEAD;
    }
    if (!conditional && (decoded->id == ARM_INS_LDR || decoded->id == ARM_INS_STR))
        goc_insn_moves(insn, insn->writes_memory ? GOC_EFFECT_STORE : GOC_EFFECT_LOAD,
                       number_of(detail->operands[0].reg));
}

static void explain_arithmetic(const cs_insn *decoded, struct goc_insn *insn)
{
    const cs_arm *detail = &decoded->detail->arm;
    const cs_arm_op *last = &detail->operands[detail->op_count - 1];
    int reg = number_of(detail->operands[0].reg);
    bool moves = (decoded->id == ARM_INS_MOV || decoded->id == ARM_INS_MOVW) && detail->op_count == 2;
    bool adds = (decoded->id == ARM_INS_ADD || decoded->id == ARM_INS_SUB) && detail->op_count == 3;
    if (moves && last->type == ARM_OP_IMM)
        goc_insn_sets(insn, reg, CF_NO_REG, (uint32_t)last->imm);
    else if (decoded->id == ARM_INS_MVN && last->type == ARM_OP_IMM)
        goc_insn_sets(insn, reg, CF_NO_REG, ~(uint32_t)last->imm);
    else if (moves && last->type == ARM_OP_REG && last->shift.type == ARM_SFT_INVALID)
        goc_insn_sets(insn, reg, number_of(last->reg), 0);
    else if (adds && last->type == ARM_OP_IMM)
        goc_insn_sets(insn, reg, number_of(detail->operands[1].reg),
                      decoded->id == ARM_INS_ADD ? last->imm : -(int64_t)last->imm);
}

static void explain(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    if (decoded == NULL)
        return;
    const cs_arm *detail = &decoded->detail->arm;
    bool conditional = detail->cc != ARM_CC_AL && detail->cc != ARM_CC_INVALID;
    unsigned id = decoded->id;
    if (id == ARM_INS_B || id == ARM_INS_BX || id == ARM_INS_BL || id == ARM_INS_BLX) {
        explain_branch(decoded, conditional, insn);
        return;
    }
    cs_regs read;
    cs_regs written;
    uint8_t read_count;
    uint8_t written_count;
    if (cs_regs_access(handle, decoded, read, &read_count, written, &written_count) == CS_ERR_OK)
        for (size_t i = 0; i < written_count; i++)
            goc_insn_writes(insn, number_of(written[i]));

    for (size_t i = 1; i < detail->op_count; i++)
        if (detail->operands[i].type == ARM_OP_MEM)
            explain_access(decoded, &detail->operands[i], conditional, insn);
    if (insn->width == 0 && !conditional && detail->op_count >= 2)
        explain_arithmetic(decoded, insn);
    if (id == ARM_INS_UDF)
        insn->flow = GOC_FLOW_TRAP;
    else if ((insn->written >> REG_PC & 1) != 0 && !conditional)
        insn->flow = GOC_FLOW_RETURN;
}

/* B and BL, under any condition. */
static cf_addr call_target(const uint8_t *bytes, size_t size, cf_addr address)
{
    (void)size;
    uint32_t word = (uint32_t)cf_decode_uint(bytes, 4, false);
    return (word & 0x0e000000) == 0x0a000000 ? address + PC_LEAD + (cf_addr)((int32_t)(word << 8) / 64) : 0;
}

const struct goc_isa goc_isa_arm = {
    .name = "arm",
    .has_capstone = true,
    .capstone_arch = CS_ARCH_ARM,
    .capstone_mode = CS_MODE_ARM,
    .min_size = 4,
    .max_size = 4,
    .explain = explain,
    .call_target = call_target,
};

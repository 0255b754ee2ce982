#include "analyzer/binary/code/isa.h"

enum {
    REG_LR = 14,
    MASK_ALWAYS = 15
};

static int number_of(unsigned reg)
{
    return reg >= SYSZ_REG_0 && reg <= SYSZ_REG_15 ? (int)(reg - SYSZ_REG_0) : CF_NO_REG;
}

static uint8_t size_of(const uint8_t *bytes)
{
    static const uint8_t sizes[] = { 2, 4, 4, 6 };
    return sizes[bytes[0] >> 6];
}

static cf_addr relative(const struct goc_insn *insn, size_t width)
{
    return insn->address + (cf_addr)(2 * cf_sign_extend(cf_decode_uint(insn->bytes + 2, width, true), width));
}

/* Capstone has hundreds of names for these few encodings. */
static void explain_flow(struct goc_insn *insn)
{
    const uint8_t *bytes = insn->bytes;
    unsigned mask = bytes[1] >> 4;
    unsigned low = bytes[1] & 15;
    enum goc_flow masked = mask == MASK_ALWAYS ? GOC_FLOW_JUMP : mask == 0 ? GOC_FLOW_NEXT : GOC_FLOW_BRANCH;
    bool compares = (bytes[5] & 0xfe) == 0x64 || (bytes[5] & 0xfe) == 0x76 || (bytes[5] & 0xfc) == 0x7c;
    if ((bytes[0] == 0xa7 || bytes[0] == 0xc0) && (low == 4 || low == 5)) { /* BRC, BRAS and their long forms */
        insn->flow = low == 5 ? GOC_FLOW_CALL : masked;
        insn->target = relative(insn, insn->size - 2);
    } else if ((bytes[0] == 0xec && compares) || (bytes[0] == 0xa7 && (low == 6 || low == 7))) { /* CGRJ..., BRCT */
        insn->flow = GOC_FLOW_BRANCH;
        insn->target = relative(insn, 2);
        goc_insn_writes(insn, bytes[0] == 0xa7 ? (int)mask : CF_NO_REG);
    } else if ((bytes[0] == 0x07 || bytes[0] == 0x0d) && low != 0) { /* BCR, BASR */
        insn->flow = bytes[0] == 0x0d                           ? GOC_FLOW_CALL
                     : masked == GOC_FLOW_JUMP && low == REG_LR ? GOC_FLOW_RETURN
                                                                : masked;
        insn->target_reg = (int8_t)low;
    } else if (bytes[0] == 0) {
        insn->flow = GOC_FLOW_TRAP;
    }
}

static void explain_access(const cs_insn *decoded, const cs_sysz_op *memory, struct goc_insn *insn)
{
    const cs_sysz_op *operands = decoded->detail->sysz.operands;
    int reg = operands[0].type == SYSZ_OP_REG ? number_of(operands[0].reg) : CF_NO_REG;
    int base = number_of(memory->mem.base);
    int index = number_of(memory->mem.index);
    insn->base = (int8_t)(base != CF_NO_REG ? base : index);
    insn->indexed = base != CF_NO_REG && index != CF_NO_REG;
    insn->offset = memory->mem.disp;
    if (decoded->id == SYSZ_INS_LA || decoded->id == SYSZ_INS_LAY) {
        if (!insn->indexed)
            goc_insn_sets(insn, reg, insn->base, insn->offset);
        return;
    }
    bool pair = operands[1].type == SYSZ_OP_REG && number_of(operands[1].reg) == reg + 1;
    insn->width = (uint8_t)(memory->mem.length != 0 ? CF_MIN(memory->mem.length, UINT8_MAX) : 8);
    insn->writes_memory = memory == operands || cf_has_prefix(decoded->mnemonic, "st");
    if (decoded->id == SYSZ_INS_LG || (decoded->id == SYSZ_INS_LMG && pair))
        goc_insn_moves(insn, GOC_EFFECT_LOAD, reg);
    else if (decoded->id == SYSZ_INS_STG || (decoded->id == SYSZ_INS_STMG && pair))
        goc_insn_moves(insn, GOC_EFFECT_STORE, reg);
    else if (decoded->id == SYSZ_INS_LMG)
        insn->written = UINT64_MAX;
    else if (decoded->id == SYSZ_INS_STMG)
        insn->width = (uint8_t)(8 * (((number_of(operands[1].reg) - reg) & 15) + 1));
    else if (decoded->id == SYSZ_INS_MVGHI)
        goc_insn_moves(insn, GOC_EFFECT_STORE, CF_NO_REG);
    else if (memory->mem.length == 0)
        insn->width = strchr(decoded->mnemonic, 'g') != NULL ? 8 : 1;
    if (decoded->id == SYSZ_INS_MVGHI)
        insn->constant = operands[1].imm;
    if (pair && insn->effect != GOC_EFFECT_OTHER)
        insn->reg2 = (int8_t)(reg + 1);
    if (pair && insn->effect == GOC_EFFECT_LOAD)
        goc_insn_writes(insn, reg + 1);
}

static void explain_arithmetic(const cs_insn *decoded, int reg, struct goc_insn *insn)
{
    const cs_sysz_op *operands = decoded->detail->sysz.operands;
    switch (decoded->id) {
    case SYSZ_INS_LGR:
        goc_insn_sets(insn, reg, number_of(operands[1].reg), 0);
        break;
    case SYSZ_INS_LGHI:
    case SYSZ_INS_LGFI:
        goc_insn_sets(insn, reg, CF_NO_REG, operands[1].imm);
        break;
    case SYSZ_INS_AGHI:
    case SYSZ_INS_AGFI:
        goc_insn_sets(insn, reg, reg, operands[1].imm);
        break;
    case SYSZ_INS_AGHIK:
        goc_insn_sets(insn, reg, number_of(operands[1].reg), operands[2].imm);
        break;
    case SYSZ_INS_LARL:
        insn->data = relative(insn, 4);
        goc_insn_sets(insn, reg, CF_NO_REG, (int64_t)insn->data);
        break;
    case SYSZ_INS_LGRL:
        insn->width = 8;
        insn->offset = (int64_t)relative(insn, 4);
        goc_insn_moves(insn, GOC_EFFECT_LOAD, reg);
        break;
    default:
        break;
    }
}

static void explain(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    (void)handle;
    explain_flow(insn);
    if (decoded == NULL || insn->flow != GOC_FLOW_NEXT || decoded->detail->sysz.op_count < 2)
        return;
    const cs_sysz *detail = &decoded->detail->sysz;
    const char *name = decoded->mnemonic;
    int reg = detail->operands[0].type == SYSZ_OP_REG ? number_of(detail->operands[0].reg) : CF_NO_REG;
    bool compares = name[0] == 'c' && name[1] != 's' && strstr(name, "br") == NULL;
    if (!compares && !cf_has_prefix(name, "st") && !cf_has_prefix(name, "tm"))
        goc_insn_writes(insn, reg);
    /* Division and wide multiplication fill a pair of registers. */
    if (reg != CF_NO_REG && (name[0] == 'd' || cf_has_prefix(name, "ml") || cf_has_prefix(name, "flogr")))
        goc_insn_writes(insn, reg | 1);
    for (size_t i = 0; i < detail->op_count; i++) {
        if (detail->operands[i].type == SYSZ_OP_MEM) {
            explain_access(decoded, &detail->operands[i], insn);
            return;
        }
    }
    explain_arithmetic(decoded, reg, insn);
}

/* BRCL and BRASL. */
static cf_addr call_target(const uint8_t *bytes, size_t size, cf_addr address)
{
    if (size < 6 || bytes[0] != 0xc0 || (bytes[1] & 0x0e) != 4)
        return 0;
    return address + (cf_addr)(2 * cf_sign_extend(cf_decode_uint(bytes + 2, 4, true), 4));
}

const struct goc_isa goc_isa_s390x = {
    .name = "s390x",
    .has_capstone = true,
    .capstone_arch = CS_ARCH_SYSZ,
    .capstone_mode = CS_MODE_BIG_ENDIAN,
    .min_size = 2,
    .max_size = 6,
    .size_of = size_of,
    .explain = explain,
    .call_target = call_target,
};

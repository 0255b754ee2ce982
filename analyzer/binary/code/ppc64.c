/* Capstone 4 does not say which registers a POWER instruction writes, so its fields are read here. */
#include "analyzer/binary/code/isa.h"

enum opcode {
    OP_CMPLI = 10,
    OP_CMPI = 11,
    OP_ADDI = 14,
    OP_ADDIS = 15,
    OP_BC = 16,
    OP_B = 18,
    OP_BRANCH_REGISTER = 19,
    OP_RLWIMI = 20,
    OP_RLD = 30,
    OP_EXTENDED = 31,
    OP_LWZ = 32,
    OP_STW = 36,
    OP_STHU = 45,
    OP_LFS = 48,
    OP_STFS = 52,
    OP_STFDU = 55,
    OP_LD = 58,
    OP_STD = 62,
};

enum {
    XO_BCLR = 16,
    XO_BCCTR = 528,
    XO_TRAP = 4,
    XO_OR = 444,
    XO_MTSPR = 467,
    REG_BRANCH = 32, /* stands for the link and the count register alike */
    BO_ALWAYS = 0x14,
};

/* In an address or an addition, r0 means zero. */
static int base_of(uint32_t word)
{
    int ra = (int)(word >> 16 & 31);
    return ra == 0 ? CF_NO_REG : ra;
}

static cf_addr branch_target(uint32_t word, cf_addr address)
{
    return word >> 26 == OP_B ? address + (cf_addr)((int32_t)((word & ~3U) << 6) / 64) : 0;
}

static void explain_branch(uint32_t word, struct goc_insn *insn)
{
    unsigned opcode = word >> 26;
    unsigned extended = word >> 1 & 1023;
    bool always = opcode == OP_B || (word >> 21 & BO_ALWAYS) == BO_ALWAYS;
    if (opcode == OP_B)
        insn->target = branch_target(word, insn->address);
    else if (opcode == OP_BC)
        insn->target = insn->address + (cf_addr)(int16_t)(word & 0xfffc);
    else if (extended == XO_BCLR || extended == XO_BCCTR)
        insn->target_reg = REG_BRANCH;
    else
        return;
    if ((word & 1) != 0)
        insn->flow = GOC_FLOW_CALL;
    else if (!always)
        insn->flow = GOC_FLOW_BRANCH;
    else
        insn->flow = opcode == OP_BRANCH_REGISTER && extended == XO_BCLR ? GOC_FLOW_RETURN : GOC_FLOW_JUMP;
}

static void explain_access(uint32_t word, struct goc_insn *insn)
{
    static const uint8_t widths[] = { 4, 1, 4, 1, 2, 2, 2, 0, 4, 8, 4, 8 }; /* by pairs of opcodes, from lwz */
    unsigned opcode = word >> 26;
    bool doubleword = opcode == OP_LD || opcode == OP_STD;
    bool stores = opcode == OP_STD ||
                  (!doubleword && ((opcode & ~3U) == OP_STW || (opcode & ~1U) == (OP_STHU & ~1U) || opcode >= OP_STFS));
    insn->base = (int8_t)base_of(word);
    insn->offset = (int16_t)(word & (doubleword ? 0xfffc : 0xffff));
    insn->width = !doubleword ? widths[(opcode - OP_LWZ) / 2] : (word & 2) != 0 ? 4 : 8;
    insn->writes_memory = stores;
    if (((doubleword ? word : opcode) & 1) != 0)
        goc_insn_writes(insn, insn->base);
    int reg = (int)(word >> 21 & 31);
    if (doubleword || opcode < OP_LFS)
        goc_insn_moves(insn, stores ? GOC_EFFECT_STORE : GOC_EFFECT_LOAD, reg == 0 ? CF_NO_REG : reg);
}

/* Which of an X-form instruction's fields is the result shows in its text: it comes first. */
static void explain_extended(uint32_t word, const cs_insn *decoded, struct goc_insn *insn)
{
    int rs = (int)(word >> 21 & 31);
    int ra = (int)(word >> 16 & 31);
    unsigned extended = word >> 1 & 1023;
    if (extended == XO_TRAP) {
        insn->flow = GOC_FLOW_TRAP;
    } else if (extended == XO_OR && rs == (int)(word >> 11 & 31)) {
        goc_insn_sets(insn, ra, rs == 0 ? CF_NO_REG : rs, 0);
    } else if (extended == XO_MTSPR) {
        goc_insn_sets(insn, REG_BRANCH, rs, 0);
    } else if (decoded == NULL) {
        goc_insn_writes(insn, rs);
        goc_insn_writes(insn, ra);
    } else if (!cf_has_prefix(decoded->mnemonic, "st") && !cf_has_prefix(decoded->mnemonic, "cmp") &&
               !cf_has_prefix(decoded->mnemonic, "mt") && decoded->detail->ppc.op_count > 0) {
        const cs_ppc_op *first = &decoded->detail->ppc.operands[0];
        if (first->type == PPC_OP_REG && first->reg >= PPC_REG_R0 && first->reg <= PPC_REG_R31)
            goc_insn_writes(insn, (int)(first->reg - PPC_REG_R0));
    }
}

/* Go keeps r0 at zero. */
static void explain(uint32_t word, const cs_insn *decoded, struct goc_insn *insn)
{
    unsigned opcode = word >> 26;
    int rt = (int)(word >> 21 & 31);
    insn->written = 0;
    if (opcode == OP_B || opcode == OP_BC || opcode == OP_BRANCH_REGISTER)
        explain_branch(word, insn);
    else if (opcode == OP_ADDI || opcode == OP_ADDIS)
        goc_insn_sets(insn, rt, base_of(word), (int64_t)(int16_t)word * (opcode == OP_ADDIS ? 1 << 16 : 1));
    else if ((opcode >= OP_LWZ && opcode <= OP_STFDU) || opcode == OP_LD || opcode == OP_STD)
        explain_access(word, insn);
    else if (opcode == OP_EXTENDED)
        explain_extended(word, decoded, insn);
    else if (opcode >= OP_RLWIMI && opcode <= OP_RLD)
        goc_insn_writes(insn, base_of(word));
    else if (opcode < OP_ADDI && opcode != OP_CMPI && opcode != OP_CMPLI)
        goc_insn_writes(insn, rt);
}

static cf_addr call_target_big(const uint8_t *bytes, size_t size, cf_addr address)
{
    (void)size;
    return branch_target((uint32_t)cf_decode_uint(bytes, 4, true), address);
}

static cf_addr call_target_little(const uint8_t *bytes, size_t size, cf_addr address)
{
    (void)size;
    return branch_target((uint32_t)cf_decode_uint(bytes, 4, false), address);
}

static void explain_big(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    (void)handle;
    explain((uint32_t)cf_decode_uint(insn->bytes, 4, true), decoded, insn);
}

static void explain_little(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    (void)handle;
    explain((uint32_t)cf_decode_uint(insn->bytes, 4, false), decoded, insn);
}

#define PPC64(cpu, mode, order)                                                                                        \
    {                                                                                                                  \
        .name = (cpu), .has_capstone = true, .capstone_arch = CS_ARCH_PPC, .capstone_mode = (mode), .min_size = 4,     \
        .max_size = 4, .explain = explain_##order, .call_target = call_target_##order                                  \
    }

const struct goc_isa goc_isa_ppc64 = PPC64("ppc64", CS_MODE_64 | CS_MODE_BIG_ENDIAN, big);
const struct goc_isa goc_isa_ppc64le = PPC64("ppc64le", CS_MODE_64, little);

#include "analyzer/binary/code/isa.h"

enum {
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    DIRECT_CALL_SIZE = 5,
    FIRST_VECTOR = 17, /* xmm0 on amd64 */
    VECTORS = 16,
};

/* Each general register with its parts, in amd64's DWARF order. */
static const x86_reg registers[][5] = {
    { X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH },
    { X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH },
    { X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH },
    { X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH },
    { X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL },
    { X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL },
    { X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL },
    { X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL },
};
static const int8_t numbers_on_386[] = { 0, 2, 1, 3, 6, 7, 5, 4 };

static int number_of(unsigned reg, size_t word)
{
    static const x86_reg numbered[] = { X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B };
    if (reg == X86_REG_INVALID)
        return CF_NO_REG;
    for (size_t i = 0; i < CF_COUNT(registers); i++)
        for (size_t part = 0; part < CF_COUNT(registers[i]); part++)
            if (registers[i][part] == reg)
                return word == 8 ? (int)i : numbers_on_386[i];
    for (size_t i = 0; i < CF_COUNT(numbered); i++)
        if (reg >= numbered[i] && reg < numbered[i] + 8)
            return (int)(8 + reg - numbered[i]);
    static const x86_reg vectors[] = { X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0 };
    for (size_t i = 0; i < CF_COUNT(vectors) && word == 8; i++)
        if (reg >= vectors[i] && reg < vectors[i] + VECTORS)
            return (int)(FIRST_VECTOR + reg - vectors[i]);
    return CF_NO_REG;
}

static void explain_flow(csh handle, const cs_insn *decoded, size_t word, struct goc_insn *insn)
{
    const cs_x86_op *operand = &decoded->detail->x86.operands[0];
    if (decoded->id == X86_INS_RET)
        insn->flow = GOC_FLOW_RETURN;
    else if (decoded->id == X86_INS_INT3 || decoded->id == X86_INS_UD2)
        insn->flow = GOC_FLOW_TRAP;
    else if (decoded->id == X86_INS_CALL)
        insn->flow = GOC_FLOW_CALL;
    else if (cs_insn_group(handle, decoded, CS_GRP_JUMP))
        insn->flow = decoded->id == X86_INS_JMP ? GOC_FLOW_JUMP : GOC_FLOW_BRANCH;
    if (insn->flow == GOC_FLOW_NEXT || insn->flow == GOC_FLOW_RETURN || insn->flow == GOC_FLOW_TRAP)
        return;
    if (operand->type == X86_OP_IMM)
        insn->target = (cf_addr)operand->imm;
    else if (operand->type == X86_OP_REG)
        insn->target_reg = (int8_t)number_of(operand->reg, word);
}

static void explain_memory(const cs_x86_op *operand, size_t word, struct goc_insn *insn)
{
    const x86_op_mem *mem = &operand->mem;
    insn->width = operand->size;
    insn->base = (int8_t)number_of(mem->base, word);
    insn->index_reg = (int8_t)number_of(mem->index, word);
    insn->offset = mem->disp;
    insn->indexed = mem->index != X86_REG_INVALID || mem->segment == X86_REG_FS || mem->segment == X86_REG_GS;
    if (mem->base == X86_REG_RIP)
        insn->offset = (int64_t)(insn->address + insn->size + (cf_addr)mem->disp);
    else if (mem->base == X86_REG_INVALID && word == 4)
        insn->offset = (uint32_t)mem->disp;
}

static void explain_move(const cs_x86_op *to, const cs_x86_op *from, size_t word, struct goc_insn *insn)
{
    int source = from->type == X86_OP_REG ? number_of(from->reg, word) : CF_NO_REG;
    if (to->type == X86_OP_MEM && (source != CF_NO_REG || from->type == X86_OP_IMM)) {
        insn->constant = from->type == X86_OP_IMM ? from->imm : 0;
        goc_insn_moves(insn, GOC_EFFECT_STORE, source);
    }
    if (to->type != X86_OP_REG || to->size < 4)
        return;
    int reg = number_of(to->reg, word);
    if (from->type == X86_OP_MEM)
        goc_insn_moves(insn, GOC_EFFECT_LOAD, reg);
    else if (from->type == X86_OP_IMM)
        goc_insn_sets(insn, reg, CF_NO_REG, to->size == 4 ? (uint32_t)from->imm : from->imm);
    else if (source != CF_NO_REG && to->size == word)
        goc_insn_sets(insn, reg, source, 0);
}

static void explain_indexing(const cs_insn *decoded, size_t word, struct goc_insn *insn)
{
    const cs_x86_op *to = &decoded->detail->x86.operands[0];
    const cs_x86_op *from = to + 1;
    int reg = to->type == X86_OP_REG && to->size == word ? number_of(to->reg, word) : CF_NO_REG;
    if (reg == CF_NO_REG || (from->type == X86_OP_MEM && from->mem.segment != X86_REG_INVALID))
        return;
    if (decoded->id == X86_INS_ADD && from->type == X86_OP_REG) {
        insn->base = (int8_t)reg;
        insn->index_reg = (int8_t)number_of(from->reg, word);
        goc_insn_indexes(insn, GOC_EFFECT_SET_INDEXED, reg, 1);
    } else if (decoded->id == X86_INS_ADD && from->type == X86_OP_MEM && !insn->indexed) {
        insn->effect = GOC_EFFECT_ADD_LOADED;
        insn->reg = (int8_t)reg;
    } else if (insn->indexed && (decoded->id == X86_INS_LEA || decoded->id == X86_INS_MOV)) {
        goc_insn_indexes(insn, decoded->id == X86_INS_LEA ? GOC_EFFECT_SET_INDEXED : GOC_EFFECT_LOAD_INDEXED, reg,
                         (unsigned)from->mem.scale);
    }
}

static void explain_effect(const cs_insn *decoded, size_t word, struct goc_insn *insn)
{
    const cs_x86_op *to = &decoded->detail->x86.operands[0];
    const cs_x86_op *from = to + 1;
    int reg = to->type == X86_OP_REG ? number_of(to->reg, word) : CF_NO_REG;
    switch (decoded->id) {
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVZX:
        explain_move(to, from, word, insn);
        break;
    /* A vector register stands for its lowest word, which is all of a float64. */
    case X86_INS_MOVSD:
        if (word == 8 && to->type != from->type)
            explain_move(to, from, word, insn);
        break;
    case X86_INS_MOVUPS:
        if (reg != CF_NO_REG && from->type == X86_OP_REG)
            goc_insn_sets(insn, reg, number_of(from->reg, word), 0);
        break;
    case X86_INS_LEA:
        insn->width = 0;
        if (insn->indexed || to->size != word)
            break;
        goc_insn_sets(insn, reg, insn->base, insn->offset);
        insn->data = insn->base == CF_NO_REG ? (cf_addr)insn->offset : 0;
        break;
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (from->type == X86_OP_IMM && to->size == word)
            goc_insn_sets(insn, reg, reg, (decoded->id == X86_INS_ADD ? 1 : -1) * (int64_t)(int32_t)from->imm);
        break;
    case X86_INS_XOR:
    case X86_INS_XORPS:
        if (reg != CF_NO_REG && from->type == X86_OP_REG && to->size >= 4 && from->reg == to->reg)
            goc_insn_sets(insn, reg, CF_NO_REG, 0);
        break;
    default:
        break;
    }
}

static bool only_reads(const cs_insn *decoded)
{
    return decoded->id == X86_INS_CMP || decoded->id == X86_INS_TEST || decoded->id == X86_INS_BT ||
           decoded->id == X86_INS_PUSH || decoded->id == X86_INS_NOP;
}

/* Capstone 4's access flags have gaps, so the first operand counts as written unless it is known not to be. */
static void explain(csh handle, const cs_insn *decoded, size_t word, struct goc_insn *insn)
{
    if (decoded == NULL)
        return;
    const cs_detail *detail = decoded->detail;
    explain_flow(handle, decoded, word, insn);
    if (decoded->id == X86_INS_NOP ||
        (decoded->id == X86_INS_XCHG && insn->bytes[insn->size - 1] == 0x90 && insn->size <= 2))
        return;
    for (size_t i = 0; i < detail->regs_write_count; i++)
        goc_insn_writes(insn, number_of(detail->regs_write[i], word));
    if (decoded->id == X86_INS_CMPXCHG)
        goc_insn_writes(insn, 0);
    bool exchanges = decoded->id == X86_INS_XCHG || decoded->id == X86_INS_XADD;
    for (size_t i = 0; i < detail->x86.op_count; i++) {
        const cs_x86_op *operand = &detail->x86.operands[i];
        bool written = insn->flow == GOC_FLOW_NEXT && !only_reads(decoded) &&
                       (i == 0 || exchanges || (operand->access & CS_AC_WRITE) != 0);
        if (operand->type == X86_OP_REG && written)
            goc_insn_writes(insn, number_of(operand->reg, word));
        if (operand->type == X86_OP_MEM && insn->width == 0) {
            explain_memory(operand, word, insn);
            insn->writes_memory = written;
        }
    }
    if (detail->x86.op_count == 2) {
        explain_effect(decoded, word, insn);
        explain_indexing(decoded, word, insn);
    }
}

static void explain_amd64(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    explain(handle, decoded, 8, insn);
}

static void explain_386(csh handle, const cs_insn *decoded, struct goc_insn *insn)
{
    explain(handle, decoded, 4, insn);
}

static cf_addr call_target(const uint8_t *bytes, size_t size, cf_addr address)
{
    if ((bytes[0] != OPCODE_CALL && bytes[0] != OPCODE_JUMP) || size < DIRECT_CALL_SIZE)
        return 0;
    return address + DIRECT_CALL_SIZE + (cf_addr)cf_sign_extend(cf_decode_uint(bytes + 1, 4, false), 4);
}

const struct goc_isa goc_isa_amd64 = {
    .name = "amd64",
    .has_capstone = true,
    .capstone_arch = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,
    .min_size = 1,
    .max_size = 15,
    .explain = explain_amd64,
    .call_target = call_target,
};

const struct goc_isa goc_isa_386 = {
    .name = "386",
    .has_capstone = true,
    .capstone_arch = CS_ARCH_X86,
    .capstone_mode = CS_MODE_32,
    .min_size = 1,
    .max_size = 15,
    .explain = explain_386,
    .call_target = call_target,
};

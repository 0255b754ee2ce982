/* What a machine instruction does, in terms that all CPUs share. */
#pragma once

#include "corefile/arch/arch.h"

enum goc_flow {
    GOC_FLOW_NEXT,
    GOC_FLOW_CALL,
    GOC_FLOW_JUMP,
    GOC_FLOW_BRANCH, /* a conditional jump */
    GOC_FLOW_RETURN,
    GOC_FLOW_TRAP,
};

enum goc_effect {
    GOC_EFFECT_OTHER,
    GOC_EFFECT_SET,   /* reg = base + offset: a move, a constant, an addition or an address */
    GOC_EFFECT_LOAD,  /* reg = the `width` bytes at base + offset; reg2 = those after them */
    GOC_EFFECT_STORE, /* the reverse; without `reg`, it stores `constant` */
    /* What reaches the elements of an array; on x86 and arm64. */
    GOC_EFFECT_SET_INDEXED,  /* reg = base + index_reg * scale + offset */
    GOC_EFFECT_LOAD_INDEXED, /* reg = the word at that address */
    GOC_EFFECT_ADD_LOADED,   /* reg += the word at base + offset */
};

/* Registers go by DWARF number. CF_NO_REG stands for none, and for the zero register. */
struct goc_insn {
    cf_addr address;
    uint8_t size;
    uint8_t bytes[15];
    char text[80]; /* "mov rax, qword ptr [rcx + 0x28]"; empty where capstone does not know the CPU or instruction */

    enum goc_flow flow;
    cf_addr target;    /* of a direct call or jump; else 0 */
    int8_t target_reg; /* of one through a register */
    cf_addr data;      /* the absolute or pc-relative address that it uses; else 0 */

    enum goc_effect effect;
    int8_t reg;
    int8_t reg2;
    int8_t base;
    int8_t index_reg; /* of an indexed address, on x86 and arm64 */
    uint8_t scale;
    int64_t offset; /* pc-relative ones are made absolute */
    int64_t constant;
    uint8_t width;      /* of the memory operand; 0 if there is none. Instructions of any effect can have one. */
    bool indexed;       /* its address has more parts than base and offset; it is then no plain LOAD or STORE */
    bool writes_memory; /* may be set for an instruction that only reads */
    uint64_t written;   /* bit n: it may change register n */
};

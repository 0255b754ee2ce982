/* Machine instructions: their text through capstone, and what they do, in terms that all CPUs share. */
#pragma once

#include "analyzer/binary/program.h"
#include "corefile/arch/arch.h"
#include "corefile/mem/mem.h"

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

struct goc_insns {
    CF_VEC(struct goc_insn) all;
};

struct goc_disasm;

/* Any CPU opens; one without a decoder gives bytes alone. */
CF_MUST enum cf_status goc_disasm_open(const struct cf_arch *arch, const struct cf_mem *mem, struct goc_disasm **out);
void goc_disasm_close(struct goc_disasm *disasm);

/* Fails only if the memory cannot be read. An unknown instruction has no text, and may change every register. */
CF_MUST enum cf_status goc_disasm_at(struct goc_disasm *disasm, cf_addr pc, struct goc_insn *out);

/* Appends all instructions of `code`, which starts at one. */
CF_MUST enum cf_status goc_disasm_range(struct goc_disasm *disasm, struct goc_range code, struct cf_arena *arena,
                                        struct goc_insns *out);

/*
 * Appends the instruction at `pc`, with up to `before` and `after` neighbours within `function`. If the function is
 * unknown, pass an empty range: where instructions vary in length, none before `pc` are given then.
 */
CF_MUST enum cf_status goc_disasm_around(struct goc_disasm *disasm, struct goc_range function, cf_addr pc,
                                         size_t before, size_t after, struct cf_arena *arena, struct goc_insns *out);

/*
 * Whether `code` may call or jump to an address outside itself for which `wanted` holds. Far quicker than decoding it,
 * but `wanted` is also asked about addresses that no instruction has.
 */
bool goc_disasm_may_call(struct goc_disasm *disasm, struct goc_range code,
                         bool (*wanted)(void *context, cf_addr target), void *context);

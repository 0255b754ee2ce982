/* Decodes the machine instructions of a process, with their text from capstone. */
#pragma once

#include "analyzer/binary/code/insn.h"
#include "analyzer/binary/program.h"
#include "corefile/mem/mem.h"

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

/* Spots amd64 instructions that name a global, without decoding the code around them. A few are false alarms. */
#pragma once

#include "corefile/base/bytes.h"

enum goc_rip_opcode {
    GOC_RIP_STORE = 0x89,
    GOC_RIP_LOAD = 0x8b,
    GOC_RIP_ADDRESS = 0x8d,
};

enum {
    GOC_RIP_SIZE = 7
};

/* The address that such a 64-bit instruction at `at` uses; 0 if there is none. `code` starts at `start`. */
static inline cf_addr goc_rip_operand(struct cf_bytes code, cf_addr start, size_t at, enum goc_rip_opcode opcode)
{
    const uint8_t *bytes = code.data + at;
    if (!cf_fits(at, GOC_RIP_SIZE, code.size) || bytes[1] != opcode || (bytes[0] & 0xfb) != 0x48 ||
        (bytes[2] & 0xc7) != 5)
        return 0;
    return start + at + GOC_RIP_SIZE + (uint64_t)(int32_t)cf_decode_uint(bytes + 3, 4, false);
}

/* Capstone has no riscv64 and does not pair instructions, and only a few forms matter, so they are matched directly. */
#include "analyzer/binary/code/operands.h"

struct scan {
    const struct cf_arch *arch;
    struct cf_bytes code;
    cf_addr entry;
    struct goc_range within;
    struct cf_arena *arena;
    struct goc_operands found;
    enum cf_status status;
};

/* 0 outside the function. */
static uint32_t fetch(const struct scan *s, uint64_t at, size_t width)
{
    return cf_fits(at, width, s->code.size) ? cf_decode_uint(s->code.data + at, width, s->arch->big_endian) : 0;
}

/* The low `count` bits, as a signed number in two's complement. */
static uint64_t signed_bits(uint64_t value, unsigned count)
{
    uint64_t sign = (uint64_t)1 << (count - 1);
    return ((value & (sign * 2 - 1)) ^ sign) - sign;
}

static bool mention(struct scan *s, cf_addr addr)
{
    if (s->arch->word_size == 4)
        addr = (uint32_t)addr;
    if (!goc_range_has(s->within, addr))
        return false;
    if (CF_PUSH(s->arena, &s->found.addrs, addr) != CF_OK)
        s->status = CF_NO_MEMORY;
    return true;
}

/* Instruction boundaries are unknown, so the byte before must at least be an opcode that takes a memory operand. */
static bool x86_is_bare_displacement(const struct scan *s, size_t modrm_at)
{
    static const uint8_t others[] = { 0x63, 0x69, 0x6b, 0x8d, 0xc6, 0xc7, 0xf6, 0xf7, 0xfe, 0xff };
    if ((s->code.data[modrm_at] & 0xc7) != 0x05 || modrm_at == 0)
        return false;
    uint8_t opcode = s->code.data[modrm_at - 1];
    if (fetch(s, modrm_at - 2, 1) == 0x0f)
        return opcode >> 4 != 8;
    bool is_arithmetic = opcode < 0x40 && (opcode & 4) == 0 && opcode != 0;
    return is_arithmetic || (opcode >= 0x80 && opcode <= 0x8b) || memchr(others, opcode, sizeof others) != NULL;
}

/* The bytes between a displacement and the end of its instruction. */
static size_t x86_immediate_size(const struct scan *s, size_t modrm_at)
{
    uint32_t opcode = fetch(s, modrm_at - 1, 1);
    uint32_t before = fetch(s, modrm_at - 2, 1);
    bool is_test = (fetch(s, modrm_at, 1) & 0x38) == 0;
    if (before == 0x0f && opcode == 0xba)
        return 1;
    if (opcode == 0x80 || opcode == 0x83 || opcode == 0xc6 || opcode == 0x6b || (opcode == 0xf6 && is_test))
        return 1;
    if (opcode == 0x81 || opcode == 0xc7 || opcode == 0x69 || (opcode == 0xf7 && is_test))
        return before == 0x66 ? 2 : 4;
    return 0;
}

static void scan_amd64(struct scan *s)
{
    for (size_t at = 1; at + 5 <= s->code.size; at++) {
        if (!x86_is_bare_displacement(s, at))
            continue;
        cf_addr next_pc = s->entry + at + 5 + x86_immediate_size(s, at);
        if (mention(s, next_pc + signed_bits(fetch(s, at + 1, 4), 32)))
            at += 4;
    }
}

/* Position-independent code calls a thunk for its own address, and uses that in the very next instruction. */
static void scan_386_after_call(struct scan *s, size_t next)
{
    static const uint8_t prefixes[] = { 0x0f, 0x66, 0xf0, 0xf2, 0xf3 };
    size_t opcode_at = next;
    while (opcode_at < next + 3 && memchr(prefixes, (int)fetch(s, opcode_at, 1), sizeof prefixes) != NULL)
        opcode_at++;
    uint32_t modrm = fetch(s, opcode_at + 1, 1);
    if ((modrm & 0xc0) == 0x80 && (modrm & 7) != 4)
        mention(s, s->entry + next + fetch(s, opcode_at + 2, 4));
}

static void scan_386(struct scan *s)
{
    for (size_t at = 0; at + 5 <= s->code.size; at++) {
        if (s->code.data[at] == 0xe8)
            scan_386_after_call(s, at + 5);
        else if (x86_is_bare_displacement(s, at) && mention(s, fetch(s, at + 1, 4)))
            at += 4;
    }
}

/* ADRP, then an addition, a load or a store. An external linker may have turned the first into ADR. */
static void scan_arm64(struct scan *s)
{
    for (size_t at = 0; at < s->code.size; at += 4) {
        uint32_t first = fetch(s, at, 4);
        uint32_t second = fetch(s, at + 4, 4);
        if ((first & 0x1f000000) != 0x10000000)
            continue;
        uint64_t distance = signed_bits((first >> 5 & 0x7ffff) << 2 | (first >> 29 & 3), 21);
        cf_addr pc = s->entry + at;
        cf_addr base = first >> 31 ? (pc & ~(cf_addr)0xfff) + (distance << 12) : pc + distance;
        bool paired = (second >> 5 & 31) == (first & 31) && base % 0x1000 == 0;
        uint32_t low = second >> 10 & 0xfff;
        if (paired && (second & 0xffc00000) == 0x91000000)
            mention(s, base + low);
        else if (paired && (second & 0x3b000000) == 0x39000000)
            mention(s, base + (low << ((second & 0x04800000) == 0x04800000 ? 4 : second >> 30)));
        else if (first >> 31 == 0)
            mention(s, base);
    }
}

/* A load from the function's literal pool. Position-independent code then adds pc. */
static void scan_arm(struct scan *s)
{
    for (size_t at = 0; at < s->code.size; at += 4) {
        uint32_t load = fetch(s, at, 4);
        if ((load & 0x0f7f0000) != 0x051f0000)
            continue;
        uint64_t distance = load & 0xfff;
        cf_addr literal = fetch(s, load >> 23 & 1 ? at + 8 + distance : at + 8 - distance, 4);
        bool adds_pc = (fetch(s, at + 4, 4) & 0x0fff0fff) == (0x008f0000 | (load >> 12 & 15));
        mention(s, adds_pc ? literal + s->entry + at + 12 : literal);
    }
}

/* ADDIS, then an instruction with the low half. Position-independent code counts from r2, which its prologue sets. */
static void scan_ppc64(struct scan *s)
{
    enum {
        PREFIX = 1,
        ADDI = 14,
        ADDIS = 15,
        FIRST_ACCESS = 32,
        FIRST_SCALED_ACCESS = 56,
        TOC = 2,
        ENTRY = 12
    };
    cf_addr toc = 0;
    for (size_t at = 0; at < s->code.size; at += 4) {
        uint32_t first = fetch(s, at, 4);
        uint32_t second = fetch(s, at + 4, 4);
        uint32_t source = first >> 16 & 31;
        uint32_t target = first >> 21 & 31;
        uint32_t use = second >> 26;
        if (first >> 26 == PREFIX && (first >> 20 & 1) != 0)
            mention(s, s->entry + at + signed_bits((uint64_t)first << 16 | (second & 0xffff), 34));
        if (first >> 26 != ADDIS || (second >> 16 & 31) != target || (use != ADDI && use < FIRST_ACCESS))
            continue;
        uint64_t distance =
            (signed_bits(first, 16) << 16) + signed_bits(use >= FIRST_SCALED_ACCESS ? second & ~3U : second, 16);
        if (at == 0 && target == TOC)
            toc = (source == ENTRY ? s->entry : 0) + distance;
        else if (source == 0 || source == TOC)
            mention(s, (source == TOC ? toc : 0) + distance);
    }
}

/* LARL and the loads and stores that are relative to pc. An instruction's first two bits give its length. */
static void scan_s390x(struct scan *s)
{
    static const uint8_t lengths[] = { 2, 4, 4, 6 };
    for (size_t at = 0; at < s->code.size; at += lengths[s->code.data[at] >> 6]) {
        uint32_t opcode = fetch(s, at, 2);
        if ((opcode & 0xff0f) == 0xc000 || opcode >> 8 == 0xc4 || opcode >> 8 == 0xc6)
            mention(s, s->entry + at + 2 * signed_bits(fetch(s, at + 2, 4), 32));
    }
}

/* AUIPC, then an addition, a load or a store. */
static void scan_riscv64(struct scan *s)
{
    for (size_t at = 0; at < s->code.size; at += (s->code.data[at] & 3) == 3 ? 4 : 2) {
        uint32_t first = fetch(s, at, 4);
        uint32_t second = fetch(s, at + 4, 4);
        if ((first & 0x7f) != 0x17 || (second >> 15 & 31) != (first >> 7 & 31))
            continue;
        bool stores = (second & 0x7b) == 0x23;
        uint32_t low = stores ? (second >> 25) << 5 | (second >> 7 & 31) : second >> 20;
        mention(s, s->entry + at + signed_bits(first & 0xfffff000, 32) + signed_bits(low, 12));
    }
}

/* LUI, then an instruction with the low half. On 64 bits, the addition of the static base comes between. */
static void scan_mips(struct scan *s)
{
    enum {
        ADDIU = 9,
        LUI = 15,
        DADDIU = 25,
        FIRST_ACCESS = 32,
        DADDU = 45
    };
    for (size_t at = 0; at < s->code.size; at += 4) {
        uint32_t first = fetch(s, at, 4);
        uint32_t second = fetch(s, at + 4, 4);
        if (first >> 26 != LUI)
            continue;
        uint32_t holder = first >> 16 & 31;
        if ((second & 0xfc0007ff) == DADDU) {
            holder = second >> 11 & 31;
            second = fetch(s, at + 8, 4);
        }
        uint32_t use = second >> 26;
        if ((second >> 21 & 31) == holder && (use == ADDIU || use == DADDIU || use >= FIRST_ACCESS))
            mention(s, (signed_bits(first, 16) << 16) + signed_bits(second, 16));
    }
}

/* PCALAU12I, or PCADDU12I in Go 1.19, then an addition, a load or a store. */
static void scan_loong64(struct scan *s)
{
    enum {
        PCALAU12I = 13,
        PCADDU12I = 14,
        ADDI_D = 11,
        ACCESS = 10
    };
    for (size_t at = 0; at < s->code.size; at += 4) {
        uint32_t first = fetch(s, at, 4);
        uint32_t second = fetch(s, at + 4, 4);
        if ((first >> 25 != PCALAU12I && first >> 25 != PCADDU12I) || (second >> 5 & 31) != (first & 31) ||
            (second >> 22 != ADDI_D && second >> 26 != ACCESS))
            continue;
        cf_addr base = (s->entry + at) & (first >> 25 == PCALAU12I ? ~(cf_addr)0xfff : UINT64_MAX);
        mention(s, base + (signed_bits(first >> 5, 20) << 12) + signed_bits(second >> 10, 12));
    }
}

static const struct {
    const char *arch;
    void (*scan)(struct scan *s);
} scanners[] = {
    { "amd64", scan_amd64 }, { "386", scan_386 },         { "arm64", scan_arm64 }, { "arm", scan_arm },
    { "ppc64", scan_ppc64 }, { "mips", scan_mips },       { "mips64", scan_mips }, { "loong64", scan_loong64 },
    { "s390x", scan_s390x }, { "riscv64", scan_riscv64 },
};

static int compare_addrs(const void *a, const void *b)
{
    return CF_ORDER(*(const cf_addr *)a, *(const cf_addr *)b);
}

static void sort_unique(struct goc_operands *operands)
{
    size_t kept = 0;
    CF_SORT(&operands->addrs, compare_addrs);
    CF_EACH (addr, &operands->addrs) {
        if (kept == 0 || operands->addrs.items[kept - 1] != *addr)
            operands->addrs.items[kept++] = *addr;
    }
    operands->addrs.len = kept;
}

enum cf_status goc_operands_scan(const struct cf_arch *arch, struct cf_bytes code, cf_addr entry,
                                 struct goc_range within, struct cf_arena *arena, struct goc_operands *out)
{
    for (size_t i = 0; i < CF_COUNT(scanners); i++) {
        if (strcmp(scanners[i].arch, cf_arch_family(arch)) != 0)
            continue;
        struct scan scan = { arch, code, entry, within, arena };
        scanners[i].scan(&scan);
        CF_TRY(scan.status);
        sort_unique(&scan.found);
        *out = scan.found;
        return CF_OK;
    }
    return CF_UNSUPPORTED;
}

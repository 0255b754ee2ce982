#include "analyzer/binary/code/disasm.h"

#include "analyzer/binary/code/isa.h"

#include <pthread.h>

/* How far before a pc decoding may start, to stay in step from a function's entry. */
enum {
    MAX_LEAD_IN = 1 << 18
};

struct goc_disasm {
    const struct goc_isa *isa;
    const struct cf_mem *mem;
    csh handle;
    cs_insn *decoded; /* NULL without capstone */
};

static const struct goc_isa *const isas[] = {
    &goc_isa_amd64, &goc_isa_386,   &goc_isa_arm64, &goc_isa_arm,    &goc_isa_ppc64le, &goc_isa_riscv64,
    &goc_isa_s390x, &goc_isa_ppc64, &goc_isa_mips,  &goc_isa_mipsle, &goc_isa_mips64,  &goc_isa_mips64le,
};

static const struct goc_isa plain_words = { .min_size = 4, .max_size = 4 };

/* Capstone 4 sorts a global table of x86 registers when it first decodes, without a lock. */
static void warm_up_x86(struct goc_disasm *disasm)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const uint8_t *nop = (const uint8_t *)"\x90";
    pthread_mutex_lock(&lock);
    cs_disasm_iter(disasm->handle, &nop, &(size_t){ 1 }, &(uint64_t){ 0 }, disasm->decoded);
    pthread_mutex_unlock(&lock);
}

enum cf_status goc_disasm_open(const struct cf_arch *arch, const struct cf_mem *mem, struct goc_disasm **out)
{
    struct goc_disasm *disasm = calloc(1, sizeof *disasm);
    if (disasm == NULL)
        return CF_NO_MEMORY;
    disasm->mem = mem;
    disasm->isa = &plain_words;
    for (size_t i = 0; i < CF_COUNT(isas); i++)
        if (strcmp(isas[i]->name, arch->name) == 0)
            disasm->isa = isas[i];

    const struct goc_isa *isa = disasm->isa;
    if (isa->has_capstone && cs_open(isa->capstone_arch, isa->capstone_mode, &disasm->handle) == CS_ERR_OK) {
        cs_option(disasm->handle, CS_OPT_DETAIL, CS_OPT_ON);
        disasm->decoded = cs_malloc(disasm->handle);
    }
    if (disasm->decoded != NULL && isa->capstone_arch == CS_ARCH_X86)
        warm_up_x86(disasm);
    *out = disasm;
    return CF_OK;
}

void goc_disasm_close(struct goc_disasm *disasm)
{
    if (disasm == NULL)
        return;
    if (disasm->decoded != NULL)
        cs_free(disasm->decoded, 1);
    if (disasm->handle != 0)
        cs_close(&disasm->handle);
    free(disasm);
}

/* The last instruction of a mapping has fewer than `max_size` bytes after its start. */
static enum cf_status read_bytes(const struct goc_disasm *disasm, struct goc_insn *insn, size_t *available)
{
    enum cf_status status = CF_INVALID;
    for (*available = disasm->isa->max_size; *available >= disasm->isa->min_size; --*available) {
        status = cf_mem_read(disasm->mem, insn->address, insn->bytes, *available);
        if (status == CF_OK)
            break;
    }
    return status;
}

/* `insn->text` is still zeros, and has room for any mnemonic. */
static void spell(const cs_insn *decoded, struct goc_insn *insn)
{
    char *end = stpcpy(insn->text, decoded->mnemonic);
    if (decoded->op_str[0] != '\0')
        *end++ = ' ';
    memcpy(end, decoded->op_str, strnlen(decoded->op_str, (size_t)(insn->text + sizeof insn->text - 1 - end)));
}

enum cf_status goc_disasm_at(struct goc_disasm *disasm, cf_addr pc, struct goc_insn *out)
{
    const struct goc_isa *isa = disasm->isa;
    struct goc_insn insn = { .address = pc,
                             .target_reg = CF_NO_REG,
                             .reg = CF_NO_REG,
                             .reg2 = CF_NO_REG,
                             .base = CF_NO_REG,
                             .index_reg = CF_NO_REG };
    size_t available;
    CF_TRY(read_bytes(disasm, &insn, &available));

    const uint8_t *code = insn.bytes;
    cs_insn *decoded = disasm->decoded;
    if (decoded != NULL && cs_disasm_iter(disasm->handle, &code, &available, &pc, decoded)) {
        insn.size = (uint8_t)decoded->size;
        spell(decoded, &insn);
    } else {
        decoded = NULL;
        insn.size = isa->size_of != NULL ? isa->size_of(insn.bytes) : isa->min_size;
        insn.written = UINT64_MAX;
    }
    if (isa->explain != NULL)
        isa->explain(disasm->handle, decoded, &insn);
    if (insn.width != 0 && insn.base == CF_NO_REG && !insn.indexed)
        insn.data = (cf_addr)insn.offset;
    *out = insn;
    return CF_OK;
}

/* CPUs with short instructions build an address in two: its upper part, then an addition, an access or a call. */
static void complete_address(const struct goc_insn *upper, struct goc_insn *insn)
{
    if (upper->effect == GOC_EFFECT_SET && upper->base == CF_NO_REG && upper->reg == insn->base && !insn->indexed &&
        (insn->width != 0 || (insn->effect == GOC_EFFECT_SET && insn->offset != 0)))
        insn->data = (cf_addr)upper->offset + (cf_addr)insn->offset;
    if (upper->effect == GOC_EFFECT_SET && upper->base == CF_NO_REG && upper->reg == insn->target_reg)
        insn->target = (cf_addr)upper->offset + (cf_addr)insn->offset;
}

static enum cf_status append(struct cf_arena *arena, struct goc_insns *out, struct goc_insn *insn)
{
    if (out->all.len > 0)
        complete_address(&out->all.items[out->all.len - 1], insn);
    return CF_PUSH(arena, &out->all, *insn);
}

enum cf_status goc_disasm_range(struct goc_disasm *disasm, struct goc_range code, struct cf_arena *arena,
                                struct goc_insns *out)
{
    struct goc_insn insn;
    for (cf_addr pc = code.start; goc_range_has(code, pc); pc += insn.size) {
        CF_TRY(goc_disasm_at(disasm, pc, &insn));
        CF_TRY(append(arena, out, &insn));
    }
    return CF_OK;
}

/* Appends up to `count` instructions that end at `pc`; none if decoding does not arrive there. */
static enum cf_status append_before(struct goc_disasm *disasm, struct goc_range function, cf_addr pc, size_t count,
                                    struct cf_arena *arena, struct goc_insns *out)
{
    const struct goc_isa *isa = disasm->isa;
    cf_addr at = goc_range_has(function, pc) ? function.start : 0;
    if (isa->min_size == isa->max_size && pc - at > count * isa->min_size)
        at = pc - count * isa->min_size;
    if (count == 0 || at == 0 || pc - at > MAX_LEAD_IN)
        return CF_OK;

    size_t first = out->all.len;
    struct goc_insn insn;
    for (; at < pc && goc_disasm_at(disasm, at, &insn) == CF_OK; at += insn.size) {
        CF_TRY(append(arena, out, &insn));
        if (out->all.len - first > count) {
            memmove(out->all.items + first, out->all.items + first + 1, count * sizeof insn);
            out->all.len--;
        }
    }
    if (at != pc)
        out->all.len = first;
    return CF_OK;
}

enum cf_status goc_disasm_around(struct goc_disasm *disasm, struct goc_range function, cf_addr pc, size_t before,
                                 size_t after, struct cf_arena *arena, struct goc_insns *out)
{
    struct goc_insn insn;
    CF_TRY(goc_disasm_at(disasm, pc, &insn));
    CF_TRY(append_before(disasm, function, pc, before, arena, out));
    /* Where an unknown instruction ends cannot be told, so show the bytes from there on and nothing after them. */
    if (insn.text[0] == '\0' && disasm->isa->min_size == 1) {
        if (cf_mem_read(disasm->mem, pc, insn.bytes, sizeof insn.bytes) == CF_OK)
            insn.size = sizeof insn.bytes;
        after = 0;
    }
    CF_TRY(append(arena, out, &insn));
    cf_addr end = goc_range_has(function, pc) ? function.end : UINT64_MAX;
    for (pc += insn.size; after > 0 && pc < end && goc_disasm_at(disasm, pc, &insn) == CF_OK; pc += insn.size, after--)
        CF_TRY(append(arena, out, &insn));
    return CF_OK;
}

bool goc_disasm_may_call(struct goc_disasm *disasm, struct goc_range code,
                         bool (*wanted)(void *context, cf_addr target), void *context)
{
    const struct goc_isa *isa = disasm->isa;
    const uint8_t *bytes;
    if (isa->call_target == NULL)
        return true;
    size_t size = code.end - code.start;
    if (cf_mem_view(disasm->mem, code.start, size, &bytes) != CF_OK)
        return false;
    for (size_t at = 0; at + isa->min_size <= size; at += isa->min_size) {
        cf_addr target = isa->call_target(bytes + at, size - at, code.start + at);
        if (target != 0 && !goc_range_has(code, target) && wanted(context, target))
            return true;
    }
    return false;
}

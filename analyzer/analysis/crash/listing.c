#include "analyzer/analysis/crash/listing.h"
#include "corefile/input/open.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    INSNS_BEFORE = 3,
    INSNS_AFTER = 2
};

static const char *with_offset(struct goc_target *target, const char *name, uint64_t offset)
{
    return offset == 0 || name == NULL ? name : cf_arena_printf(target->query->arena, "%s+0x%" PRIx64, name, offset);
}

static const char *symbol_of(struct goc_target *target, const struct goc_insn *insn)
{
    struct goc_runtime *rt = target->rt;
    struct goc_global global;
    if (insn->target != 0) {
        const struct goc_site *site = rt != NULL ? goc_site_at(rt->program, insn->target) : NULL;
        site = site != NULL ? site : goc_native_site(target->native, insn->target);
        return site != NULL ? with_offset(target, site->func.name, insn->target - site->func.entry) : NULL;
    }
    if (insn->data != 0 && rt != NULL && goc_global_at(rt->types, insn->data, &global) == CF_OK)
        return with_offset(target, global.name, insn->data - global.addr);
    return NULL;
}

static enum cf_access access_of(const struct goc_verdict *verdict, const struct goc_listed_insn *trapped)
{
    if (verdict->fault.kind != CF_FAULT_MEMORY)
        return CF_ACCESS_UNKNOWN;
    if (verdict->fault.access != CF_ACCESS_UNKNOWN)
        return verdict->fault.access;
    if (trapped == NULL)
        return verdict->signal.address == verdict->fault_pc ? CF_ACCESS_EXECUTE : CF_ACCESS_UNKNOWN;
    if (verdict->signal.address == verdict->fault_pc)
        return CF_ACCESS_UNKNOWN;
    if (trapped->insn.width == 0 && trapped->insn.flow != GOC_FLOW_NEXT && !verdict->fault.has_address)
        return CF_ACCESS_EXECUTE;
    if (trapped->insn.effect == GOC_EFFECT_STORE)
        return CF_ACCESS_WRITE;
    return trapped->insn.width != 0 && !trapped->insn.writes_memory ? CF_ACCESS_READ : CF_ACCESS_UNKNOWN;
}

static enum cf_status decode(struct goc_target *target, const struct goc_verdict *verdict, struct goc_insns *insns)
{
    struct goc_range function = { 0 };
    if (verdict->trapped != NULL)
        function = (struct goc_range){ verdict->trapped->site->func.entry, verdict->trapped->site->func.end };
    if (!goc_range_has(function, verdict->fault_pc))
        function = (struct goc_range){ 0 };
    struct goc_disasm *disasm;
    CF_TRY(goc_disasm_open(target->process->abi->arch, target->process->mem, &disasm));
    enum cf_status status =
        goc_disasm_around(disasm, function, verdict->fault_pc, INSNS_BEFORE, INSNS_AFTER, target->query->arena, insns);
    goc_disasm_close(disasm);
    return status;
}

enum cf_status goc_list_code(struct goc_target *target, const struct goc_verdict *verdict, struct goc_code_listing *out)
{
    struct goc_code_listing listing = { 0 };
    struct goc_insns insns = { 0 };
    /* A jump to nowhere has no instruction to show, which is no damage. */
    if (verdict->fault_pc != 0 && decode(target, verdict, &insns) == CF_NO_MEMORY)
        return CF_NO_MEMORY;
    while (insns.all.len > 0 && insns.all.items[insns.all.len - 1].flow == GOC_FLOW_TRAP &&
           insns.all.items[insns.all.len - 1].address > verdict->fault_pc)
        insns.all.len--; /* padding */
    CF_EACH (insn, &insns.all)
        CF_TRY(CF_PUSH(target->query->arena, &listing.all,
                       (struct goc_listed_insn){ *insn, symbol_of(target, insn), insn->address == verdict->fault_pc }));
    CF_EACH (listed, &listing.all) {
        for (size_t i = 0; i < listed->insn.size; i++)
            snprintf(listed->hex + 2 * i, sizeof listed->hex - 2 * i, "%02x", listed->insn.bytes[i]);
        if (listed->trapped)
            listing.trapped = listed;
    }
    listing.access = access_of(verdict, listing.trapped);
    *out = listing;
    return CF_OK;
}

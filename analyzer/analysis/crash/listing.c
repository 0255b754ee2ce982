#include "analyzer/analysis/crash/listing.h"
#include "corefile/input/open.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    INSNS_BEFORE = 3,
    INSNS_AFTER = 2,
    LINES_AROUND = 1,
    MAX_LINE_LENGTH = 200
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
    if (!verdict->memory_fault)
        return CF_ACCESS_UNKNOWN;
    if (verdict->access != CF_ACCESS_UNKNOWN)
        return verdict->access;
    if (trapped == NULL)
        return verdict->signal.address == verdict->fault_pc ? CF_ACCESS_EXECUTE : CF_ACCESS_UNKNOWN;
    if (verdict->signal.address == verdict->fault_pc)
        return CF_ACCESS_UNKNOWN;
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

static struct cf_file *open_source(struct goc_target *target, const char *path, const char *source_dir)
{
    struct cf_file *file;
    for (const char *rest = path; source_dir != NULL && rest != NULL; rest = strchr(rest + 1, '/')) {
        const char *candidate = cf_arena_printf(target->query->arena, "%s/%s", source_dir, rest + (*rest == '/'));
        if (candidate != NULL && cf_file_open_regular(candidate, NULL, &file) == CF_OK)
            return file;
    }
    return path[0] == '/' && cf_file_open_regular(path, NULL, &file) == CF_OK ? file : NULL;
}

/* A binary is as untrusted as a core, and must not get any file on this machine quoted in a report. */
static bool is_source_name(const char *path)
{
    static const char *const endings[] = { ".go", ".s", ".S", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".rs" };
    for (size_t i = 0; i < CF_COUNT(endings); i++)
        if (cf_has_suffix(path, endings[i]))
            return true;
    return false;
}

static enum cf_status read_lines(struct cf_arena *arena, struct cf_bytes text, int64_t center,
                                 struct goc_source_listing *listing)
{
    size_t at = 0;
    for (int64_t number = 1; at < text.size && number <= center + LINES_AROUND && number < INT32_MAX; number++) {
        const uint8_t *end = memchr(text.data + at, '\n', text.size - at);
        size_t length = end != NULL ? (size_t)(end - text.data) - at : text.size - at;
        if (number >= center - LINES_AROUND) {
            size_t kept = length - (length > 0 && text.data[at + length - 1] == '\r');
            const char *line = cf_arena_copy(arena, text.data + at, CF_MIN(kept, (size_t)MAX_LINE_LENGTH));
            CF_TRY(line != NULL ? CF_PUSH(arena, &listing->lines, (struct goc_source_line){ (int32_t)number, line })
                                : CF_NO_MEMORY);
        }
        at += length + 1;
    }
    if (listing->lines.len > 0 && listing->lines.items[listing->lines.len - 1].number < center)
        listing->lines.len = 0;
    return CF_OK;
}

enum cf_status goc_list_source(struct goc_target *target, const struct goc_location *location, const char *source_dir,
                               struct goc_source_listing *out)
{
    *out = (struct goc_source_listing){ 0 };
    if (location == NULL || location->file == NULL || location->line <= 0 || !is_source_name(location->file))
        return CF_OK;
    struct cf_file *file = open_source(target, location->file, source_dir);
    if (file == NULL)
        return CF_OK;
    int64_t built = target->binary != NULL ? target->binary->image->file->modified : 0;
    out->newer_than_binary = built != 0 && file->modified > built;
    out->path = cf_arena_copy(target->query->arena, file->path, strlen(file->path));
    enum cf_status status = read_lines(target->query->arena, file->bytes, location->line, out);
    cf_file_close(file);
    return status;
}

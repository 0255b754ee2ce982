/*
 * The linker orders a section's variables the same way in every build. So if a small function of the runtime mentions
 * `total` addresses in that section, as it did in the table's probe, then number `rank` among them is the same global
 * as there, plus `offset`. Several such witnesses are heard, and they must agree. Those that mention the far end of a
 * struct thereby confirm its layout.
 */
#include "analyzer/runtime/access/locate.h"

#include "analyzer/binary/code/operands.h"
#include "analyzer/runtime/access/fields.h"
#include "analyzer/types/table.h"

enum {
    MAX_WITNESSES = 16,
    MAX_FUNCTION_NAME = 256,
    /* The runtime's functions lie together, but for a few that it provides to other packages. */
    MAX_STRANGERS = 512,
};

struct answer {
    cf_addr addr;
    enum cf_status status;
};

struct locator {
    struct goc_table table;
    struct cf_map functions; /* the runtime's, by a hash of the name */
    struct cf_map answers;   /* by the table's entry */
};

struct witness {
    struct goc_operands operands;
    uint64_t offset;
    cf_addr claim; /* 0 if the function is not as it was in the probe */
};

struct hearing {
    struct witness witnesses[MAX_WITNESSES];
    size_t count;
};

static enum cf_status index_functions(struct goc_runtime *rt, struct cf_map *functions)
{
    const struct goc_module *module = rt->program->modules.items;
    size_t strangers = 0;
    for (size_t i = 0; i < module->binary->pclntab.func_count && strangers < MAX_STRANGERS; i++) {
        struct goc_func func;
        if (!goc_func_by_index(module, i, &func) || !cf_has_prefix(func.name, "runtime.")) {
            strangers += functions->len > MAX_STRANGERS;
            continue;
        }
        strangers = 0;
        uint64_t hash = cf_hash_text(func.name);
        /* A wrapper of the same name comes later. The map cannot hold 0, so it holds the index after. */
        if (cf_map_get(functions, hash) == NULL)
            CF_TRY(cf_map_put(rt->query->arena, functions, hash, (const void *)(i + 1)));
    }
    return CF_OK;
}

static enum cf_status open_locator(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct locator *locator = result;
    CF_TRY(goc_table_choose(&rt->program->modules.items[0].binary->build, rt->arch, &locator->table));
    return index_functions(rt, &locator->functions);
}

static const struct goc_memo locator_memo = { sizeof(struct locator), open_locator };

static bool find_function(struct goc_runtime *rt, const struct locator *locator, const char *name, struct goc_func *out)
{
    if (!cf_has_prefix(name, "runtime."))
        return goc_func_named(rt->program, name, out);
    size_t after = (size_t)cf_map_get(&locator->functions, cf_hash_text(name));
    return after != 0 && goc_func_by_index(rt->program->modules.items, after - 1, out) && strcmp(out->name, name) == 0;
}

static struct goc_range section_named(const struct goc_module *module, const char *name)
{
    if (cf_has_prefix(name, "noptr"))
        return cf_has_suffix(name, "bss") ? module->noptr_bss : module->noptr_data;
    return cf_has_suffix(name, "bss") ? module->bss : module->data;
}

/* Some builds name each word of a slice where others form its address once. */
static bool mentions_one_slice(const struct goc_operands *operands, const struct goc_type *type)
{
    const cf_addr *addrs = operands->addrs.items;
    return type->kind == GOC_KIND_SLICE && operands->addrs.len > 0 &&
           addrs[operands->addrs.len - 1] - addrs[0] < type->size;
}

static enum cf_status hear(struct goc_runtime *rt, const struct locator *locator, const struct goc_type *type,
                           struct goc_table_entry *entry, struct goc_range section, struct hearing *hearing)
{
    const struct goc_module *module = rt->program->modules.items;
    while (goc_table_has_more(entry) && hearing->count < MAX_WITNESSES) {
        char name[MAX_FUNCTION_NAME] = "runtime";
        goc_table_string(entry, name + strlen(name), sizeof name - strlen(name));
        size_t total = goc_table_number(entry);
        size_t rank = goc_table_number(entry);
        struct witness witness = { .offset = goc_table_number(entry) };
        struct goc_func func;
        if (!find_function(rt, locator, name, &func) || func.module != module)
            continue;
        struct cf_bytes code = cf_image_bytes_at(module->binary->image, func.entry - module->bias);
        code = cf_bytes_slice(code, 0, func.end - func.entry);
        CF_TRY(goc_operands_scan(rt->arch, code, func.entry, section, rt->query->arena, &witness.operands));
        bool named_leading_words = rank + 1 == total && witness.offset == rank * rt->arch->word_size;
        if (witness.operands.addrs.len == total) {
            witness.claim = witness.operands.addrs.items[rank] - witness.offset;
        } else if (named_leading_words && mentions_one_slice(&witness.operands, type)) {
            witness.claim = witness.operands.addrs.items[0];
            witness.offset = 0;
        }
        hearing->witnesses[hearing->count++] = witness;
    }
    return CF_OK;
}

/* A function that has changed can no longer say where the global is, but it can still bear out another's claim. */
static bool bears_out(const struct witness *witness, cf_addr claim)
{
    CF_EACH (addr, &witness->operands.addrs) {
        if (*addr == claim + witness->offset)
            return true;
    }
    return false;
}

struct tally {
    cf_addr claim;
    size_t support;
    size_t dissent;
};

static struct tally best_claim(const struct hearing *hearing)
{
    struct tally best = { 0 };
    bool tied = false;
    for (size_t i = 0; i < hearing->count; i++) {
        struct tally tally = { hearing->witnesses[i].claim };
        if (tally.claim == 0 || tally.claim == best.claim)
            continue;
        for (const struct witness *other = hearing->witnesses; other < hearing->witnesses + hearing->count; other++) {
            bool agrees = bears_out(other, tally.claim);
            tally.support += agrees;
            tally.dissent += !agrees && other->claim != 0;
        }
        if (tally.support >= best.support) {
            tied = tally.support == best.support;
            best = tally;
        }
    }
    best.dissent += tied ? best.support : 0;
    return best;
}

/* A lone witness is believed only if nothing that it mentions lies inside a global that has no parts. */
static bool has_room(const struct hearing *hearing, const struct goc_type *type, cf_addr claim)
{
    for (size_t i = 0; goc_scalar_width(type) != 0 && i < hearing->count; i++) {
        CF_EACH (addr, &hearing->witnesses[i].operands.addrs) {
            if (*addr > claim && *addr - claim < CF_MIN(type->size, sizeof(uint32_t)))
                return false;
        }
    }
    return true;
}

static enum cf_status find_by_witnesses(struct goc_runtime *rt, const struct locator *locator,
                                        const struct goc_global *global, struct goc_table_entry entry, cf_addr *out)
{
    char section_name[16];
    goc_table_string(&entry, section_name, sizeof section_name);
    struct goc_range section = section_named(rt->program->modules.items, section_name);
    struct hearing hearing = { 0 };
    CF_TRY(hear(rt, locator, global->type, &entry, section, &hearing));
    struct tally best = best_claim(&hearing);
    if (best.claim == 0 || (locator->table.outdated && best.support < CF_MIN(hearing.count, 2)))
        return CF_NOT_FOUND;
    if (best.dissent >= CF_MIN(best.support, 2) || best.claim < section.start ||
        !cf_fits(best.claim, global->type->size, section.end) || !has_room(&hearing, global->type, best.claim))
        return CF_UNSUPPORTED;
    *out = best.claim;
    return CF_OK;
}

static struct answer find(struct goc_runtime *rt, const struct locator *locator, const struct goc_global *global,
                          struct goc_table_entry entry)
{
    struct answer answer = { 0 };
    answer.status = find_by_witnesses(rt, locator, global, entry, &answer.addr);
    if (answer.status == CF_UNSUPPORTED)
        cf_damage_missing(rt->query->damage,
                          "%s in this binary does not match gocore's table for Go 1.%d.%d, so what depends on it is "
                          "left out; a build with DWARF needs no table",
                          global->name, locator->table.release.minor, locator->table.release.patch);
    else if (rt->program->modules.items[0].binary->image->has_symbols &&
             goc_native_symbol(rt->native, global->name, &answer.addr) == CF_OK)
        answer.status = CF_OK;
    return answer;
}

enum cf_status goc_locate_global(struct goc_runtime *rt, const struct goc_global *global, cf_addr *out)
{
    enum cf_status status;
    struct goc_table_entry entry;
    struct locator *locator = goc_memo_get(rt->query, &locator_memo, rt, &status);
    if (locator == NULL)
        return status;
    if (!goc_table_find(&locator->table, "find", global->name, &entry))
        return CF_NOT_FOUND;
    const struct answer *answer = cf_map_get(&locator->answers, (uintptr_t)entry.at);
    if (answer == NULL) {
        struct answer found = find(rt, locator, global, entry);
        answer = cf_arena_copy(rt->query->arena, &found, sizeof found);
        CF_TRY(answer != NULL ? cf_map_put(rt->query->arena, &locator->answers, (uintptr_t)entry.at, answer)
                              : CF_NO_MEMORY);
    }
    CF_TRY(answer->status);
    *out = answer->addr;
    return CF_OK;
}

void goc_remark_on_stripping(struct goc_runtime *rt)
{
    if (goc_types_have_dwarf(rt->types))
        return;
    cf_damage_remark(rt->query->damage, "the binary is stripped of DWARF, so the names of globals and locals are lost");
    const struct locator *locator = goc_memo_get(rt->query, &locator_memo, rt, NULL);
    if (locator != NULL && locator->table.outdated)
        cf_damage_remark(rt->query->damage,
                         "Go 1.%d is newer than gocore's tables, which end at Go 1.%d; sections that they do not fit "
                         "are left out, so update gocore",
                         rt->release.minor, locator->table.release.minor);
}

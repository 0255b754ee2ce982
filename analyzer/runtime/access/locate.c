/*
 * The linker orders a section's variables the same way in every build. For each global, the table lists anchors: small
 * functions of the runtime that refer to it. If an anchor refers to `total` addresses in the section, as it did in the
 * build that the table was made from, then number `rank` among them, less `offset`, is a candidate for the global's
 * address. The anchors must agree on one. Those that refer to the far end of a struct thereby confirm its layout.
 */
#include "analyzer/runtime/access/locate.h"

#include "analyzer/binary/code/operands.h"
#include "analyzer/runtime/access/fields.h"
#include "analyzer/types/table.h"

enum {
    MAX_ANCHORS = 16,
    MAX_FUNCTION_NAME = 256,
    /* The runtime's functions lie together, so indexing stops after this many others in a row. */
    MAX_GAP = 512,
};

struct locator {
    struct goc_table table;
    struct cf_map functions; /* the runtime's, by a hash of the name */
};

struct anchor {
    struct goc_operands operands;
    uint64_t offset;
    cf_addr candidate; /* 0 if the function differs from the one that the table describes */
};

struct anchors {
    struct anchor all[MAX_ANCHORS];
    size_t count;
    struct cf_arena arena; /* of their operands */
};

static enum cf_status index_functions(struct goc_runtime *rt, struct cf_map *functions)
{
    const struct goc_module *module = rt->program->modules.items;
    size_t gap = 0;
    for (size_t i = 0; i < module->binary->pclntab.func_count && gap < MAX_GAP; i++) {
        struct goc_func func;
        if (!goc_func_by_index(module, i, &func) || !cf_has_prefix(func.name, "runtime.")) {
            gap += functions->len > MAX_GAP;
            continue;
        }
        gap = 0;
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
    CF_TRY(goc_table_choose(&rt->program->modules.items[0].binary->build, rt->process->abi->os->name, rt->arch,
                            &locator->table));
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
static bool refers_to_one_slice(const struct goc_operands *operands, const struct goc_type *type)
{
    const cf_addr *addrs = operands->addrs.items;
    return type->kind == GOC_KIND_SLICE && operands->addrs.len > 0 &&
           addrs[operands->addrs.len - 1] - addrs[0] < type->size;
}

static enum cf_status scan_anchors(struct goc_runtime *rt, const struct locator *locator, const struct goc_type *type,
                                   struct goc_table_entry *entry, struct goc_range section, struct anchors *anchors)
{
    const struct goc_module *module = rt->program->modules.items;
    while (goc_table_has_more(entry) && anchors->count < MAX_ANCHORS) {
        char name[MAX_FUNCTION_NAME] = "runtime";
        goc_table_string(entry, name + strlen(name), sizeof name - strlen(name));
        size_t total = goc_table_number(entry);
        size_t rank = goc_table_number(entry);
        struct anchor anchor = { .offset = goc_table_number(entry) };
        struct goc_func func;
        if (!find_function(rt, locator, name, &func) || func.module != module)
            continue;
        struct cf_bytes code = cf_image_bytes_at(module->binary->image, func.entry - module->bias);
        code = cf_bytes_slice(code, 0, func.end - func.entry);
        CF_TRY(goc_operands_scan(rt->arch, code, func.entry, section, &anchors->arena, &anchor.operands));
        bool named_leading_words = rank + 1 == total && anchor.offset == rank * rt->arch->word_size;
        if (anchor.operands.addrs.len == total) {
            anchor.candidate = anchor.operands.addrs.items[rank] - anchor.offset;
        } else if (named_leading_words && refers_to_one_slice(&anchor.operands, type)) {
            anchor.candidate = anchor.operands.addrs.items[0];
            anchor.offset = 0;
        }
        anchors->all[anchors->count++] = anchor;
    }
    return CF_OK;
}

/* A function that has changed gives no candidate of its own, but can still confirm that of another. */
static bool confirms(const struct anchor *anchor, cf_addr candidate)
{
    CF_EACH (addr, &anchor->operands.addrs) {
        if (*addr == candidate + anchor->offset)
            return true;
    }
    return false;
}

struct tally {
    cf_addr candidate;
    size_t support;
    size_t conflicts;
};

static struct tally best_candidate(const struct anchors *anchors)
{
    struct tally best = { 0 };
    bool tied = false;
    for (size_t i = 0; i < anchors->count; i++) {
        struct tally tally = { anchors->all[i].candidate };
        if (tally.candidate == 0 || tally.candidate == best.candidate)
            continue;
        for (const struct anchor *other = anchors->all; other < anchors->all + anchors->count; other++) {
            bool agrees = confirms(other, tally.candidate);
            tally.support += agrees;
            tally.conflicts += !agrees && other->candidate != 0;
        }
        if (tally.support >= best.support) {
            tied = tally.support == best.support;
            best = tally;
        }
    }
    best.conflicts += tied ? best.support : 0;
    return best;
}

/* Code refers to a number or pointer by its start, so a reference into the middle rules the candidate out. */
static bool has_room(const struct anchors *anchors, const struct goc_type *type, cf_addr candidate)
{
    for (size_t i = 0; goc_scalar_width(type) != 0 && i < anchors->count; i++) {
        CF_EACH (addr, &anchors->all[i].operands.addrs) {
            if (*addr > candidate && *addr - candidate < CF_MIN(type->size, sizeof(uint32_t)))
                return false;
        }
    }
    return true;
}

/* A global and its entry in the table. */
struct request {
    struct goc_runtime *rt;
    const struct locator *locator;
    const struct goc_global *global;
    struct goc_table_entry entry;
};

static enum cf_status choose_candidate(const struct request *request, const struct anchors *anchors,
                                       struct goc_range section, cf_addr *out)
{
    const struct goc_type *type = request->global->type;
    struct tally best = best_candidate(anchors);
    if (best.candidate == 0 || (request->locator->table.outdated && best.support < CF_MIN(anchors->count, 2)))
        return CF_NOT_FOUND;
    if (best.conflicts >= CF_MIN(best.support, 2) || best.candidate < section.start ||
        !cf_fits(best.candidate, type->size, section.end) || !has_room(anchors, type, best.candidate))
        return CF_UNSUPPORTED;
    *out = best.candidate;
    return CF_OK;
}

static enum cf_status find_by_anchors(const struct request *request, cf_addr *out)
{
    struct goc_table_entry entry = request->entry;
    char section_name[16];
    goc_table_string(&entry, section_name, sizeof section_name);
    struct goc_range section = section_named(request->rt->program->modules.items, section_name);
    struct anchors anchors = { 0 };
    enum cf_status status =
        scan_anchors(request->rt, request->locator, request->global->type, &entry, section, &anchors);
    if (status == CF_OK)
        status = choose_candidate(request, &anchors, section, out);
    cf_arena_fini(&anchors.arena);
    return status;
}

static enum cf_status find_address(void *input, void *result)
{
    const struct request *request = input;
    struct goc_runtime *rt = request->rt;
    const struct goc_table *table = &request->locator->table;
    enum cf_status status = find_by_anchors(request, result);
    if (status == CF_UNSUPPORTED)
        cf_damage_missing(rt->query->damage,
                          "%s in this binary does not match gocore's table for Go 1.%d.%d, so what depends on it is "
                          "left out; a build with DWARF needs no table",
                          request->global->name, table->release.minor, table->release.patch);
    else if (rt->program->modules.items[0].binary->image->has_symbols &&
             goc_native_symbol(rt->native, request->global->name, result) == CF_OK)
        return CF_OK;
    return status;
}

enum cf_status goc_locate_global(struct goc_runtime *rt, const struct goc_global *global, cf_addr *out)
{
    static const struct goc_memo memo = { sizeof(cf_addr), find_address };
    enum cf_status status;
    struct request request = { rt, goc_memo_get(rt->query, &locator_memo, rt, &status), global };
    if (request.locator == NULL)
        return status;
    if (!goc_table_find(&request.locator->table, "find", global->name, &request.entry))
        return CF_NOT_FOUND;
    const cf_addr *addr = goc_memo_at(rt->query, &memo, (uintptr_t)request.entry.at, &request, &status);
    if (addr != NULL)
        *out = *addr;
    return status;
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

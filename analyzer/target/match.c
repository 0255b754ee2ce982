#include "analyzer/target/match.h"

enum {
    SMALLEST_PAGE = 4096,
    LARGEST_PAGE = 65536,
    BUILD_INFO_MAGIC = 14, /* bytes */
    /* moduledata starts with this many words that only the linker writes: the bounds of its tables and sections. */
    FIXED_MODULE_WORDS = 34,
};

static enum goc_match compare_bytes(const struct cf_mem *mem, cf_addr addr, struct cf_bytes expected)
{
    const uint8_t *actual;
    if (expected.size == 0 || cf_mem_view(mem, addr, expected.size, &actual) != CF_OK)
        return GOC_MATCH_UNKNOWN;
    return memcmp(actual, expected.data, expected.size) == 0 ? GOC_MATCH_SAME : GOC_MATCH_DIFFERENT;
}

/* Without auxv or mapped files, a Go binary is where some writable region starts with its build information. */
static bool find_bias_by_data(const struct cf_mem *mem, const struct cf_image *image, cf_addr *out)
{
    const struct cf_section *info = cf_image_section(image, ".go.buildinfo");
    if (info == NULL)
        return false;
    struct cf_bytes magic = cf_bytes_slice(info->bytes, 0, BUILD_INFO_MAGIC);
    for (size_t i = 0; i < mem->region_count; i++) {
        const struct cf_region *region = &mem->regions[i];
        cf_addr addr = region->start + info->address % SMALLEST_PAGE;
        for (; region->writable && addr < region->end && addr - region->start < LARGEST_PAGE; addr += SMALLEST_PAGE)
            if (compare_bytes(mem, addr, magic) == GOC_MATCH_SAME) {
                *out = addr - info->address;
                return true;
            }
    }
    return false;
}

static bool find_bias(const struct goc_target *target, const struct cf_image *image, const struct goc_loaded *loaded,
                      cf_addr *out)
{
    const struct cf_process *process = target->process;
    if (!image->relocatable)
        *out = 0;
    else if (loaded->end != 0)
        *out = loaded->start - image->base;
    else if (process->entry != 0)
        *out = process->entry - image->entry;
    else
        return find_bias_by_data(process->mem, image, out);
    return true;
}

/* Relocation adds the bias to a word, or fills in one that the file leaves zero. */
static bool same_words(const struct cf_mem *mem, const uint8_t *actual, const uint8_t *linked, cf_addr bias)
{
    for (size_t at = 0; at < (size_t)FIXED_MODULE_WORDS * mem->word_size; at += mem->word_size) {
        uint64_t now = cf_decode_uint(actual + at, mem->word_size, mem->big_endian);
        uint64_t then = cf_decode_uint(linked + at, mem->word_size, mem->big_endian);
        if (now != then && now != then + bias && (then != 0 || bias == 0))
            return false;
    }
    return true;
}

/* Looks in the process's data for a moduledata that points to the line table and agrees with the file's. */
static enum goc_match compare_module(const struct cf_mem *mem, const struct goc_binary *binary, cf_addr bias)
{
    const size_t size = (size_t)FIXED_MODULE_WORDS * mem->word_size;
    enum goc_match match = GOC_MATCH_DIFFERENT;
    CF_EACH (segment, &binary->image->segments) {
        if (!segment->writable)
            continue;
        struct cf_bytes linked = segment->bytes;
        for (size_t at = -segment->address % mem->word_size; at + size <= linked.size; at += mem->word_size) {
            uint64_t word;
            const uint8_t *actual;
            cf_addr addr = bias + segment->address + at;
            enum cf_status status = cf_mem_word(mem, addr, &word);
            if (status == CF_NOT_DUMPED || status == CF_TRUNCATED)
                match = GOC_MATCH_UNKNOWN;
            if (status == CF_OK && word == binary->pclntab.address + bias &&
                cf_mem_view(mem, addr, size, &actual) == CF_OK && same_words(mem, actual, linked.data + at, bias))
                return GOC_MATCH_SAME;
        }
    }
    return match;
}

static enum goc_match compare_data(const struct cf_mem *mem, const struct goc_binary *binary, cf_addr bias)
{
    const struct cf_section *info = cf_image_section(binary->image, ".go.buildinfo");
    if (info != NULL && compare_bytes(mem, bias + info->address, info->bytes) == GOC_MATCH_DIFFERENT)
        return GOC_MATCH_DIFFERENT;
    return compare_module(mem, binary, bias);
}

/* For C code without a build ID: the program headers fix the size of every segment. */
static enum goc_match compare_headers(const struct cf_mem *mem, const struct cf_image *image,
                                      const struct goc_loaded *loaded)
{
    struct cf_bytes table = image->segment_table;
    if (!loaded->has_header || table.size == 0)
        return GOC_MATCH_UNKNOWN;
    return compare_bytes(mem, loaded->start + (table.data - image->file->bytes.data), table);
}

const char *goc_explain_ids(struct cf_arena *arena, const struct cf_build_ids *wanted, const struct cf_build_ids *found)
{
    const char *hint = goc_build_ids_share_code(wanted, found)
                           ? " (the same main package linked another way, as with and without -s: its data has moved)"
                           : "";
    return cf_arena_printf(arena, "the process ran %s, but the file has %s%s", goc_build_ids_text(arena, wanted),
                           goc_build_ids_text(arena, found), hint);
}

static const char *platform_conflict(struct goc_target *target, const struct cf_image *image,
                                     const struct goc_binary *binary)
{
    const struct cf_abi *abi = target->process->abi;
    const char *os = binary != NULL ? goc_build_setting(&binary->build, "GOOS") : NULL;
    if (os == NULL || strcmp(os, "android") == 0)
        os = abi->os->name;
    if (image->arch == abi->arch && strcmp(os, abi->os->name) == 0)
        return NULL;
    return cf_arena_printf(target->query->arena, "the process ran on %s/%s, but the file is for %s/%s", abi->os->name,
                           abi->arch->name, os, image->arch->name);
}

static struct goc_fit fit_contents(struct goc_target *target, const struct goc_cached_file *cached,
                                   const struct goc_loaded *loaded)
{
    const struct cf_mem *mem = target->process->mem;
    struct goc_fit fit = { .match = goc_build_ids_match(&loaded->ids, &cached->image->ids) };
    bool placed = find_bias(target, cached->image, loaded, &fit.bias);
    /* A first page that is there shows a Go build ID if and only if its file has one. */
    bool lacks_id = loaded->has_header && loaded->ids.go[0] != '\0' && cached->image->ids.go[0] == '\0';
    if (fit.match == GOC_MATCH_DIFFERENT || (fit.match == GOC_MATCH_UNKNOWN && lacks_id)) {
        fit.match = GOC_MATCH_DIFFERENT;
        fit.reason = goc_explain_ids(target->query->arena, &loaded->ids, &cached->image->ids);
        return fit;
    }
    if (fit.match == GOC_MATCH_SAME)
        return fit;
    if (cached->binary == NULL)
        fit.match = compare_headers(mem, cached->image, loaded);
    else if (placed)
        fit.match = compare_data(mem, cached->binary, fit.bias);
    else
        fit.match = target->process->missing_bytes > 0 ? GOC_MATCH_UNKNOWN : GOC_MATCH_DIFFERENT;
    if (fit.match == GOC_MATCH_DIFFERENT)
        fit.reason =
            cf_arena_printf(target->query->arena, "its layout differs from the process's memory (core: %s; file: %s)",
                            goc_build_ids_text(target->query->arena, &loaded->ids),
                            goc_build_ids_text(target->query->arena, &cached->image->ids));
    return fit;
}

struct goc_fit goc_fit_file(struct goc_target *target, struct goc_binary_cache *cache, struct goc_cached_file *cached,
                            const struct goc_loaded *loaded)
{
    const char *conflict = platform_conflict(target, cached->image, goc_cached_binary(cache, cached));
    if (conflict != NULL)
        return (struct goc_fit){ .match = GOC_MATCH_DIFFERENT, .impossible = true, .reason = conflict };
    struct goc_fit fit = fit_contents(target, cached, loaded);
    if (fit.match == GOC_MATCH_DIFFERENT && fit.reason == NULL)
        fit.reason = "they differ";
    return fit;
}

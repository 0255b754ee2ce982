/*
 * Finds descriptors by name without reading them all. A module lists its unnamed types in order of their names, and
 * every declared type T that has a descriptor is reached from the listed *T.
 */
#include "analyzer/types/descriptor_source.h"

enum {
    OFFSET_SIZE = 4,
    INTERFACE_METHOD_SIZE = 8,
    MAX_SHORT_NAME = 1024,
};

struct search {
    struct goc_descriptor_source *source;
    const struct goc_module *module;
    struct goc_typelinks *links;
    const char *name;
};

static enum cf_status module_word(struct goc_descriptor_source *source, const struct goc_module *module,
                                  const char *name, size_t index, uint64_t *out)
{
    const struct goc_type *type = goc_type_named(source->types, "runtime.moduledata");
    for (size_t i = 0; type != NULL && i < goc_type_parts(type)->field_count; i++) {
        const struct goc_field *field = &goc_type_parts(type)->fields[i];
        if (strcmp(field->name, name) == 0)
            return cf_mem_word(source->mem, module->moduledata + field->offset + index * source->mem->word_size, out);
    }
    return CF_NOT_FOUND;
}

/* The bytes that a descriptor takes, with the lists that follow it. */
static enum cf_status whole_size(struct goc_descriptor_source *source, const struct goc_descriptor *type, uint64_t *out)
{
    uint64_t word = source->mem->word_size;
    uint64_t size = goc_descriptor_base_size(source, type->kind);
    uint64_t count = 0;
    if (size == 0)
        return CF_UNSUPPORTED;
    if (type->has_uncommon) {
        CF_TRY(cf_mem_uint(source->mem, type->addr + size + GOC_UNCOMMON_METHOD_COUNT, 2, &count));
        size += GOC_UNCOMMON_SIZE + count * GOC_METHOD_SIZE;
    }
    if (type->kind == GOC_KIND_FUNC) {
        struct goc_signature signature;
        CF_TRY(goc_descriptor_signature(source, type, &signature));
        size += (signature.ins + signature.outs) * word;
    } else if (type->kind == GOC_KIND_STRUCT || type->kind == GOC_KIND_INTERFACE) {
        cf_addr members;
        CF_TRY(goc_described_members(source, type->addr, &members, &count));
        size += count * (type->kind == GOC_KIND_STRUCT ? 3 * word : INTERFACE_METHOD_SIZE);
    }
    *out = cf_align_up(size, word);
    return CF_OK;
}

static enum cf_status walk_descriptors(struct goc_descriptor_source *source, const struct goc_module *module,
                                       uint64_t length, struct goc_typelinks *links)
{
    length = CF_MIN(length, module->types.end - module->types.start);
    for (uint64_t at = source->mem->word_size, size; at < length; at += size) {
        struct goc_descriptor type;
        CF_TRY(goc_descriptor_read(source->mem, &source->release, module->types.start + at, &type));
        CF_TRY(whole_size(source, &type, &size));
        CF_TRY(CF_PUSH(&source->arena, &links->walked, type.addr));
    }
    return CF_OK;
}

/* Until this ends the list is empty, so the types that it needs itself come from another source. */
static void load_links(struct goc_descriptor_source *source, const struct goc_module *module,
                       struct goc_typelinks *links)
{
    uint64_t length;
    links->loaded = true;
    if (module_word(source, module, "typelinks", 0, &links->offsets) == CF_OK) {
        if (module_word(source, module, "typelinks", 1, &length) == CF_OK)
            links->count = CF_MIN(length, (module->types.end - module->types.start) / goc_descriptor_size(source->mem));
    } else if (module_word(source, module, "typedesclen", 0, &length) == CF_OK) {
        /* Damage ends the walk, and what came before it is still in order. */
        (void)walk_descriptors(source, module, length, links);
        links->count = links->walked.len;
    }
}

static enum cf_status read_link(const struct search *search, size_t index, struct goc_descriptor *type,
                                struct cf_bytes *short_name)
{
    const struct goc_descriptor_source *source = search->source;
    cf_addr addr;
    if (search->links->walked.len > 0) {
        addr = search->links->walked.items[index];
    } else {
        CF_TRY(cf_mem_uint(source->mem, search->links->offsets + index * OFFSET_SIZE, OFFSET_SIZE, &addr));
        addr += search->module->types.start;
    }
    CF_TRY(goc_descriptor_read(source->mem, &source->release, addr, type));
    return goc_descriptor_short_name(source, type, short_name);
}

bool goc_typelinks_at(void *self, size_t index, cf_addr *descriptor)
{
    struct goc_descriptor_source *source = self;
    struct search search = { source, source->program->modules.items, source->links };
    if (!source->links->loaded)
        load_links(source, search.module, source->links);
    struct goc_descriptor type;
    struct cf_bytes name;
    if (index >= source->links->count || read_link(&search, index, &type, &name) != CF_OK)
        return false;
    *descriptor = type.addr;
    return true;
}

static int compare_name(struct cf_bytes name, const char *wanted)
{
    size_t length = strlen(wanted);
    int order = memcmp(name.data, wanted, CF_MIN(name.size, length));
    return order != 0 ? order : CF_ORDER(name.size, length);
}

/* The listed type or what it points to, if that has the wanted name. */
static const struct goc_type *match(const struct search *search, const struct goc_descriptor *listed)
{
    const struct goc_type *type = goc_described_at(search->source, listed->addr);
    if (type->kind == GOC_KIND_POINTER && strcmp(type->name, search->name) != 0)
        type = goc_type_parts(type)->elem;
    return type != &goc_unknown_type && strcmp(type->name, search->name) == 0 ? type : NULL;
}

static const struct goc_type *bisect(const struct search *search, const char *short_name)
{
    struct goc_descriptor listed;
    struct cf_bytes name;
    size_t low = 0;
    for (size_t high = search->links->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (read_link(search, middle, &listed, &name) != CF_OK)
            return NULL;
        if (compare_name(name, short_name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    /* Packages with different paths can have the same name. */
    const struct goc_type *type = NULL;
    while (type == NULL && low < search->links->count && read_link(search, low++, &listed, &name) == CF_OK &&
           compare_name(name, short_name) == 0)
        type = match(search, &listed);
    return type;
}

/* What follows the last dot is the same in a short name and a full one. */
static size_t slot_by_ending(struct cf_bytes name, size_t slot_count)
{
    const uint8_t *dot = memrchr(name.data, '.', name.size);
    size_t start = dot != NULL ? (size_t)(dot - name.data) : 0;
    return cf_hash_bytes(cf_bytes_slice(name, start, name.size - start)) % slot_count;
}

static void chain_by_ending(const struct search *search)
{
    struct goc_typelinks *links = search->links;
    links->first = CF_NEW(&search->source->arena, uint32_t, 2 * links->count);
    if (links->first == NULL)
        return;
    links->next = links->first + links->count;
    struct goc_descriptor listed;
    struct cf_bytes name;
    for (size_t i = 0; i < links->count && read_link(search, i, &listed, &name) == CF_OK; i++) {
        uint32_t *first = &links->first[slot_by_ending(name, links->count)];
        links->next[i] = *first;
        *first = (uint32_t)i + 1;
    }
}

static const struct goc_type *find_by_ending(const struct search *search)
{
    const struct goc_typelinks *links = search->links;
    if (links->first == NULL && links->count > 0)
        chain_by_ending(search);
    struct cf_bytes name = { (const uint8_t *)search->name, strlen(search->name) };
    const struct goc_type *earliest = NULL;
    uint32_t first = links->first != NULL ? links->first[slot_by_ending(name, links->count)] : 0;
    for (uint32_t i = first; i != 0; i = links->next[i - 1]) {
        struct goc_descriptor listed;
        const struct goc_type *type = read_link(search, i - 1, &listed, &name) == CF_OK ? match(search, &listed) : NULL;
        earliest = type != NULL ? type : earliest;
    }
    return earliest;
}

/*
 * Cuts import paths to their last element, as reflect does except in type arguments. False if that may not be the
 * package's name, as with example.com/yaml.v3 or math/rand/v2.
 */
static bool shorten(const char *name, char *out, size_t size)
{
    bool certain = true;
    size_t length = 0;
    size_t word_start = 0;
    int argument_depth = 0;
    for (const char *c = name; *c != '\0' && length + 1 < size; c++) {
        out[length++] = *c;
        if (argument_depth > 0 || (*c == '[' && memchr(out + word_start, '.', length - word_start) != NULL)) {
            argument_depth += (*c == '[') - (*c == ']');
        } else if (*c == '/') {
            certain = certain && memchr(out + word_start, '.', length - word_start) == NULL && c[1] != 'v';
            length = word_start;
        } else if (strchr("*[](), ", *c) != NULL) {
            word_start = length;
        }
    }
    out[length] = '\0';
    return certain;
}

const struct goc_type *goc_typelinks_find(struct goc_descriptor_source *source, const char *name)
{
    char pointer_name[MAX_SHORT_NAME] = "*";
    bool certain = shorten(name, pointer_name + 1, sizeof pointer_name - 1);
    const struct goc_type *type = NULL;
    for (size_t i = 0; type == NULL && i < source->program->modules.len; i++) {
        struct search search = { source, &source->program->modules.items[i], &source->links[i], name };
        if (search.module->types.end == 0)
            continue;
        if (!search.links->loaded)
            load_links(source, search.module, &source->links[i]);
        type = bisect(&search, pointer_name);
        if (type == NULL)
            type = bisect(&search, pointer_name + 1);
        if (type == NULL && !certain)
            type = find_by_ending(&search);
    }
    return type;
}

/* What only a descriptor knows of a type, with DWARF or without. */
#include "analyzer/types/descriptor_source.h"

enum {
    UNCOMMON_COUNT_AT = 4,
    UNCOMMON_METHODS_AT = 8,
    METHOD_SIZE = 16,
};

bool goc_descriptor_string(struct goc_types *types, cf_addr descriptor, struct cf_bytes *out)
{
    struct goc_descriptor_source *source = goc_descriptor_source_of(types);
    struct goc_descriptor type;
    return source != NULL && goc_descriptor_read(source->mem, &source->release, descriptor, &type) == CF_OK &&
           goc_descriptor_short_name(source, &type, out) == CF_OK;
}

bool goc_descriptor_has_method(struct goc_types *types, cf_addr descriptor, const char *name)
{
    struct goc_descriptor_source *source = goc_descriptor_source_of(types);
    struct goc_descriptor type;
    if (source == NULL || goc_descriptor_read(source->mem, &source->release, descriptor, &type) != CF_OK)
        return false;
    const struct goc_module *module = goc_module_of_descriptor(source->program, descriptor);
    cf_addr uncommon = descriptor + goc_descriptor_base_size(source, type.kind);
    uint64_t count = 0;
    uint64_t first = 0;
    if (module == NULL || !type.has_uncommon || uncommon == descriptor ||
        cf_mem_uint(source->mem, uncommon + UNCOMMON_COUNT_AT, 2, &count) != CF_OK ||
        cf_mem_uint(source->mem, uncommon + UNCOMMON_METHODS_AT, 4, &first) != CF_OK)
        return false;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t offset = 0;
        struct goc_encoded_name method;
        if (cf_mem_uint(source->mem, uncommon + first + i * METHOD_SIZE, 4, &offset) != CF_OK ||
            goc_encoded_name_read(source->mem, module->types.start + offset, &method) != CF_OK)
            return false;
        if (method.text.size == strlen(name) && memcmp(method.text.data, name, method.text.size) == 0)
            return true;
    }
    return false;
}

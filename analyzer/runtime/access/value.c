#include "analyzer/runtime/access/value.h"

#include "analyzer/types/descriptor.h"
#include "analyzer/types/source.h"

static const struct goc_type byte_type = { .name = "uint8", .kind = GOC_KIND_UINT8, .size = 1 };

struct goc_value goc_value_part(struct goc_value value, const struct goc_type *type, uint64_t offset)
{
    if (value.bytes == NULL)
        return goc_value_at(type, value.addr + offset);
    return (struct goc_value){
        .type = type,
        .bytes = value.bytes + offset,
        .known = value.known != NULL ? value.known + offset : NULL,
    };
}

enum cf_status goc_value_bytes(const struct goc_runtime *rt, struct goc_value value, uint64_t size,
                               struct cf_bytes *out)
{
    const uint8_t *data = size == 0 ? (const uint8_t *)"" : value.bytes;
    if (data == NULL)
        CF_TRY(cf_mem_view(rt->mem, value.addr, size, &data));
    else if (value.known != NULL && memchr(value.known, 0, size) != NULL)
        return CF_NOT_FOUND;
    *out = (struct cf_bytes){ data, size };
    return CF_OK;
}

enum cf_status goc_value_uint(const struct goc_runtime *rt, struct goc_value value, uint64_t offset, size_t width,
                              uint64_t *out)
{
    if (width > sizeof *out || !cf_fits(offset, width, value.type->size))
        return CF_INVALID;
    struct cf_bytes raw;
    CF_TRY(goc_value_bytes(rt, goc_value_part(value, value.type, offset), width, &raw));
    *out = cf_decode_uint(raw.data, width, rt->mem->big_endian);
    return CF_OK;
}

enum cf_status goc_value_word(const struct goc_runtime *rt, struct goc_value value, size_t index, uint64_t *out)
{
    return goc_value_uint(rt, value, index * rt->mem->word_size, rt->mem->word_size, out);
}

const struct goc_field *goc_type_field(const struct goc_type *type, const char *name)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    for (size_t i = 0; i < parts->field_count; i++) {
        if (strcmp(parts->fields[i].name, name) == 0)
            return &parts->fields[i];
    }
    return NULL;
}

struct goc_value goc_value_field(struct goc_value value, const char *name)
{
    const struct goc_field *field = goc_type_field(value.type, name);
    return field != NULL ? goc_value_part(value, field->type, field->offset) : goc_value_at(&goc_unknown_type, 0);
}

enum cf_status goc_value_deref(const struct goc_runtime *rt, struct goc_value pointer, struct goc_value *out)
{
    cf_addr addr = 0;
    if (pointer.type->kind != GOC_KIND_POINTER)
        return CF_INVALID;
    CF_TRY(goc_value_word(rt, pointer, 0, &addr));
    if (addr == 0)
        return CF_UNMAPPED;
    *out = goc_value_at(goc_type_parts(pointer.type)->elem, addr);
    return CF_OK;
}

static enum cf_status read_dynamic_type(struct goc_runtime *rt, bool has_methods, cf_addr first_word,
                                        struct goc_dynamic *out)
{
    cf_addr addr = first_word;
    if (has_methods)
        CF_TRY(goc_itab_type(rt->mem, first_word, &addr));
    struct goc_descriptor descriptor;
    CF_TRY(goc_descriptor_read(rt->mem, &rt->release, addr, &descriptor));
    const struct goc_type *type = goc_type_of_descriptor(rt->types, addr);
    if (type == NULL || type->kind == GOC_KIND_INTERFACE || (descriptor.direct && type->size != rt->mem->word_size))
        return CF_INVALID;
    *out = (struct goc_dynamic){ addr, type, descriptor.direct };
    return CF_OK;
}

enum cf_status goc_dynamic_type(struct goc_runtime *rt, bool has_methods, cf_addr first_word, struct goc_dynamic *out)
{
    static const struct goc_memo caches_memo = { 2 * sizeof(struct cf_map), NULL };
    if (first_word == 0) {
        *out = (struct goc_dynamic){ 0 };
        return CF_OK;
    }
    struct cf_map *caches = goc_memo_get(rt->query, &caches_memo, rt, NULL);
    if (caches == NULL)
        return CF_NO_MEMORY;
    const struct goc_dynamic *cached = cf_map_get(&caches[has_methods], first_word);
    if (cached == NULL) {
        struct goc_dynamic dynamic;
        CF_TRY(read_dynamic_type(rt, has_methods, first_word, &dynamic));
        cached = cf_arena_copy(rt->query->arena, &dynamic, sizeof dynamic);
        CF_TRY(cached != NULL ? cf_map_put(rt->query->arena, &caches[has_methods], first_word, cached) : CF_NO_MEMORY);
    }
    *out = *cached;
    return CF_OK;
}

enum cf_status goc_interface_value(struct goc_runtime *rt, struct goc_value interface, struct goc_value *out)
{
    cf_addr word = 0;
    struct goc_dynamic dynamic;
    CF_TRY(goc_value_word(rt, interface, 0, &word));
    CF_TRY(goc_dynamic_type(rt, goc_type_parts(interface.type)->has_methods, word, &dynamic));
    if (dynamic.type == NULL) {
        *out = (struct goc_value){ 0 };
        return CF_OK;
    }
    CF_TRY(goc_value_word(rt, interface, 1, &word));
    *out =
        dynamic.direct ? goc_value_part(interface, dynamic.type, rt->mem->word_size) : goc_value_at(dynamic.type, word);
    return CF_OK;
}

enum cf_status goc_eface_value(struct goc_runtime *rt, cf_addr addr, struct goc_value *out)
{
    struct goc_type any = { .name = "interface {}",
                            .kind = GOC_KIND_INTERFACE,
                            .size = 2 * (size_t)rt->mem->word_size };
    return goc_interface_value(rt, goc_value_at(&any, addr), out);
}

enum cf_status goc_value_elements(struct goc_runtime *rt, struct goc_value value, struct goc_elements *out)
{
    const struct goc_type_parts *parts = goc_type_parts(value.type);
    const struct goc_type *elem = value.type->kind == GOC_KIND_STRING ? &byte_type : parts->elem;
    if (elem == NULL)
        return CF_INVALID;
    if (value.type->kind == GOC_KIND_ARRAY) {
        if (elem->size != 0 && parts->length > value.type->size / elem->size)
            return CF_INVALID;
        *out = (struct goc_elements){ goc_value_part(value, elem, 0), parts->length, false };
        return CF_OK;
    }
    cf_addr data = 0;
    uint64_t count = 0;
    CF_TRY(goc_value_word(rt, value, 1, &count));
    enum cf_status status = goc_value_word(rt, value, 0, &data);
    if (status != CF_OK && count != 0)
        return status;
    if (cf_sign_extend(count, rt->mem->word_size) < 0)
        return CF_INVALID;
    *out = (struct goc_elements){ goc_value_at(elem, data), count, status == CF_OK && data == 0 && count == 0 };
    return CF_OK;
}

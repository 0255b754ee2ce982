#include "analyzer/runtime/access/value.h"

#include "analyzer/runtime/access/alternatives.h"
#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/locate.h"
#include "analyzer/types/descriptor.h"
#include "analyzer/types/source.h"
#include "corefile/base/limits.h"
#include "corefile/base/text.h"

static struct goc_value failed(struct goc_value value, enum cf_status status)
{
    value.type = NULL;
    value.status = value.status != CF_OK ? value.status : status;
    return value;
}

struct goc_value goc_global(struct goc_runtime *rt, const char *names)
{
    for (struct goc_alternatives each = { names }; goc_next_alternative(&each);) {
        struct goc_global global;
        if (goc_global_named(rt->types, each.name, &global) != CF_OK || global.type == NULL)
            continue;
        if (global.addr != 0 || goc_locate_global(rt, &global, &global.addr) == CF_OK)
            return goc_value_at(rt, global.type, global.addr);
    }
    return goc_value_at(rt, NULL, 0);
}

struct goc_value goc_struct_at(struct goc_runtime *rt, const char *type_names, cf_addr addr)
{
    const struct goc_type *type = NULL;
    for (struct goc_alternatives each = { type_names }; type == NULL && goc_next_alternative(&each);)
        type = goc_type_named(rt->types, each.name);
    return goc_value_at(rt, type, addr);
}

struct goc_value goc_field(struct goc_value value, const char *paths)
{
    struct goc_field field;
    if (value.status != CF_OK || goc_find_field(value.type, paths, &field) != CF_OK)
        return failed(value, CF_NOT_FOUND);
    return goc_value_part(value, field.type, field.offset);
}

/* Where the elements of an array or a slice are. */
static enum cf_status read_elements(struct goc_value value, struct goc_slice *out)
{
    CF_TRY(value.status);
    if (value.type->kind == GOC_KIND_SLICE)
        return goc_read_slice_at(value.rt, value.addr, out);
    if (value.type->kind != GOC_KIND_ARRAY)
        return CF_INVALID;
    uint64_t length = goc_type_parts(value.type)->length;
    *out = (struct goc_slice){ value.addr, length, length };
    return CF_OK;
}

struct goc_value goc_index(struct goc_value value, uint64_t index)
{
    struct goc_slice elements;
    enum cf_status status = read_elements(value, &elements);
    if (status != CF_OK)
        return failed(value, status);
    const struct goc_type *elem = goc_type_parts(value.type)->elem;
    if (elem == NULL || index >= elements.len)
        return failed(value, CF_INVALID);
    return goc_value_at(value.rt, elem, elements.data + index * elem->size);
}

static struct goc_value unwrapped(struct goc_value value)
{
    if (value.status != CF_OK)
        return value;
    struct goc_field inner = goc_unwrap_field((struct goc_field){ .type = value.type });
    return goc_value_part(value, inner.type, inner.offset);
}

struct goc_value goc_deref(struct goc_value value)
{
    value = unwrapped(value);
    cf_addr target;
    enum cf_status status = goc_read_uint(value, &target);
    if (status != CF_OK || target == 0)
        return failed(value, status != CF_OK ? status : CF_UNMAPPED);
    return goc_value_at(value.rt, value.type->kind == GOC_KIND_POINTER ? goc_type_parts(value.type)->elem : NULL,
                        target);
}

enum cf_status goc_read_uint(struct goc_value value, uint64_t *out)
{
    value = unwrapped(value);
    CF_TRY(value.status);
    size_t width = goc_scalar_width(value.type);
    return width != 0 ? goc_value_uint(value, 0, width, out) : CF_INVALID;
}

enum cf_status goc_read_int(struct goc_value value, int64_t *out)
{
    value = unwrapped(value);
    uint64_t bits;
    CF_TRY(goc_read_uint(value, &bits));
    *out = cf_sign_extend(bits, value.type->size);
    return CF_OK;
}

uint64_t goc_uint_or_zero(struct goc_value value)
{
    uint64_t bits;
    return goc_read_uint(value, &bits) == CF_OK ? bits : 0;
}

enum cf_status goc_read_optional(struct goc_value record, const char *paths, uint64_t *out)
{
    CF_TRY(record.status);
    struct goc_value field = goc_field(record, paths);
    if (field.status == CF_OK)
        return goc_read_uint(field, out);
    *out = 0;
    return CF_OK;
}

enum cf_status goc_read_length(struct goc_value value, uint64_t *out)
{
    struct goc_slice elements;
    CF_TRY(read_elements(value, &elements));
    *out = elements.len;
    return CF_OK;
}

enum cf_status goc_read_slice_at(const struct goc_runtime *rt, cf_addr header, struct goc_slice *out)
{
    struct goc_slice slice;
    CF_TRY(cf_mem_word(rt->mem, header, &slice.data));
    CF_TRY(cf_mem_word(rt->mem, header + rt->arch->word_size, &slice.len));
    CF_TRY(cf_mem_word(rt->mem, header + 2 * rt->arch->word_size, &slice.cap));
    if (slice.len > slice.cap)
        return CF_INVALID;
    *out = slice;
    return CF_OK;
}

enum cf_status goc_read_text(struct goc_runtime *rt, cf_addr data, uint64_t length, const char **out)
{
    size_t kept = CF_MIN(length, (uint64_t)CF_MAX_MESSAGE);
    const uint8_t *bytes = NULL;
    if (kept > 0)
        CF_TRY(cf_mem_view(rt->mem, data, kept, &bytes));
    struct cf_text text = cf_text_begin(rt->query->arena);
    for (size_t at = 0; at < kept; at++) {
        size_t run = strnlen((const char *)bytes + at, kept - at);
        cf_text_append(&text, bytes + at, run);
        at += run;
        if (at < kept)
            cf_text_printf(&text, "\\x00");
    }
    if (kept < length)
        cf_text_printf(&text, "…");
    if (text.failed)
        return CF_NO_MEMORY;
    *out = cf_text_finish(&text);
    return CF_OK;
}

enum cf_status goc_read_string_at(struct goc_runtime *rt, cf_addr header, const char **out)
{
    cf_addr data;
    uint64_t length;
    CF_TRY(cf_mem_word(rt->mem, header, &data));
    CF_TRY(cf_mem_word(rt->mem, header + rt->arch->word_size, &length));
    return goc_read_text(rt, data, length, out);
}

enum cf_status goc_read_string(struct goc_value value, const char **out)
{
    CF_TRY(value.status);
    return value.type->kind == GOC_KIND_STRING ? goc_read_string_at(value.rt, value.addr, out) : CF_INVALID;
}

static const struct goc_type byte_type = { .name = "uint8", .kind = GOC_KIND_UINT8, .size = 1 };

struct goc_value goc_value_part(struct goc_value value, const struct goc_type *type, uint64_t offset)
{
    if (value.bytes == NULL)
        return goc_value_at(value.rt, type, value.addr + offset);
    return (struct goc_value){
        .rt = value.rt,
        .type = type,
        .bytes = value.bytes + offset,
        .known = value.known != NULL ? value.known + offset : NULL,
    };
}

enum cf_status goc_value_bytes(struct goc_value value, uint64_t size, struct cf_bytes *out)
{
    CF_TRY(value.status);
    const uint8_t *data = size == 0 ? (const uint8_t *)"" : value.bytes;
    if (data == NULL)
        CF_TRY(cf_mem_view(value.rt->mem, value.addr, size, &data));
    else if (value.known != NULL && memchr(value.known, 0, size) != NULL)
        return CF_NOT_FOUND;
    *out = (struct cf_bytes){ data, size };
    return CF_OK;
}

enum cf_status goc_value_uint(struct goc_value value, uint64_t offset, size_t width, uint64_t *out)
{
    CF_TRY(value.status);
    if (width > sizeof *out || !cf_fits(offset, width, value.type->size))
        return CF_INVALID;
    struct cf_bytes raw;
    CF_TRY(goc_value_bytes(goc_value_part(value, value.type, offset), width, &raw));
    *out = cf_decode_uint(raw.data, width, value.rt->mem->big_endian);
    return CF_OK;
}

enum cf_status goc_value_word(struct goc_value value, size_t index, uint64_t *out)
{
    CF_TRY(value.status);
    return goc_value_uint(value, index * value.rt->mem->word_size, value.rt->mem->word_size, out);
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
    return field != NULL ? goc_value_part(value, field->type, field->offset)
                         : goc_value_at(value.rt, &goc_unknown_type, 0);
}

enum cf_status goc_value_deref(struct goc_value pointer, struct goc_value *out)
{
    CF_TRY(pointer.status);
    cf_addr addr = 0;
    if (pointer.type->kind != GOC_KIND_POINTER)
        return CF_INVALID;
    CF_TRY(goc_value_word(pointer, 0, &addr));
    if (addr == 0)
        return CF_UNMAPPED;
    *out = goc_value_at(pointer.rt, goc_type_parts(pointer.type)->elem, addr);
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

enum cf_status goc_interface_value(struct goc_value interface, struct goc_value *out)
{
    CF_TRY(interface.status);
    cf_addr word = 0;
    struct goc_dynamic dynamic;
    CF_TRY(goc_value_word(interface, 0, &word));
    CF_TRY(goc_dynamic_type(interface.rt, goc_type_parts(interface.type)->has_methods, word, &dynamic));
    if (dynamic.type == NULL) {
        *out = (struct goc_value){ 0 };
        return CF_OK;
    }
    CF_TRY(goc_value_word(interface, 1, &word));
    *out = dynamic.direct ? goc_value_part(interface, dynamic.type, interface.rt->mem->word_size)
                          : goc_value_at(interface.rt, dynamic.type, word);
    return CF_OK;
}

enum cf_status goc_eface_value(struct goc_runtime *rt, cf_addr addr, struct goc_value *out)
{
    struct goc_type any = { .name = "interface {}",
                            .kind = GOC_KIND_INTERFACE,
                            .size = 2 * (size_t)rt->mem->word_size };
    return goc_interface_value(goc_value_at(rt, &any, addr), out);
}

enum cf_status goc_value_elements(struct goc_value value, struct goc_elements *out)
{
    CF_TRY(value.status);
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
    CF_TRY(goc_value_word(value, 1, &count));
    enum cf_status status = goc_value_word(value, 0, &data);
    if (status != CF_OK && count != 0)
        return status;
    if (cf_sign_extend(count, value.rt->mem->word_size) < 0)
        return CF_INVALID;
    *out =
        (struct goc_elements){ goc_value_at(value.rt, elem, data), count, status == CF_OK && data == 0 && count == 0 };
    return CF_OK;
}

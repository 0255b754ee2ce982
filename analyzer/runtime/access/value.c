#include "analyzer/runtime/access/value.h"

#include "analyzer/runtime/access/alternatives.h"

const struct goc_type goc_byte_type = { .name = "uint8", .kind = GOC_KIND_UINT8, .size = 1 };

struct goc_value goc_struct_at(struct goc_runtime *rt, const char *type_names, cf_addr addr)
{
    return goc_value_at(rt, goc_runtime_type(rt, type_names), addr);
}

struct goc_value goc_value_of(struct goc_runtime *rt, const struct goc_type *type, struct cf_bytes bytes,
                              const uint8_t *known)
{
    struct goc_value value = goc_value_at(rt, type, 0);
    value.held = bytes.data != NULL ? (uint32_t)CF_MIN(bytes.size, (size_t)UINT32_MAX) : 0;
    value.bytes = bytes.data != NULL ? bytes.data : (const uint8_t *)"";
    value.known = known;
    return value;
}

/* An earlier failure wins. The address stays, so that a warning can say where the chain broke. */
static struct goc_value fail(struct goc_value value, const struct goc_type *type, enum cf_status status)
{
    return (struct goc_value){ value.rt, type != NULL ? type : &goc_unknown_type, value.addr,
                               value.status != CF_OK ? value.status : status };
}

struct goc_value goc_value_part(struct goc_value value, const struct goc_type *type, uint64_t offset)
{
    if (value.status != CF_OK || type == NULL)
        return fail(value, type, CF_NOT_FOUND);
    value.type = type;
    if (value.bytes == NULL) {
        value.addr += offset;
        return value;
    }
    uint32_t skipped = (uint32_t)CF_MIN(offset, (uint64_t)value.held);
    value.held -= skipped;
    value.bytes += skipped;
    value.known = value.known != NULL ? value.known + skipped : NULL;
    return value;
}

struct goc_value goc_unwrap(struct goc_value value)
{
    struct goc_field inner = goc_unwrap_field((struct goc_field){ .type = value.type });
    return goc_value_part(value, inner.type, inner.offset);
}

struct goc_value goc_deref(struct goc_value value)
{
    if (value.type->kind == GOC_KIND_STRUCT)
        value = goc_unwrap(value);
    if (value.type->kind != GOC_KIND_POINTER)
        return fail(value, NULL, CF_INVALID);
    const struct goc_type *elem = goc_type_parts(value.type)->elem;
    cf_addr target = 0;
    enum cf_status status = goc_read_word(value, 0, &target);
    if (status != CF_OK || target == 0)
        return fail(value, elem, status != CF_OK ? status : CF_NIL);
    return goc_value_at(value.rt, elem, target);
}

/* False only if the type has no such field: a value that has failed keeps its type, so the path can still be checked.
 */
static bool select_field(struct goc_value *value, const char *name)
{
    struct goc_selector selector;
    if (!goc_find_selector(value->type, name, &selector))
        return false;
    for (size_t i = 0; i < selector.count; i++) {
        struct goc_value record = value->type->kind == GOC_KIND_POINTER ? goc_deref(*value) : *value;
        *value = goc_value_part(record, selector.steps[i]->type, selector.steps[i]->offset);
    }
    return true;
}

struct goc_value goc_field(struct goc_value value, const char *paths)
{
    for (struct goc_alternatives path = { paths }; goc_next_alternative(&path);) {
        struct goc_value field = value;
        bool found = true;
        for (char *rest = path.name; found && rest != NULL;)
            found = select_field(&field, strsep(&rest, "."));
        if (found)
            return field;
    }
    return fail(value, NULL, CF_NOT_FOUND);
}

/* NULL unless it is an array, slice or string. */
static const struct goc_type *element_type(const struct goc_type *type)
{
    if (type->kind == GOC_KIND_STRING)
        return &goc_byte_type;
    return type->kind == GOC_KIND_ARRAY || type->kind == GOC_KIND_SLICE ? goc_type_parts(type)->elem : NULL;
}

struct goc_value goc_index(struct goc_value value, uint64_t index)
{
    uint64_t length = 0;
    struct goc_elements elements;
    enum cf_status status = goc_read_length(value, &length);
    if (status == CF_OK)
        status = index < length ? goc_read_elements(value, &elements) : CF_INVALID;
    return status == CF_OK ? goc_element(&elements, index) : fail(value, element_type(value.type), status);
}

bool goc_is_available(struct goc_value value)
{
    if (value.status != CF_OK || value.bytes == NULL || value.type->size == 0)
        return value.status == CF_OK;
    size_t size = CF_MIN(value.type->size, (uint64_t)value.held);
    return size > 0 && (value.known == NULL || memchr(value.known, 1, size) != NULL);
}

enum cf_status goc_read_bytes(struct goc_value value, uint64_t size, struct cf_bytes *out)
{
    CF_TRY(value.status);
    const uint8_t *data = size == 0 ? (const uint8_t *)"" : value.bytes;
    if (data == NULL)
        CF_TRY(cf_mem_view(value.rt->mem, value.addr, size, &data));
    else if (size > value.held || (value.known != NULL && memchr(value.known, 0, size) != NULL))
        return CF_UNAVAILABLE;
    *out = (struct cf_bytes){ data, size };
    return CF_OK;
}

enum cf_status goc_read_bits(struct goc_value value, uint64_t offset, size_t width, uint64_t *out)
{
    CF_TRY(value.status);
    if (width > sizeof *out || !cf_fits(offset, width, value.type->size))
        return CF_INVALID;
    if (value.bytes == NULL && width > 0)
        return cf_mem_uint(value.rt->mem, value.addr + offset, width, out);
    struct cf_bytes raw;
    CF_TRY(goc_read_bytes(goc_value_part(value, value.type, offset), width, &raw));
    *out = cf_decode_uint(raw.data, width, value.rt->mem->big_endian);
    return CF_OK;
}

static inline enum cf_status read_scalar(const struct goc_value *value, uint64_t *out)
{
    CF_TRY(value->status);
    size_t width = goc_scalar_width(value->type);
    if (width == 0)
        return CF_INVALID;
    if (width == value->rt->mem->word_size)
        return goc_read_word(*value, 0, out);
    return goc_read_bits(*value, 0, width, out);
}

enum cf_status goc_read_uint(struct goc_value value, uint64_t *out)
{
    if (value.type->kind == GOC_KIND_STRUCT)
        value = goc_unwrap(value);
    return read_scalar(&value, out);
}

enum cf_status goc_read_int(struct goc_value value, int64_t *out)
{
    uint64_t bits;
    if (value.type->kind == GOC_KIND_STRUCT)
        value = goc_unwrap(value);
    CF_TRY(read_scalar(&value, &bits));
    *out = goc_is_signed(value.type->kind) ? cf_sign_extend(bits, value.type->size) : (int64_t)bits;
    return CF_OK;
}

enum cf_status goc_read_optional(struct goc_value record, const char *paths, uint64_t *out)
{
    CF_TRY(record.status);
    struct goc_value field = goc_field(record, paths);
    if (field.status != CF_NOT_FOUND)
        return goc_read_uint(field, out);
    *out = 0;
    return CF_OK;
}

/* Of a slice or string. */
static enum cf_status read_count(struct goc_value value, uint64_t *out)
{
    uint64_t count = 0;
    CF_TRY(goc_read_word(value, 1, &count));
    if (cf_sign_extend(count, value.rt->mem->word_size) < 0)
        return CF_INVALID;
    *out = count;
    return CF_OK;
}

enum cf_status goc_read_length(struct goc_value value, uint64_t *out)
{
    CF_TRY(value.status);
    if (value.type->kind == GOC_KIND_ARRAY) {
        *out = goc_type_parts(value.type)->length;
        return CF_OK;
    }
    if (value.type->kind != GOC_KIND_SLICE)
        return value.type->kind == GOC_KIND_STRING ? read_count(value, out) : CF_INVALID;
    uint64_t count = 0;
    uint64_t capacity = 0;
    CF_TRY(read_count(value, &count));
    /* The compiler often drops a capacity that the function does not use. */
    enum cf_status status = goc_read_word(value, 2, &capacity);
    if (status != CF_UNAVAILABLE)
        CF_TRY(status == CF_OK && count > capacity ? CF_INVALID : status);
    *out = count;
    return CF_OK;
}

enum cf_status goc_read_elements(struct goc_value value, struct goc_elements *out)
{
    CF_TRY(value.status);
    const struct goc_type *elem = element_type(value.type);
    if (elem == NULL)
        return CF_INVALID;
    if (value.type->kind == GOC_KIND_ARRAY) {
        uint64_t length = goc_type_parts(value.type)->length;
        if (elem->size != 0 && length > value.type->size / elem->size)
            return CF_INVALID;
        *out = (struct goc_elements){ goc_value_part(value, elem, 0), length, false };
        return CF_OK;
    }
    cf_addr data = 0;
    uint64_t count = 0;
    CF_TRY(read_count(value, &count));
    enum cf_status status = goc_read_word(value, 0, &data);
    if (status != CF_OK && count != 0)
        return status;
    bool nil = status == CF_OK && data == 0 && count == 0;
    *out = (struct goc_elements){ goc_value_at(value.rt, elem, data), count, nil };
    return CF_OK;
}

enum cf_status goc_read_slice(struct goc_value value, struct goc_slice *out)
{
    struct goc_slice slice;
    CF_TRY(goc_read_length(value, &slice.len));
    CF_TRY(value.type->kind == GOC_KIND_SLICE ? goc_read_word(value, 0, &slice.data) : CF_INVALID);
    *out = slice;
    return CF_OK;
}

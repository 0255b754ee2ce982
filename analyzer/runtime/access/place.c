#include "analyzer/runtime/access/place.h"

#include "analyzer/runtime/access/alternatives.h"
#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/locate.h"
#include "corefile/base/limits.h"
#include "corefile/base/text.h"

static struct goc_place failed(struct goc_place place, enum cf_status status)
{
    place.type = NULL;
    place.status = place.status != CF_OK ? place.status : status;
    return place;
}

struct goc_place goc_global(struct goc_runtime *rt, const char *names)
{
    for (struct goc_alternatives each = { names }; goc_next_alternative(&each);) {
        struct goc_global global;
        if (goc_global_named(rt->types, each.name, &global) != CF_OK || global.type == NULL)
            continue;
        if (global.addr != 0 || goc_locate_global(rt, &global, &global.addr) == CF_OK)
            return goc_place_of(rt, global.type, global.addr);
    }
    return goc_place_of(rt, NULL, 0);
}

struct goc_place goc_place_at(struct goc_runtime *rt, const char *type_names, cf_addr addr)
{
    const struct goc_type *type = NULL;
    for (struct goc_alternatives each = { type_names }; type == NULL && goc_next_alternative(&each);)
        type = goc_type_named(rt->types, each.name);
    return goc_place_of(rt, type, addr);
}

struct goc_place goc_field(struct goc_place place, const char *paths)
{
    struct goc_field field;
    if (place.status != CF_OK || goc_find_field(place.type, paths, &field) != CF_OK)
        return failed(place, CF_NOT_FOUND);
    return goc_place_of(place.rt, field.type, place.addr + field.offset);
}

/* Where the elements of an array or a slice are. */
static enum cf_status read_elements(struct goc_place place, struct goc_slice *out)
{
    CF_TRY(place.status);
    if (place.type->kind == GOC_KIND_SLICE)
        return goc_read_slice_at(place.rt, place.addr, out);
    if (place.type->kind != GOC_KIND_ARRAY)
        return CF_INVALID;
    uint64_t length = goc_type_parts(place.type)->length;
    *out = (struct goc_slice){ place.addr, length, length };
    return CF_OK;
}

struct goc_place goc_index(struct goc_place place, uint64_t index)
{
    struct goc_slice elements;
    enum cf_status status = read_elements(place, &elements);
    if (status != CF_OK)
        return failed(place, status);
    const struct goc_type *elem = goc_type_parts(place.type)->elem;
    if (elem == NULL || index >= elements.len)
        return failed(place, CF_INVALID);
    return goc_place_of(place.rt, elem, elements.data + index * elem->size);
}

static struct goc_place unwrapped(struct goc_place place)
{
    if (place.status != CF_OK)
        return place;
    struct goc_field inner = goc_unwrap_field((struct goc_field){ .type = place.type });
    return goc_place_of(place.rt, inner.type, place.addr + inner.offset);
}

struct goc_place goc_deref(struct goc_place place)
{
    place = unwrapped(place);
    cf_addr target;
    enum cf_status status = goc_read_uint(place, &target);
    if (status != CF_OK || target == 0)
        return failed(place, status != CF_OK ? status : CF_UNMAPPED);
    return goc_place_of(place.rt, place.type->kind == GOC_KIND_POINTER ? goc_type_parts(place.type)->elem : NULL,
                        target);
}

enum cf_status goc_read_uint(struct goc_place place, uint64_t *out)
{
    place = unwrapped(place);
    CF_TRY(place.status);
    size_t width = goc_scalar_width(place.type);
    return width != 0 ? cf_mem_uint(place.rt->mem, place.addr, width, out) : CF_INVALID;
}

enum cf_status goc_read_int(struct goc_place place, int64_t *out)
{
    place = unwrapped(place);
    uint64_t value;
    CF_TRY(goc_read_uint(place, &value));
    *out = cf_sign_extend(value, place.type->size);
    return CF_OK;
}

uint64_t goc_uint_or_zero(struct goc_place place)
{
    uint64_t value;
    return goc_read_uint(place, &value) == CF_OK ? value : 0;
}

enum cf_status goc_read_length(struct goc_place place, uint64_t *out)
{
    struct goc_slice elements;
    CF_TRY(read_elements(place, &elements));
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

enum cf_status goc_read_string(struct goc_place place, const char **out)
{
    CF_TRY(place.status);
    return place.type->kind == GOC_KIND_STRING ? goc_read_string_at(place.rt, place.addr, out) : CF_INVALID;
}

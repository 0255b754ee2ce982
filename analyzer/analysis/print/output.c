#include "analyzer/analysis/print/output.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/values/expr/scalar.h"
#include "analyzer/values/expr/steps.h"

#include <inttypes.h>

enum {
    RAW_CHUNK = 1 << 16 /* a range that spans two regions is copied, so each is kept short */
};

enum cf_status goc_read_value_text(struct goc_value value, const struct goc_format_limits *limits,
                                   struct cf_error *error, struct goc_value_text *out)
{
    struct goc_query *query = value.rt->query;
    struct cf_bytes first;
    if (goc_has_address(value) && goc_read_bytes(value, CF_MIN(value.type->size, 1), &first) == CF_UNMAPPED)
        return cf_fail(error, CF_UNMAPPED, "cannot read the %s at 0x%" PRIx64 ": unmapped", value.type->name,
                       value.addr);
    enum cf_status loss = CF_OK;
    *out = (struct goc_value_text){
        .type = value.type->name,
        .text = goc_is_available(value) ? goc_format_result(query->arena, value, limits, &loss) : GOC_UNAVAILABLE,
        .available = goc_is_available(value),
        .has_address = goc_has_address(value),
        .address = value.addr,
    };
    out->has_length = goc_value_length(value, &out->length) == CF_OK;
    if (loss != CF_OK)
        cf_damage_missing(query->damage, "part of the value is not in the core: %s", cf_status_text(loss));
    return CF_OK;
}

static bool holds_bytes(const struct goc_type *type)
{
    if (type->kind != GOC_KIND_SLICE && type->kind != GOC_KIND_ARRAY)
        return type->kind == GOC_KIND_STRING;
    return goc_type_parts(type)->elem->kind == GOC_KIND_UINT8;
}

static enum cf_status borrow_chunks(struct goc_value value, uint64_t most, struct goc_raw_bytes *out)
{
    struct goc_query *query = value.rt->query;
    struct goc_elements elements;
    CF_TRY(goc_read_elements(value, &elements));
    uint64_t count = CF_MIN(elements.count, most);
    for (uint64_t at = 0; at < count; at += RAW_CHUNK) {
        struct cf_bytes chunk;
        CF_TRY(goc_spend(query, 1));
        CF_TRY(goc_read_bytes(goc_element(&elements, at), CF_MIN(count - at, (uint64_t)RAW_CHUNK), &chunk));
        CF_TRY(CF_PUSH(query->arena, &out->chunks, chunk));
    }
    return CF_OK;
}

enum cf_status goc_read_raw_bytes(struct goc_value value, uint64_t most, struct cf_error *error,
                                  struct goc_raw_bytes *out)
{
    if (goc_dynamic_value(value).status == CF_OK)
        value = goc_dynamic_value(value);
    if (value.type->kind == GOC_KIND_POINTER && goc_deref(value).status == CF_OK)
        value = goc_deref(value);
    if (!holds_bytes(value.type))
        return cf_fail(error, CF_INVALID, "--raw needs a string, or a slice or array of bytes, not a %s",
                       value.type->name);
    *out = (struct goc_raw_bytes){ 0 };
    enum cf_status status = borrow_chunks(value, most, out);
    if (status != CF_OK)
        return cf_fail(error, status, "cannot read the bytes: %s",
                       status == CF_UNAVAILABLE ? "unavailable here" : cf_status_text(status));
    return CF_OK;
}

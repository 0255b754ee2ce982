/* Binds field names to offsets once, for structures that are read by the thousand. */
#pragma once

#include "analyzer/runtime/access/fields.h"
#include "analyzer/runtime/access/runtime.h"

struct goc_field_spec {
    const char *paths; /* "c.maybeTraceablePtr.vu|c": the first that resolves wins */
    bool optional;
};

struct goc_layout_spec {
    const char *type_names;
    const struct goc_field_spec *fields;
    size_t field_count;
};

#define GOC_LAYOUT_SPEC(type_names, fields)                                                                            \
    {                                                                                                                  \
        (type_names), (fields), CF_COUNT(fields)                                                                       \
    }

struct goc_bound_field {
    const struct goc_type *type; /* with atomic wrappers taken off; NULL if absent */
    uint32_t offset;
    uint8_t width; /* of a number or pointer; 0 for anything else */
    bool is_le64;  /* eight bytes, little-endian, as most are */
};

struct goc_layout {
    const struct goc_type *type;
    uint32_t extent; /* up to the end of the last bound number */
    struct goc_bound_field fields[];
};

struct goc_record {
    const struct goc_layout *layout;
    const uint8_t *bytes;
    cf_addr addr;
    bool big_endian;
};

/* Binds on first use. If the type or a required field is missing, it warns once and gives NULL. */
const struct goc_layout *goc_layout(struct goc_runtime *rt, const struct goc_layout_spec *spec);

/* CF_NOT_FOUND if `layout` is NULL. */
CF_MUST static inline enum cf_status goc_record_load(const struct goc_runtime *rt, const struct goc_layout *layout,
                                                     cf_addr addr, struct goc_record *out)
{
    if (layout == NULL)
        return CF_NOT_FOUND;
    const uint8_t *bytes;
    CF_TRY(cf_mem_view(rt->mem, addr, layout->extent, &bytes));
    *out = (struct goc_record){ layout, bytes, addr, rt->arch->big_endian };
    return CF_OK;
}

static inline bool goc_record_has(const struct goc_record *record, int field)
{
    return record->layout->fields[field].type != NULL;
}

/* 0 for an absent field. */
static inline uint64_t goc_record_uint(const struct goc_record *record, int field)
{
    const struct goc_bound_field *bound = &record->layout->fields[field];
    if (__builtin_expect(bound->is_le64, true))
        return cf_decode_uint(record->bytes + bound->offset, sizeof(uint64_t), false);
    return bound->width == 0 ? 0 : cf_decode_uint(record->bytes + bound->offset, bound->width, record->big_endian);
}

static inline int64_t goc_record_int(const struct goc_record *record, int field)
{
    return cf_sign_extend(goc_record_uint(record, field), record->layout->fields[field].width);
}

static inline cf_addr goc_record_addr(const struct goc_record *record, int field)
{
    return record->addr + record->layout->fields[field].offset;
}

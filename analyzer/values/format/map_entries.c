#include "analyzer/values/format/map_entries.h"

#include "analyzer/runtime/data/maps.h"

enum {
    COMPARED_BYTES = 256
};

struct collector {
    struct goc_runtime *rt;
    const struct goc_type *key_type;
    struct goc_map_entries *entries;
};

static enum cf_status collect(void *context, cf_addr key, cf_addr elem)
{
    const struct collector *c = context;
    struct goc_value value = goc_value_at(c->rt, c->key_type, key);
    struct goc_map_entry entry = { key, elem };
    struct goc_elements text;
    if (c->entries->all.len >= c->entries->most)
        return CF_LIMIT;
    if (value.type->kind == GOC_KIND_STRING && goc_read_elements(value, &text) == CF_OK &&
        goc_read_bytes(text.first, CF_MIN(text.count, (uint64_t)COMPARED_BYTES), &entry.text) != CF_OK)
        entry.text.size = 0;
    if (goc_read_bits(value, 0, goc_scalar_width(value.type), &entry.rank) == CF_OK && goc_is_signed(value.type->kind))
        entry.rank = (uint64_t)cf_sign_extend(entry.rank, value.type->size) ^ (uint64_t)INT64_MIN;
    return CF_PUSH(&c->entries->arena, &c->entries->all, entry);
}

static int compare_entries(const void *left, const void *right)
{
    const struct goc_map_entry *a = left;
    const struct goc_map_entry *b = right;
    size_t common = CF_MIN(a->text.size, b->text.size);
    int order = common > 0 ? memcmp(a->text.data, b->text.data, common) : 0;
    if (order == 0)
        order = CF_ORDER(a->text.size, b->text.size);
    if (order == 0)
        order = CF_ORDER(a->rank, b->rank);
    return order != 0 ? order : CF_ORDER(a->key, b->key);
}

enum cf_status goc_sort_entries(struct goc_runtime *rt, const struct goc_type *type, cf_addr map,
                                struct goc_map_entries *out)
{
    struct collector collector = { rt, goc_type_parts(type)->key, out };
    enum cf_status status =
        goc_map_walk(rt, type, map, &(struct goc_map_visitor){ .entry = collect, .context = &collector });
    CF_SORT(&out->all, compare_entries);
    return out->all.len >= out->most ? CF_OK : status;
}

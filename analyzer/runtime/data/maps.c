#include "analyzer/runtime/data/maps.h"

#include "analyzer/runtime/access/layout.h"
#include "analyzer/types/descriptor.h"
#include "corefile/base/walk.h"

enum {
    CONTROL_SIZE = GOC_GROUP_SLOTS, /* both layouts start a group with a byte per slot */
    CONTROL_FREE = 0x80,
    MAX_TABLE_GROUPS = 1 << 16,
    MIN_TOP_HASH = 5, /* below it, a bucket's slot is empty or has moved */
    SAME_SIZE_GROW = 8,
    MAX_BUCKET_BITS = 40,
    SPARE_OVERFLOW = 1 << 16,
};

enum {
    MAP_COUNT,
    MAP_DATA,
    MAP_SIZE,
    MAP_OLD_BUCKETS,
    MAP_FLAGS,
    MAP_EXTRA
};
static const struct goc_field_spec swiss_fields[] = {
    [MAP_COUNT] = { "used" },
    [MAP_DATA] = { "dirPtr" },
    [MAP_SIZE] = { "dirLen" },
};
static const struct goc_field_spec hmap_fields[] = {
    [MAP_COUNT] = { "count" }, [MAP_DATA] = { "buckets" }, [MAP_SIZE] = { "B" }, [MAP_OLD_BUCKETS] = { "oldbuckets" },
    [MAP_FLAGS] = { "flags" }, [MAP_EXTRA] = { "extra" },
};
enum {
    TABLE_INDEX,
    TABLE_GROUPS,
    TABLE_MASK
};
static const struct goc_field_spec table_fields[] = {
    [TABLE_INDEX] = { "index" },
    [TABLE_GROUPS] = { "groups.data" },
    [TABLE_MASK] = { "groups.lengthMask" },
};
static const struct goc_layout_spec swiss_spec = GOC_LAYOUT_SPEC("internal/runtime/maps.Map", swiss_fields);
static const struct goc_layout_spec table_spec = GOC_LAYOUT_SPEC("internal/runtime/maps.table", table_fields);
static const struct goc_layout_spec hmap_spec = GOC_LAYOUT_SPEC("runtime.hmap", hmap_fields);

struct walk {
    struct goc_runtime *rt;
    const struct goc_map_shape *shape;
    const struct goc_map_visitor *visitor;
};

/* The column is an array of its own, or a field of the array of slots. */
static bool find_column(const struct goc_type *group, const char *array_names, const char *slot_field,
                        struct goc_map_column *column)
{
    struct goc_field array;
    bool interleaved = goc_find_field(group, "slots", &array) == CF_OK;
    if ((!interleaved && goc_find_field(group, array_names, &array) != CF_OK) || array.type->kind != GOC_KIND_ARRAY)
        return false;
    struct goc_field slot = { .type = goc_type_parts(array.type)->elem };
    column->stride = array.type->size / GOC_GROUP_SLOTS;
    if (column->type == NULL || (interleaved && goc_find_field(slot.type, slot_field, &slot) != CF_OK))
        return false;
    column->offset = array.offset + slot.offset;
    column->indirect = slot.type->size < column->type->size;
    return cf_fits(array.offset, array.type->size, group->size) &&
           cf_fits(slot.offset, slot.type->size, column->stride);
}

static bool find_shape(struct goc_runtime *rt, const struct goc_type *type, struct goc_map_shape *shape)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    *shape = (struct goc_map_shape){ .group = parts->group, .keys.type = parts->key, .elems.type = parts->elem };
    cf_addr descriptor = 0;
    if (shape->group == NULL &&
        goc_descriptor_word(rt->mem, type->descriptor, GOC_WORD_MAP_GROUP, &descriptor) == CF_OK)
        shape->group = goc_type_of_descriptor(rt->types, descriptor);
    if (shape->group == NULL || shape->group->size < CONTROL_SIZE || shape->group->size > UINT16_MAX)
        return false;
    struct goc_field overflow = { 0 };
    if (!rt->release.swiss_maps && goc_find_field(shape->group, "overflow", &overflow) != CF_OK)
        return false;
    shape->overflow = overflow.offset;
    return find_column(shape->group, "keys", "key", &shape->keys) &&
           find_column(shape->group, "elems|values", "elem", &shape->elems);
}

struct map_type {
    struct goc_runtime *rt;
    const struct goc_type *type;
};

static enum cf_status read_shape(void *input, void *result)
{
    const struct map_type *map = input;
    return find_shape(map->rt, map->type, result) ? CF_OK : CF_UNSUPPORTED;
}

/* Map types come only from the type engine, which outlives every question, so the pointer can be the key. */
const struct goc_map_shape *goc_map_shape(struct goc_runtime *rt, const struct goc_type *type)
{
    static const struct goc_memo memo = { sizeof(struct goc_map_shape), read_shape };
    if (type->kind != GOC_KIND_MAP)
        return NULL;
    return goc_memo_at(rt->query, &memo, (uintptr_t)type, &(struct map_type){ rt, type }, NULL);
}

static enum cf_status visit_storage(const struct walk *walk, enum goc_map_part part, cf_addr addr, uint64_t size)
{
    const struct goc_map_visitor *visitor = walk->visitor;
    return visitor->storage != NULL && addr != 0 ? visitor->storage(visitor->context, part, addr, size) : CF_OK;
}

static enum cf_status locate_slot(const struct walk *walk, const struct goc_map_column *column, cf_addr group,
                                  unsigned slot, cf_addr *out)
{
    *out = group + column->offset + slot * column->stride;
    return column->indirect ? cf_mem_word(walk->rt->mem, *out, out) : CF_OK;
}

static enum cf_status visit_group(const struct walk *walk, cf_addr group)
{
    if (walk->visitor->entry == NULL)
        return CF_OK;
    bool swiss = walk->rt->release.swiss_maps;
    uint8_t control[CONTROL_SIZE];
    CF_TRY(cf_mem_read(walk->rt->mem, group, control, sizeof control));
    uint64_t states = cf_decode_uint(control, sizeof control, swiss && walk->rt->mem->big_endian);
    for (unsigned slot = 0; slot < GOC_GROUP_SLOTS; slot++, states >>= 8) {
        if (swiss ? (states & CONTROL_FREE) != 0 : (uint8_t)states < MIN_TOP_HASH)
            continue;
        cf_addr key = 0;
        cf_addr elem = 0;
        CF_TRY(locate_slot(walk, &walk->shape->keys, group, slot, &key));
        CF_TRY(locate_slot(walk, &walk->shape->elems, group, slot, &elem));
        CF_TRY(walk->visitor->entry(walk->visitor->context, key, elem));
    }
    return CF_OK;
}

static enum cf_status visit_groups(const struct walk *walk, cf_addr first, uint64_t count)
{
    uint64_t size = walk->shape->group->size;
    CF_TRY(visit_storage(walk, GOC_MAP_GROUPS, first, count * size));
    for (uint64_t i = 0; first != 0 && i < count; i++) {
        CF_TRY(goc_spend(walk->rt->query, 1));
        CF_TRY(visit_group(walk, first + i * size));
    }
    return CF_OK;
}

static enum cf_status walk_swiss(const struct walk *walk, const struct goc_record *header)
{
    struct goc_runtime *rt = walk->rt;
    cf_addr directory = goc_record_uint(header, MAP_DATA);
    uint64_t length = goc_record_uint(header, MAP_SIZE);
    if (length == 0) /* a small map is one group */
        return visit_groups(walk, directory, 1);
    const struct goc_layout *layout = goc_layout(rt, &table_spec);
    CF_TRY(visit_storage(walk, GOC_MAP_INDEX, directory, length * rt->mem->word_size));
    for (uint64_t i = 0; i < length; i++) {
        cf_addr addr = 0;
        struct goc_record table;
        CF_TRY(cf_mem_word(rt->mem, directory + i * rt->mem->word_size, &addr));
        CF_TRY(goc_record_load(rt, layout, addr, &table));
        if (goc_record_uint(&table, TABLE_INDEX) != i) /* a table may fill several entries; visit it at its first */
            continue;
        if (goc_record_uint(&table, TABLE_MASK) >= MAX_TABLE_GROUPS)
            return CF_INVALID;
        CF_TRY(visit_storage(walk, GOC_MAP_INDEX, addr, layout->type->size));
        CF_TRY(visit_groups(walk, goc_record_uint(&table, TABLE_GROUPS), goc_record_uint(&table, TABLE_MASK) + 1));
    }
    return CF_OK;
}

static enum cf_status walk_bucket_array(const struct walk *walk, cf_addr first, uint64_t bits)
{
    if (first == 0)
        return CF_OK;
    if (bits > MAX_BUCKET_BITS)
        return CF_INVALID;
    uint64_t count = (uint64_t)1 << bits;
    CF_TRY(visit_groups(walk, first, count));
    /* A map grows before it has as many overflow buckets as plain ones, so one bound serves all chains. */
    struct cf_walk links = cf_walk_begin(2 * count + SPARE_OVERFLOW);
    for (uint64_t i = 0; i < count; i++) {
        cf_addr bucket = first + i * walk->shape->group->size;
        for (;;) {
            CF_TRY(cf_mem_word(walk->rt->mem, bucket + walk->shape->overflow, &bucket));
            if (bucket == 0)
                break;
            CF_TRY(cf_walk_step(&links, bucket));
            CF_TRY(visit_groups(walk, bucket, 1));
        }
    }
    return CF_OK;
}

static enum cf_status walk_buckets(const struct walk *walk, const struct goc_record *header)
{
    uint64_t bits = goc_record_uint(header, MAP_SIZE);
    bool doubling = (goc_record_uint(header, MAP_FLAGS) & SAME_SIZE_GROW) == 0;
    const struct goc_type *extra = goc_type_parts(header->layout->fields[MAP_EXTRA].type)->elem;
    CF_TRY(visit_storage(walk, GOC_MAP_INDEX, goc_record_uint(header, MAP_EXTRA), extra != NULL ? extra->size : 0));
    CF_TRY(walk_bucket_array(walk, goc_record_uint(header, MAP_DATA), bits));
    return walk_bucket_array(walk, goc_record_uint(header, MAP_OLD_BUCKETS), bits - doubling);
}

static enum cf_status load_header(struct goc_runtime *rt, cf_addr map, struct goc_record *out)
{
    return goc_record_load(rt, goc_layout(rt, rt->release.swiss_maps ? &swiss_spec : &hmap_spec), map, out);
}

enum cf_status goc_map_walk(struct goc_runtime *rt, const struct goc_type *type, cf_addr map,
                            const struct goc_map_visitor *visitor)
{
    if (map == 0)
        return CF_OK;
    struct walk walk = { rt, goc_map_shape(rt, type), visitor };
    if (walk.shape == NULL)
        return CF_UNSUPPORTED;
    struct goc_record header;
    CF_TRY(load_header(rt, map, &header));
    CF_TRY(visit_storage(&walk, GOC_MAP_HEADER, map, header.layout->type->size));
    return rt->release.swiss_maps ? walk_swiss(&walk, &header) : walk_buckets(&walk, &header);
}

enum cf_status goc_map_length(struct goc_runtime *rt, cf_addr map, uint64_t *out)
{
    struct goc_record header;
    if (map != 0)
        CF_TRY(load_header(rt, map, &header));
    *out = map != 0 ? goc_record_uint(&header, MAP_COUNT) : 0;
    return CF_OK;
}

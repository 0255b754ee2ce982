#include "analyzer/analysis/heap/shapes.h"

#include "analyzer/values/variables/closures.h"
#include "analyzer/values/variables/variables.h"
#include "corefile/base/limits.h"

#include <inttypes.h>

enum {
    MOST_INLINED_SLOTS = 32,
    MAX_WEIGHED_DEPTH = 31,
};

/* The standard library's unsafe pointers that can hold much, and what they really are. */
static const struct disguise {
    const char *type;
    const char *field;
    enum goc_slot_kind kind;
    const char *target;
} disguises[] = {
    { "sync.Pool", "local", GOC_SLOT_COUNTED, "sync.poolLocal" },
    { "sync.Pool", "victim", GOC_SLOT_COUNTED, "sync.poolLocal" },
    { "sync.eface", "val", GOC_SLOT_EFACE },
    { "sync.entry", "p", GOC_SLOT_POINTER, "interface {}" },
    { "runtime.eface", "data", GOC_SLOT_EFACE },
    { "runtime.maybeTraceableChan", "maybeTraceablePtr", GOC_SLOT_CHANNEL },
};

static const char *const trie_nodes[] = { "internal/sync.node[", "internal/concurrent.node[", "unique.node[" };

static void check(struct goc_shapes *shapes, enum cf_status status)
{
    shapes->out_of_memory |= status != CF_OK;
}

/* A struct outweighs its only field, a real type the stand-in of generic code, and an array its first element. */
static uint64_t weigh(enum goc_role role, const struct goc_type *type, uint64_t size)
{
    if (role != GOC_ONE_VALUE && role != GOC_ELEMENTS)
        return UINT64_MAX;
    bool real = type == NULL || strstr(type->name, "go.shape.") == NULL;
    unsigned depth = 0;
    for (; type != NULL && depth < MAX_WEIGHED_DEPTH; depth++) {
        const struct goc_type_parts *parts = goc_type_parts(type);
        type = type->kind == GOC_KIND_ARRAY ? parts->elem : NULL;
        for (size_t i = 0; i < parts->field_count && parts->fields[i].offset == 0; i++)
            type = parts->fields[i].type;
    }
    return size << 8 | (unsigned)real << 7 | depth << 1 | (role == GOC_ELEMENTS);
}

static struct goc_shape *new_shape(struct goc_shapes *shapes, enum goc_role role, const struct goc_type *type,
                                   uint64_t size, const char *name)
{
    struct cf_arena *arena = shapes->rt->query->arena;
    struct goc_shape *shape = CF_NEW(arena, struct goc_shape, 1);
    const struct cf_interned *kept = name != NULL ? cf_intern(arena, &shapes->names, name, strlen(name), NULL) : NULL;
    if (shape == NULL || kept == NULL || CF_PUSH(arena, &shapes->all, shape) != CF_OK) {
        shapes->out_of_memory = true;
        return NULL;
    }
    *shape =
        (struct goc_shape){ (uint32_t)shapes->all.len, kept, role, CF_MAX(size, 1), weigh(role, type, size), type };
    return shape;
}

static struct goc_shape *remember(struct goc_shapes *shapes, struct cf_map *map, uint64_t key, struct goc_shape *shape)
{
    if (shape != NULL)
        check(shapes, cf_map_put(shapes->rt->query->arena, map, key, shape));
    return shape;
}

static const char *join(struct goc_shapes *shapes, const char *first, const char *second, const char *third)
{
    return cf_arena_printf(shapes->rt->query->arena, "%s%s%s", first, second, third);
}

/* Whatever the type claims, every word that a slot reads lies within the shape. */
static void add_slot(struct goc_shapes *shapes, struct goc_shape *shape, struct goc_slot slot)
{
    uint64_t word = shapes->rt->mem->word_size;
    uint64_t size = word * (slot.kind == GOC_SLOT_SLICE ? 3 : slot.kind == GOC_SLOT_COUNTED ? 2 : 1);
    bool after_type_word = slot.kind == GOC_SLOT_EFACE || slot.kind == GOC_SLOT_IFACE;
    if (slot.kind == GOC_SLOT_NESTED && __builtin_mul_overflow(slot.count, slot.target->size, &size))
        return;
    if (cf_fits(slot.offset, size, shape->size) && slot.offset % word == 0 && (!after_type_word || slot.offset > 0))
        check(shapes, CF_PUSH(shapes->rt->query->arena, &shape->slots, slot));
}

static void add_pointer(struct goc_shapes *shapes, struct goc_shape *shape, uint64_t offset, const struct goc_type *to)
{
    if (to == NULL)
        return;
    enum goc_slot_kind kind = strcmp(to->name, "runtime.hchan") == 0 ? GOC_SLOT_CHANNEL : GOC_SLOT_POINTER;
    for (size_t i = 0; i < CF_COUNT(trie_nodes); i++)
        kind = cf_has_prefix(to->name, trie_nodes[i]) ? GOC_SLOT_TRIE_NODE : kind;
    add_slot(shapes, shape, (struct goc_slot){ .offset = offset, .type = to, .kind = kind });
}

static void add_values(struct goc_shapes *shapes, struct goc_shape *shape, uint64_t offset, const struct goc_type *type,
                       uint64_t count)
{
    struct goc_shape *inner = count > 0 ? goc_value_shape(shapes, type) : NULL;
    if (inner == NULL || inner->slots.len == 0)
        return;
    if (count > MOST_INLINED_SLOTS / inner->slots.len) {
        add_slot(shapes, shape, (struct goc_slot){ offset, count, type, inner, GOC_SLOT_NESTED });
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        CF_EACH (slot, &inner->slots) {
            struct goc_slot moved = *slot;
            moved.offset += offset + i * inner->size;
            add_slot(shapes, shape, moved);
        }
    }
}

static bool is_map_group(const struct goc_type *type)
{
    const char *name = type->name + (cf_has_prefix(type->name, "noalg.") ? strlen("noalg.") : 0);
    return cf_has_prefix(name, "map.group[") || cf_has_prefix(name, "map.bucket[");
}

/* Groups that only their header gives a type are named as if their map had been found. */
static const char *name_of(struct goc_shapes *shapes, const char *prefix, const struct goc_type *type)
{
    return is_map_group(type) ? join(shapes, "map", strchr(type->name, '['), " storage")
                              : join(shapes, prefix, type->name, "");
}

static bool add_disguised(struct goc_shapes *shapes, struct goc_shape *shape, const struct goc_field *field)
{
    const struct goc_type *type = shape->type;
    if (field->type->kind == GOC_KIND_UNSAFE_POINTER && cf_has_prefix(type->name, "sync/atomic.Pointer[")) {
        /* Its first field is an empty array of the real pointer type. */
        const struct goc_type *pointer = goc_type_parts(goc_type_parts(type)->fields[0].type)->elem;
        add_pointer(shapes, shape, field->offset, pointer != NULL ? goc_type_parts(pointer)->elem : NULL);
        return true;
    }
    if (is_map_group(type) && strcmp(field->name, "overflow") == 0) {
        add_pointer(shapes, shape, field->offset, type);
        return true;
    }
    for (const struct disguise *d = disguises; d < disguises + CF_COUNT(disguises); d++) {
        if (strcmp(type->name, d->type) != 0 || strcmp(field->name, d->field) != 0)
            continue;
        const struct goc_type *to = d->target != NULL ? goc_type_named(shapes->rt->types, d->target) : NULL;
        if (to == NULL && d->target != NULL)
            return false;
        add_slot(shapes, shape, (struct goc_slot){ .offset = field->offset, .type = to, .kind = d->kind });
        return true;
    }
    return false;
}

static void add_fields(struct goc_shapes *shapes, struct goc_shape *shape, const struct goc_type_parts *parts)
{
    uint64_t end = 0;
    for (size_t i = 0; i < parts->field_count; i++) {
        const struct goc_field *field = &parts->fields[i];
        if (field->offset < end || field->type->size == 0 || !cf_fits(field->offset, field->type->size, shape->size))
            continue;
        end = field->offset + field->type->size;
        if (!add_disguised(shapes, shape, field))
            add_values(shapes, shape, field->offset, field->type, 1);
    }
}

static void compile(struct goc_shapes *shapes, struct goc_shape *shape)
{
    const struct goc_type *type = shape->type;
    const struct goc_type_parts *parts = goc_type_parts(type);
    switch (type->kind) {
    case GOC_KIND_STRUCT:
        add_fields(shapes, shape, parts);
        break;
    case GOC_KIND_ARRAY:
        add_values(shapes, shape, 0, parts->elem, parts->length);
        break;
    case GOC_KIND_POINTER:
        add_pointer(shapes, shape, 0, parts->elem);
        break;
    case GOC_KIND_SLICE:
        if (parts->elem != NULL)
            add_slot(shapes, shape, (struct goc_slot){ .type = parts->elem, .kind = GOC_SLOT_SLICE });
        break;
    case GOC_KIND_STRING:
        add_slot(shapes, shape, (struct goc_slot){ .kind = GOC_SLOT_COUNTED });
        break;
    case GOC_KIND_MAP:
        add_slot(shapes, shape, (struct goc_slot){ .type = type, .kind = GOC_SLOT_MAP });
        break;
    case GOC_KIND_CHAN:
        add_slot(shapes, shape, (struct goc_slot){ .kind = GOC_SLOT_CHANNEL });
        break;
    case GOC_KIND_FUNC:
        add_slot(shapes, shape, (struct goc_slot){ .kind = GOC_SLOT_FUNC });
        break;
    case GOC_KIND_INTERFACE:
        add_slot(shapes, shape,
                 (struct goc_slot){ .offset = shapes->rt->mem->word_size,
                                    .kind = parts->has_methods ? GOC_SLOT_IFACE : GOC_SLOT_EFACE });
        break;
    default:
        break;
    }
}

struct goc_shape *goc_value_shape(struct goc_shapes *shapes, const struct goc_type *type)
{
    struct goc_shape *shape = cf_map_get(&shapes->by_type, (uintptr_t)type);
    if (shape != NULL || type == NULL || type->kind == GOC_KIND_INVALID || type->size == 0 ||
        shapes->depth >= CF_MAX_NESTING)
        return shape;
    shape = new_shape(shapes, GOC_ONE_VALUE, type, type->size, name_of(shapes, "", type));
    if (shape == NULL)
        return NULL;
    /* Compiled aside, so that a damaged type which contains itself finds nothing there. */
    struct goc_shape compiled = *remember(shapes, &shapes->by_type, (uintptr_t)type, shape);
    shapes->depth++;
    compile(shapes, &compiled);
    shapes->depth--;
    shape->slots = compiled.slots;
    return shape;
}

/* The same pointers under another name. */
static struct goc_shape *recast(struct goc_shapes *shapes, const struct goc_shape *like, enum goc_role role,
                                const char *name)
{
    struct goc_shape *shape =
        new_shape(shapes, role, like != NULL ? like->type : NULL, like != NULL ? like->size : 1, name);
    if (shape != NULL && like != NULL)
        shape->slots = like->slots;
    return shape;
}

struct goc_shape *goc_array_shape(struct goc_shapes *shapes, struct goc_shape *element)
{
    if (element != NULL && element->derived[0] == NULL)
        element->derived[0] = recast(shapes, element, GOC_ELEMENTS, name_of(shapes, "[]", element->type));
    return element != NULL ? element->derived[0] : NULL;
}

struct goc_shape *goc_box_shape(struct goc_shapes *shapes, const struct goc_type *type)
{
    static const struct goc_type pointer = { .name = "pointer", .kind = GOC_KIND_UNSAFE_POINTER };
    struct goc_shape *shape = new_shape(shapes, GOC_ONE_VALUE, &pointer, shapes->rt->mem->word_size, pointer.name);
    if (shape != NULL)
        add_pointer(shapes, shape, 0, type);
    return shape;
}

/* Nothing describes a method value, but it holds only the receiver, which "main.(*T).M-fm" or "main.T.M-fm" names. */
static const struct goc_shape *method_value_shape(struct goc_shapes *shapes, const char *function)
{
    const char *method = strrchr(function, '.');
    const char *star = strstr(function, "(*");
    if (method == NULL || (star != NULL && method < star + strlen("(*)")))
        return NULL;
    struct cf_arena *arena = shapes->rt->query->arena;
    const char *name = star == NULL ? cf_arena_copy(arena, function, (size_t)(method - function))
                                    : cf_arena_printf(arena, "%.*s%.*s", (int)(star - function), function,
                                                      (int)(method - star) - 3, star + 2);
    const struct goc_type *receiver = name != NULL ? goc_type_named(shapes->rt->types, name) : NULL;
    if (receiver == NULL)
        return NULL;
    uint64_t word = shapes->rt->mem->word_size;
    struct goc_shape *shape = new_shape(shapes, GOC_CLOSURE, NULL, word + (star != NULL ? word : receiver->size), name);
    if (shape != NULL && star != NULL)
        add_pointer(shapes, shape, word, receiver);
    else if (shape != NULL)
        add_values(shapes, shape, word, receiver, 1);
    return shape;
}

struct goc_shape *goc_closure_shape(struct goc_shapes *shapes, cf_addr code)
{
    struct goc_shape *shape = cf_map_get(&shapes->closures, code);
    struct goc_func func;
    if (shape != NULL || !goc_func_at(shapes->rt->program, code, &func) || func.entry != code)
        return shape;
    const struct goc_type *type = goc_closure_type(shapes->rt, code);
    const struct goc_shape *captured =
        goc_value_shape(shapes, type != NULL ? type : goc_closure_struct(shapes->rt, &func));
    if (captured == NULL || captured->slots.len == 0)
        captured = cf_has_suffix(func.name, "-fm") ? method_value_shape(shapes, func.name) : captured;
    shape = recast(shapes, captured, GOC_CLOSURE, join(shapes, "closure ", func.name, ""));
    return remember(shapes, &shapes->closures, code, shape);
}

struct goc_shape *goc_channel_shape(struct goc_shapes *shapes, const struct goc_type *element)
{
    struct goc_shape *shape = cf_map_get(&shapes->channels, (uintptr_t)element);
    if (shape != NULL || element == NULL)
        return shape;
    const struct goc_shape *record = goc_value_shape(shapes, goc_type_named(shapes->rt->types, "runtime.hchan"));
    shape = recast(shapes, record, GOC_CHANNEL, join(shapes, "chan ", element->name, ""));
    if (shape != NULL)
        shape->derived[0] = recast(shapes, goc_value_shape(shapes, element), GOC_CHANNEL_BUFFER,
                                   join(shapes, "chan ", element->name, " buffer"));
    return remember(shapes, &shapes->channels, (uintptr_t)element, shape);
}

static int by_offset(const void *left, const void *right)
{
    return CF_ORDER(((const struct goc_slot *)left)->offset, ((const struct goc_slot *)right)->offset);
}

/* Go clears the pointers of a deleted entry, so every slot of a group can be followed. */
static void add_column(struct goc_shapes *shapes, struct goc_shape *group, const struct goc_map_column *column)
{
    for (uint64_t i = 0; i < GOC_GROUP_SLOTS; i++) {
        if (column->indirect)
            add_pointer(shapes, group, column->offset + i * column->stride, column->type);
        else
            add_values(shapes, group, column->offset + i * column->stride, column->type, 1);
    }
}

static struct goc_shape *map_shape(struct goc_shapes *shapes, const struct goc_type *type)
{
    struct goc_shape *map = cf_map_get(&shapes->maps, (uintptr_t)type);
    if (map != NULL)
        return map;
    map = remember(shapes, &shapes->maps, (uintptr_t)type, new_shape(shapes, GOC_MAP, type, 1, type->name));
    const struct goc_map_shape *layout = goc_map_shape(shapes->rt, type);
    if (map == NULL || layout == NULL)
        return map;
    const char *name = join(shapes, type->name, " storage", "");
    map->derived[0] = new_shape(shapes, GOC_MAP_TABLES, type, 1, name);
    struct goc_shape *group = map->derived[1] = new_shape(shapes, GOC_MAP_ENTRIES, type, layout->group->size, name);
    if (group != NULL) {
        add_column(shapes, group, &layout->keys);
        add_column(shapes, group, &layout->elems);
        CF_SORT(&group->slots, by_offset);
    }
    return map;
}

struct goc_shape *goc_trie_shape(struct goc_shapes *shapes, struct goc_slot *slot, bool is_entry)
{
    if (slot->target == NULL)
        slot->target = cf_map_get(&shapes->tries, (uintptr_t)slot->type);
    if (slot->target != NULL)
        return slot->target->derived[is_entry];
    const char *name = slot->type->name;
    struct goc_shape *node = new_shape(shapes, GOC_UNTYPED, NULL, 1, name);
    if (remember(shapes, &shapes->tries, (uintptr_t)slot->type, node) == NULL)
        return NULL;
    const char *arguments = strchr(name, '[');
    int package_length = (int)((size_t)(arguments - name) - strlen("node"));
    for (int entry = 0; entry <= 1; entry++) {
        const char *real = cf_arena_printf(shapes->rt->query->arena, "%.*s%s%s", package_length, name,
                                           entry ? "entry" : "indirect", arguments);
        node->derived[entry] = real != NULL ? goc_value_shape(shapes, goc_type_named(shapes->rt->types, real)) : NULL;
    }
    return node->derived[is_entry];
}

struct goc_shape *goc_untyped_shape(struct goc_shapes *shapes, uint64_t object_size)
{
    struct goc_shape *shape = cf_map_get(&shapes->untyped, object_size);
    if (shape != NULL)
        return shape;
    const char *name = object_size == 0
                           ? "(untyped, large)"
                           : cf_arena_printf(shapes->rt->query->arena, "(untyped, %" PRIu64 " B)", object_size);
    return remember(shapes, &shapes->untyped, object_size, new_shape(shapes, GOC_UNTYPED, NULL, object_size, name));
}

/* Since Go 1.23 a timer is only the start of a larger struct, which the runtime allocates. */
static struct goc_shape *pointee_shape(struct goc_shapes *shapes, const struct goc_type *type)
{
    struct goc_shape *shape = goc_value_shape(shapes, type);
    if (shape == NULL || (strcmp(type->name, "time.Timer") != 0 && strcmp(type->name, "time.Ticker") != 0))
        return shape;
    if (shape->derived[1] == NULL) {
        const struct goc_shape *real = goc_value_shape(shapes, goc_type_named(shapes->rt->types, "runtime.timeTimer"));
        shape->derived[1] = real != NULL ? recast(shapes, real, GOC_ONE_VALUE, type->name) : shape;
    }
    return shape->derived[1];
}

struct goc_shape *goc_resolve_slot(struct goc_shapes *shapes, struct goc_slot *slot)
{
    if (slot->kind == GOC_SLOT_MAP)
        return slot->target = map_shape(shapes, slot->type);
    if (slot->kind == GOC_SLOT_POINTER)
        return slot->target = pointee_shape(shapes, slot->type);
    if (slot->type != NULL)
        return slot->target = goc_array_shape(shapes, goc_value_shape(shapes, slot->type));
    if (shapes->string == NULL)
        shapes->string = new_shape(shapes, GOC_ELEMENTS, NULL, 1, "string");
    return slot->target = shapes->string;
}

struct goc_slot *goc_slot_of(struct goc_shape *shape, uint64_t offset)
{
    for (;;) {
        offset %= shape->size;
        size_t low = 0;
        for (size_t high = shape->slots.len; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (shape->slots.items[middle].offset <= offset)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == 0)
            return NULL;
        struct goc_slot *slot = &shape->slots.items[low - 1];
        offset -= slot->offset;
        if (slot->kind != GOC_SLOT_NESTED)
            return offset == 0 ? slot : NULL;
        if (offset / slot->target->size >= slot->count)
            return NULL;
        shape = slot->target;
    }
}

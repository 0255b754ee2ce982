/* Compiles a declared type to a layout. */
#include "analyzer/analysis/heap/layout_parts.h"
#include "corefile/base/limits.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    MOST_INLINED_SLOTS = 32,
    MAX_WEIGHED_DEPTH = 31,
};

/* The standard library's unsafe pointers that can hold much, and what they really are. */
static const struct unsafe_field {
    const char *type;
    const char *field;
    enum goc_slot_kind kind;
    const char *target;
} unsafe_fields[] = {
    { "sync.Pool", "local", GOC_SLOT_COUNTED, "sync.poolLocal" },
    { "sync.Pool", "victim", GOC_SLOT_COUNTED, "sync.poolLocal" },
    { "sync.eface", "val", GOC_SLOT_EFACE },
    { "sync.entry", "p", GOC_SLOT_POINTER, "interface {}" },
    { "runtime.eface", "data", GOC_SLOT_EFACE },
    { "runtime.maybeTraceableChan", "maybeTraceablePtr", GOC_SLOT_CHANNEL },
};

static const char *const trie_nodes[] = { "internal/sync.node[", "internal/concurrent.node[", "unique.node[" };

static void check(struct goc_object_layouts *layouts, enum cf_status status)
{
    layouts->out_of_memory |= status != CF_OK;
}

/*
 * Several types can start at one address, and the outermost should name the object. So a struct weighs more than its
 * only field, an array more than its first element, and a real type more than the GC shape that generic code uses.
 */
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

void goc_unescape_name(char *name)
{
    char *out = name;
    for (const char *in = name; *in != '\0'; in++) {
        bool escape = in[0] == '%' && isxdigit((uint8_t)in[1]) && isxdigit((uint8_t)in[2]);
        long byte = escape ? strtol((const char[]){ in[1], in[2], '\0' }, NULL, 16) : 0;
        *out++ = (char)(byte != 0 ? byte : *in);
        in += byte != 0 ? 2 : 0;
    }
    *out = '\0';
}

static const struct cf_interned *keep_name(struct goc_object_layouts *layouts, const char *name)
{
    if (name != NULL && strchr(name, '%') != NULL) {
        char *plain = cf_arena_copy(layouts->arena, name, strlen(name));
        if (plain != NULL)
            goc_unescape_name(plain);
        name = plain;
    }
    return name != NULL ? cf_intern(layouts->arena, &layouts->names, name, strlen(name), NULL) : NULL;
}

struct goc_object_layout *goc_new_layout(struct goc_object_layouts *layouts, enum goc_role role,
                                         const struct goc_type *type, uint64_t size, const char *name)
{
    struct cf_arena *arena = layouts->arena;
    struct goc_object_layout *layout = CF_NEW(arena, struct goc_object_layout, 1);
    const struct cf_interned *kept = keep_name(layouts, name);
    if (layout == NULL || kept == NULL || CF_PUSH(arena, &layouts->all, layout) != CF_OK) {
        layouts->out_of_memory = true;
        return NULL;
    }
    *layout = (struct goc_object_layout){ (uint32_t)layouts->all.len, kept, role, CF_MAX(size, 1),
                                          weigh(role, type, size),    type };
    return layout;
}

struct goc_object_layout *goc_remember_layout(struct goc_object_layouts *layouts, struct cf_map *map, uint64_t key,
                                              struct goc_object_layout *layout)
{
    if (layout != NULL)
        check(layouts, cf_map_put(layouts->arena, map, key, layout));
    return layout;
}

const char *goc_join_name(struct goc_object_layouts *layouts, const char *first, const char *second, const char *third)
{
    return cf_arena_printf(layouts->arena, "%s%s%s", first, second, third);
}

/* Whatever the type says, every word that a slot reads lies within the layout. */
static void add_slot(struct goc_object_layouts *layouts, struct goc_object_layout *layout, struct goc_slot slot)
{
    uint64_t word = layouts->rt->mem->word_size;
    uint64_t size = word * (slot.kind == GOC_SLOT_SLICE ? 3 : slot.kind == GOC_SLOT_COUNTED ? 2 : 1);
    bool after_type_word = slot.kind == GOC_SLOT_EFACE || slot.kind == GOC_SLOT_IFACE;
    if (slot.kind == GOC_SLOT_NESTED && __builtin_mul_overflow(slot.count, slot.target->size, &size))
        return;
    if (cf_fits(slot.offset, size, layout->size) && slot.offset % word == 0 && (!after_type_word || slot.offset > 0))
        check(layouts, CF_PUSH(layouts->arena, &layout->slots, slot));
}

void goc_add_pointer_slot(struct goc_object_layouts *layouts, struct goc_object_layout *layout, uint64_t offset,
                          const struct goc_type *to)
{
    if (to == NULL)
        return;
    enum goc_slot_kind kind = strcmp(to->name, "runtime.hchan") == 0 ? GOC_SLOT_CHANNEL : GOC_SLOT_POINTER;
    for (size_t i = 0; i < CF_COUNT(trie_nodes); i++)
        kind = cf_has_prefix(to->name, trie_nodes[i]) ? GOC_SLOT_TRIE_NODE : kind;
    add_slot(layouts, layout, (struct goc_slot){ .offset = offset, .type = to, .kind = kind });
}

void goc_add_value_slots(struct goc_object_layouts *layouts, struct goc_object_layout *layout, uint64_t offset,
                         const struct goc_type *type, uint64_t count)
{
    struct goc_object_layout *inner = count > 0 ? goc_value_layout(layouts, type) : NULL;
    if (inner == NULL || inner->slots.len == 0)
        return;
    if (count > MOST_INLINED_SLOTS / inner->slots.len) {
        add_slot(layouts, layout, (struct goc_slot){ offset, count, type, inner, GOC_SLOT_NESTED });
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        CF_EACH (slot, &inner->slots) {
            struct goc_slot moved = *slot;
            moved.offset += offset + i * inner->size;
            add_slot(layouts, layout, moved);
        }
    }
}

static bool is_map_group(const struct goc_type *type)
{
    const char *name = type->name + (cf_has_prefix(type->name, "noalg.") ? strlen("noalg.") : 0);
    return cf_has_prefix(name, "map.group[") || cf_has_prefix(name, "map.bucket[");
}

/* A slice, string or map that was put in an interface or moved to the heap is not the object that it points to. */
static const char *box_suffix(const struct goc_type *type)
{
    if (cf_has_prefix(type->name, "[]") || strcmp(type->name, "string") == 0)
        return " header";
    return type->kind == GOC_KIND_MAP || cf_has_prefix(type->name, "chan ") ? " variable" : "";
}

/* A map group whose type comes from its allocation header gets the name that it would have had through its map. */
static const char *name_of(struct goc_object_layouts *layouts, const char *prefix, const struct goc_type *type)
{
    if (is_map_group(type))
        return goc_join_name(layouts, "map", strchr(type->name, '['), " storage");
    return goc_join_name(layouts, prefix, type->name, *prefix == '\0' ? box_suffix(type) : "");
}

static bool add_unsafe_field(struct goc_object_layouts *layouts, struct goc_object_layout *layout,
                             const struct goc_field *field)
{
    const struct goc_type *type = layout->type;
    if (field->type->kind == GOC_KIND_UNSAFE_POINTER && cf_has_prefix(type->name, "sync/atomic.Pointer[")) {
        /* Its first field is an empty array of the real pointer type. */
        const struct goc_type *pointer = goc_type_parts(goc_type_parts(type)->fields[0].type)->elem;
        goc_add_pointer_slot(layouts, layout, field->offset, pointer != NULL ? goc_type_parts(pointer)->elem : NULL);
        return true;
    }
    if (is_map_group(type) && strcmp(field->name, "overflow") == 0) {
        goc_add_pointer_slot(layouts, layout, field->offset, type);
        return true;
    }
    for (const struct unsafe_field *d = unsafe_fields; d < unsafe_fields + CF_COUNT(unsafe_fields); d++) {
        if (strcmp(type->name, d->type) != 0 || strcmp(field->name, d->field) != 0)
            continue;
        const struct goc_type *to = d->target != NULL ? goc_type_named(layouts->rt->types, d->target) : NULL;
        if (to == NULL && d->target != NULL)
            return false;
        add_slot(layouts, layout, (struct goc_slot){ .offset = field->offset, .type = to, .kind = d->kind });
        return true;
    }
    return false;
}

static void add_fields(struct goc_object_layouts *layouts, struct goc_object_layout *layout,
                       const struct goc_type_parts *parts)
{
    uint64_t end = 0;
    for (size_t i = 0; i < parts->field_count; i++) {
        const struct goc_field *field = &parts->fields[i];
        if (field->offset < end || field->type->size == 0 || !cf_fits(field->offset, field->type->size, layout->size))
            continue;
        end = field->offset + field->type->size;
        if (!add_unsafe_field(layouts, layout, field))
            goc_add_value_slots(layouts, layout, field->offset, field->type, 1);
    }
}

static void compile(struct goc_object_layouts *layouts, struct goc_object_layout *layout)
{
    const struct goc_type *type = layout->type;
    const struct goc_type_parts *parts = goc_type_parts(type);
    switch (type->kind) {
    case GOC_KIND_STRUCT:
        add_fields(layouts, layout, parts);
        break;
    case GOC_KIND_ARRAY:
        goc_add_value_slots(layouts, layout, 0, parts->elem, parts->length);
        break;
    case GOC_KIND_POINTER:
        goc_add_pointer_slot(layouts, layout, 0, parts->elem);
        break;
    case GOC_KIND_SLICE:
        if (parts->elem != NULL)
            add_slot(layouts, layout, (struct goc_slot){ .type = parts->elem, .kind = GOC_SLOT_SLICE });
        break;
    case GOC_KIND_STRING:
        add_slot(layouts, layout, (struct goc_slot){ .kind = GOC_SLOT_COUNTED });
        break;
    case GOC_KIND_MAP:
        add_slot(layouts, layout, (struct goc_slot){ .type = type, .kind = GOC_SLOT_MAP });
        break;
    case GOC_KIND_CHAN:
        add_slot(layouts, layout, (struct goc_slot){ .kind = GOC_SLOT_CHANNEL });
        break;
    case GOC_KIND_FUNC:
        add_slot(layouts, layout, (struct goc_slot){ .kind = GOC_SLOT_FUNC });
        break;
    case GOC_KIND_INTERFACE:
        add_slot(layouts, layout,
                 (struct goc_slot){ .offset = layouts->rt->mem->word_size,
                                    .kind = parts->has_methods ? GOC_SLOT_IFACE : GOC_SLOT_EFACE });
        break;
    default:
        break;
    }
}

struct goc_object_layout *goc_value_layout(struct goc_object_layouts *layouts, const struct goc_type *type)
{
    struct goc_object_layout *layout = cf_map_get(&layouts->by_type, (uintptr_t)type);
    if (layout != NULL || type == NULL || type->kind == GOC_KIND_INVALID || type->size == 0 ||
        layouts->depth >= CF_MAX_NESTING)
        return layout;
    layout = goc_new_layout(layouts, GOC_ONE_VALUE, type, type->size, name_of(layouts, "", type));
    if (layout == NULL)
        return NULL;
    /* Compile into a copy: a damaged type that contains itself then sees no slots, and the recursion ends. */
    struct goc_object_layout compiled = *goc_remember_layout(layouts, &layouts->by_type, (uintptr_t)type, layout);
    layouts->depth++;
    compile(layouts, &compiled);
    layouts->depth--;
    layout->slots = compiled.slots;
    return layout;
}

struct goc_object_layout *goc_copy_layout(struct goc_object_layouts *layouts, const struct goc_object_layout *like,
                                          enum goc_role role, const char *name)
{
    struct goc_object_layout *layout =
        goc_new_layout(layouts, role, like != NULL ? like->type : NULL, like != NULL ? like->size : 1, name);
    if (layout != NULL && like != NULL)
        layout->slots = like->slots;
    return layout;
}

struct goc_object_layout *goc_array_layout(struct goc_object_layouts *layouts, struct goc_object_layout *element)
{
    if (element != NULL && element->derived[0] == NULL)
        element->derived[0] = goc_copy_layout(layouts, element, GOC_ELEMENTS, name_of(layouts, "[]", element->type));
    return element != NULL ? element->derived[0] : NULL;
}

struct goc_object_layout *goc_box_layout(struct goc_object_layouts *layouts, const struct goc_type *type)
{
    static const struct goc_type pointer = { .name = "pointer", .kind = GOC_KIND_UNSAFE_POINTER };
    struct goc_object_layout *layout =
        goc_new_layout(layouts, GOC_ONE_VALUE, &pointer, layouts->rt->mem->word_size, pointer.name);
    if (layout != NULL)
        goc_add_pointer_slot(layouts, layout, 0, type);
    return layout;
}

struct goc_object_layout *goc_opaque_layout(struct goc_object_layouts *layouts, const char *name, uint64_t size)
{
    struct goc_type type = { .name = name, .kind = GOC_KIND_STRUCT, .size = size };
    return goc_value_layout(layouts, cf_arena_copy(layouts->arena, &type, sizeof type));
}

struct goc_object_layout *goc_untyped_layout(struct goc_object_layouts *layouts, uint64_t object_size)
{
    struct goc_object_layout *layout = cf_map_get(&layouts->untyped, object_size);
    if (layout != NULL)
        return layout;
    const char *name = object_size == 0 ? "(untyped, large)"
                                        : cf_arena_printf(layouts->arena, "(untyped, %" PRIu64 " B)", object_size);
    return goc_remember_layout(layouts, &layouts->untyped, object_size,
                               goc_new_layout(layouts, GOC_UNTYPED, NULL, object_size, name));
}

struct goc_slot *goc_slot_of(struct goc_object_layout *layout, uint64_t offset)
{
    for (;;) {
        offset %= layout->size;
        size_t low = 0;
        for (size_t high = layout->slots.len; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (layout->slots.items[middle].offset <= offset)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == 0)
            return NULL;
        struct goc_slot *slot = &layout->slots.items[low - 1];
        offset -= slot->offset;
        if (slot->kind != GOC_SLOT_NESTED)
            return offset == 0 ? slot : NULL;
        if (offset / slot->target->size >= slot->count)
            return NULL;
        layout = slot->target;
    }
}

/* Layouts that no declared type gives: those of closures, channels, maps, timers and the nodes of a sync.Map. */
#include "analyzer/analysis/heap/layout_parts.h"
#include "analyzer/values/variables/closures.h"
#include "analyzer/values/variables/variables.h"

/* A method value has no debug type. It captures only its receiver, whose type is in its name: "main.(*T).M-fm". */
static const struct goc_object_layout *method_value_layout(struct goc_object_layouts *layouts, const char *function)
{
    const char *method = strrchr(function, '.');
    const char *star = strstr(function, "(*");
    if (method == NULL || (star != NULL && method < star + strlen("(*)")))
        return NULL;
    struct cf_arena *arena = layouts->arena;
    const char *name = star == NULL ? cf_arena_copy(arena, function, (size_t)(method - function))
                                    : cf_arena_printf(arena, "%.*s%.*s", (int)(star - function), function,
                                                      (int)(method - star) - 3, star + 2);
    const struct goc_type *receiver = name != NULL ? goc_type_named(layouts->rt->types, name) : NULL;
    if (receiver == NULL)
        return NULL;
    uint64_t word = layouts->rt->mem->word_size;
    struct goc_object_layout *layout =
        goc_new_layout(layouts, GOC_CLOSURE, NULL, word + (star != NULL ? word : receiver->size), name);
    if (layout != NULL && star != NULL)
        goc_add_pointer_slot(layouts, layout, word, receiver);
    else if (layout != NULL)
        goc_add_value_slots(layouts, layout, word, receiver, 1);
    return layout;
}

struct goc_object_layout *goc_closure_layout(struct goc_object_layouts *layouts, cf_addr code)
{
    struct goc_object_layout *layout = cf_map_get(&layouts->closures, code);
    struct goc_func func;
    if (layout != NULL || !goc_func_at(layouts->rt->program, code, &func) || func.entry != code)
        return layout;
    const struct goc_type *type = goc_closure_type(layouts->rt, code);
    const struct goc_object_layout *captured =
        goc_value_layout(layouts, type != NULL ? type : goc_closure_struct(layouts->rt, &func));
    if (captured == NULL || captured->slots.len == 0)
        captured = cf_has_suffix(func.name, "-fm") ? method_value_layout(layouts, func.name) : captured;
    layout = goc_copy_layout(layouts, captured, GOC_CLOSURE, goc_join_name(layouts, "closure ", func.name, ""));
    return goc_remember_layout(layouts, &layouts->closures, code, layout);
}

struct goc_object_layout *goc_channel_layout(struct goc_object_layouts *layouts, const struct goc_type *element)
{
    struct goc_object_layout *layout = cf_map_get(&layouts->channels, (uintptr_t)element);
    if (layout != NULL || element == NULL)
        return layout;
    const struct goc_object_layout *record =
        goc_value_layout(layouts, goc_type_named(layouts->rt->types, "runtime.hchan"));
    layout = goc_copy_layout(layouts, record, GOC_CHANNEL, goc_join_name(layouts, "chan ", element->name, ""));
    if (layout != NULL)
        layout->derived[0] = goc_copy_layout(layouts, goc_value_layout(layouts, element), GOC_CHANNEL_BUFFER,
                                             goc_join_name(layouts, "chan ", element->name, " buffer"));
    return goc_remember_layout(layouts, &layouts->channels, (uintptr_t)element, layout);
}

static int by_offset(const void *left, const void *right)
{
    return CF_ORDER(((const struct goc_slot *)left)->offset, ((const struct goc_slot *)right)->offset);
}

/* Go clears the pointers of a deleted entry, so every slot of a group can be followed. */
static void add_column(struct goc_object_layouts *layouts, struct goc_object_layout *group,
                       const struct goc_map_column *column)
{
    for (uint64_t i = 0; i < GOC_GROUP_SLOTS; i++) {
        if (column->indirect)
            goc_add_pointer_slot(layouts, group, column->offset + i * column->stride, column->type);
        else
            goc_add_value_slots(layouts, group, column->offset + i * column->stride, column->type, 1);
    }
}

static struct goc_object_layout *layout_of_map(struct goc_object_layouts *layouts, const struct goc_type *type)
{
    struct goc_object_layout *map = cf_map_get(&layouts->maps, (uintptr_t)type);
    if (map != NULL)
        return map;
    map = goc_remember_layout(layouts, &layouts->maps, (uintptr_t)type,
                              goc_new_layout(layouts, GOC_MAP, type, 1, type->name));
    const struct goc_map_shape *groups = goc_map_shape(layouts->rt, type);
    if (map == NULL || groups == NULL)
        return map;
    const char *name = goc_join_name(layouts, type->name, " storage", "");
    map->derived[0] = goc_new_layout(layouts, GOC_MAP_TABLES, type, 1, name);
    struct goc_object_layout *group = map->derived[1] =
        goc_new_layout(layouts, GOC_MAP_ENTRIES, type, groups->group->size, name);
    if (group != NULL) {
        group->map = groups;
        add_column(layouts, group, &groups->keys);
        add_column(layouts, group, &groups->elems);
        CF_SORT(&group->slots, by_offset);
    }
    return map;
}

struct goc_object_layout *goc_trie_layout(struct goc_object_layouts *layouts, struct goc_slot *slot, bool is_entry)
{
    if (slot->target == NULL)
        slot->target = cf_map_get(&layouts->tries, (uintptr_t)slot->type);
    if (slot->target != NULL)
        return slot->target->derived[is_entry];
    const char *name = slot->type->name;
    struct goc_object_layout *node = goc_new_layout(layouts, GOC_UNTYPED, NULL, 1, name);
    if (goc_remember_layout(layouts, &layouts->tries, (uintptr_t)slot->type, node) == NULL)
        return NULL;
    const char *arguments = strchr(name, '[');
    int package_length = (int)((size_t)(arguments - name) - strlen("node"));
    for (int entry = 0; entry <= 1; entry++) {
        const char *real =
            cf_arena_printf(layouts->arena, "%.*s%s%s", package_length, name, entry ? "entry" : "indirect", arguments);
        node->derived[entry] =
            real != NULL ? goc_value_layout(layouts, goc_type_named(layouts->rt->types, real)) : NULL;
    }
    return node->derived[is_entry];
}

/* Since Go 1.23 a timer is only the start of a larger struct, which the runtime allocates. */
static struct goc_object_layout *pointee_layout(struct goc_object_layouts *layouts, const struct goc_type *type)
{
    struct goc_object_layout *layout = goc_value_layout(layouts, type);
    if (layout == NULL || (strcmp(type->name, "time.Timer") != 0 && strcmp(type->name, "time.Ticker") != 0))
        return layout;
    if (layout->derived[1] == NULL) {
        const struct goc_object_layout *real =
            goc_value_layout(layouts, goc_type_named(layouts->rt->types, "runtime.timeTimer"));
        layout->derived[1] = real != NULL ? goc_copy_layout(layouts, real, GOC_ONE_VALUE, type->name) : layout;
    }
    return layout->derived[1];
}

struct goc_object_layout *goc_resolve_slot(struct goc_object_layouts *layouts, struct goc_slot *slot)
{
    if (slot->kind == GOC_SLOT_MAP)
        return slot->target = layout_of_map(layouts, slot->type);
    if (slot->kind == GOC_SLOT_POINTER)
        return slot->target = pointee_layout(layouts, slot->type);
    if (slot->type != NULL)
        return slot->target = goc_array_layout(layouts, goc_value_layout(layouts, slot->type));
    if (layouts->string == NULL)
        layouts->string = goc_new_layout(layouts, GOC_ELEMENTS, NULL, 1, "string");
    return slot->target = layouts->string;
}

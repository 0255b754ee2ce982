#include "analyzer/analysis/heap/infer_types.h"
#include "analyzer/analysis/heap/match.h"
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/walk.h"
#include "analyzer/types/descriptor.h"

enum {
    LARGEST_HEADER = 64,
    STORAGE_LEVELS = 3, /* a directory, a table and its groups */
};

static enum cf_status find_groups(void *context, enum goc_map_part part, cf_addr addr, uint64_t size)
{
    (void)size;
    return part == GOC_MAP_GROUPS && addr == *(const cf_addr *)context ? CF_CANCELLED : CF_OK;
}

static bool has_groups(struct goc_runtime *rt, const struct goc_type *type, cf_addr map, cf_addr groups)
{
    return goc_map_walk(rt, type, map, &(struct goc_map_visitor){ .storage = find_groups, .context = &groups }) ==
           CF_CANCELLED;
}

/* The descriptors of the program's map types, by those of their groups. */
struct listed_maps {
    struct cf_map by_group;
    bool made;
};

static void list_maps(struct goc_runtime *rt, struct cf_arena *arena, struct listed_maps *maps)
{
    maps->made = true;
    struct goc_descriptor type;
    cf_addr listed;
    cf_addr group;
    for (size_t i = 0; goc_listed_type(rt->types, i, &listed); i++) {
        if (goc_descriptor_read(rt->mem, &rt->release, listed, &type) != CF_OK || type.kind != GOC_KIND_MAP ||
            goc_descriptor_word(rt->mem, listed, GOC_WORD_MAP_GROUP, &group) != CF_OK ||
            cf_map_get(&maps->by_group, group) != NULL)
            continue;
        const cf_addr *copy = cf_arena_copy(arena, &listed, sizeof listed);
        if (copy == NULL || cf_map_put(arena, &maps->by_group, group, copy) != CF_OK)
            return;
    }
}

/* The layout of the listed map type that has such groups. */
static struct goc_object_layout *map_of(struct goc_object_layouts *layouts, struct listed_maps *maps,
                                        const struct goc_object_layout *groups)
{
    struct goc_runtime *rt = layouts->rt;
    const char *name = cf_arena_printf(layouts->arena, "map%s", strchr(groups->type->name, '['));
    struct goc_slot slot = { .type = name != NULL ? goc_type_named(rt->types, name) : NULL, .kind = GOC_SLOT_MAP };
    /* A descriptor spells a group without import paths. */
    if (slot.type == NULL && !maps->made)
        list_maps(rt, layouts->arena, maps);
    const cf_addr *listed = slot.type == NULL ? cf_map_get(&maps->by_group, groups->type->descriptor) : NULL;
    if (listed != NULL)
        slot.type = goc_type_of_descriptor(rt->types, *listed);
    return slot.type != NULL && slot.type->kind == GOC_KIND_MAP ? goc_resolve_slot(layouts, &slot) : NULL;
}

/* A map that does not escape has its header in a frame, where no variable need describe it. */
static enum cf_status adopt_root(struct goc_census *census, struct goc_typer *typer, struct goc_root_ref *ref,
                                 struct goc_object_layout *map, cf_addr groups)
{
    cf_addr header = ref->at - goc_storage_offset(&census->objects);
    if (ref->origin != NULL || !has_groups(census->layouts.rt, map->type, header, groups))
        return CF_OK;
    typer->outside = (struct goc_range){ header, header + LARGEST_HEADER };
    goc_typer_walk_map(typer, (struct goc_view){ header, map, 1 });
    ref->origin =
        cf_arena_copy(census->layouts.arena, &(struct goc_origin){ .layout = map, .map = header }, sizeof *ref->origin);
    return ref->origin != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status find_header(struct goc_census *census, struct goc_typer *typer, struct goc_object groups,
                                  struct goc_object_layout *map)
{
    const struct goc_objects *objects = &census->objects;
    cf_addr addr = goc_object_addr(objects, groups);
    struct goc_back_link link = goc_link_of(census->links, goc_object_id(objects, groups));
    for (int level = 0; level <= STORAGE_LEVELS && !link.by_root;
         level++, link = goc_link_of(census->links, link.from)) {
        struct goc_object holder = goc_object_of_id(objects, link.from);
        if (goc_id_get(census->tags, link.from) != 0 || level == STORAGE_LEVELS)
            return CF_OK;
        if (goc_could_be_map(objects, holder) &&
            has_groups(census->layouts.rt, map->type, goc_object_addr(objects, holder), addr)) {
            goc_typer_assign(typer, holder, (struct goc_view){ goc_object_addr(objects, holder), map, 1 });
            return CF_OK;
        }
    }
    return adopt_root(census, typer, &census->root_set.refs.items[link.from], map, addr);
}

enum cf_status goc_infer_maps(struct goc_census *census, struct goc_typer *typer)
{
    struct cf_map maps = { 0 }; /* by the layout of their groups; that layout itself if there is none */
    struct listed_maps listed = { 0 };
    for (uint32_t index = 0; index < census->objects.spans.len; index++) {
        const struct goc_heap_span *span = &census->objects.spans.items[index];
        for (uint32_t slot = 0; span->bits_source == GOC_BITS_OF_TYPE && slot < span->slots; slot++) {
            struct goc_object_layout *groups =
                goc_layout_of_tag(&census->layouts, goc_id_get(census->tags, span->first_id + slot));
            if (groups == NULL || groups->role > GOC_ELEMENTS || !goc_is_live(census, span->first_id + slot))
                continue;
            struct goc_object_layout *map = cf_map_get(&maps, groups->id);
            if (map == NULL) {
                bool is_storage =
                    cf_has_prefix(groups->name->bytes, "map[") && cf_has_suffix(groups->name->bytes, " storage");
                map = is_storage ? map_of(&census->layouts, &listed, groups) : NULL;
                map = map != NULL ? map : groups;
                CF_TRY(cf_map_put(&typer->arena, &maps, groups->id, map));
            }
            if (map != groups)
                CF_TRY(find_header(census, typer, (struct goc_object){ index, slot }, map));
            goc_walk_heap(typer);
        }
    }
    return typer->stopped;
}

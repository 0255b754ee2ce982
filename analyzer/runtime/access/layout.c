#include "analyzer/runtime/access/layout.h"

enum {
    MAX_EXTENT = 1 << 20
};

/* Leaves the layout's type NULL if it cannot be used. */
static void bind(struct goc_runtime *rt, const struct goc_layout_spec *spec, struct goc_layout *layout)
{
    const struct goc_type *type = goc_runtime_type(rt, spec->type_names);
    if (type == NULL) {
        cf_damage_missing(rt->query->damage, "the layout of %s is unknown; what depends on it is left out",
                          spec->type_names);
        return;
    }
    for (size_t i = 0; i < spec->field_count; i++) {
        struct goc_field field;
        if (goc_find_field(type, spec->fields[i].paths, &field) == CF_OK) {
            field = goc_unwrap_field(field);
            size_t width = goc_scalar_width(field.type);
            if (cf_fits(field.offset, width, MAX_EXTENT)) {
                layout->fields[i] = (struct goc_bound_field){ field.type, (uint32_t)field.offset, (uint8_t)width,
                                                              width == sizeof(uint64_t) && !rt->arch->big_endian };
                layout->extent = CF_MAX(layout->extent, (uint32_t)(width != 0 ? field.offset + width : 0));
                continue;
            }
        }
        if (!spec->fields[i].optional) {
            cf_damage_missing(rt->query->damage,
                              "%s has no field %s in this Go release; what depends on it is left out", type->name,
                              spec->fields[i].paths);
            return;
        }
    }
    layout->type = type;
}

struct binding {
    struct goc_runtime *rt;
    const struct goc_layout_spec *spec;
};

static enum cf_status new_layout(void *input, void *result)
{
    const struct binding *binding = input;
    size_t size = sizeof(struct goc_layout) + binding->spec->field_count * sizeof(struct goc_bound_field);
    struct goc_layout *layout = cf_arena_alloc(binding->rt->query->arena, 1, size);
    if (layout == NULL)
        return CF_NO_MEMORY;
    bind(binding->rt, binding->spec, layout);
    *(const struct goc_layout **)result = layout;
    return layout->type != NULL ? CF_OK : CF_NOT_FOUND;
}

const struct goc_layout *goc_layout(struct goc_runtime *rt, const struct goc_layout_spec *spec)
{
    static const struct goc_memo memo = { sizeof(const struct goc_layout *), new_layout };
    const struct goc_layout **layout =
        goc_memo_at(rt->query, &memo, (uintptr_t)spec, &(struct binding){ rt, spec }, NULL);
    return layout != NULL ? *layout : NULL;
}

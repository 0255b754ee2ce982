#include "analyzer/runtime/access/layout.h"

#include "analyzer/runtime/access/alternatives.h"
#include "analyzer/runtime/access/value.h"

enum {
    MAX_WRAPPING = 4,
    MAX_EXTENT = 1 << 20
};

size_t goc_scalar_width(const struct goc_type *type)
{
    if (type == NULL || type->size > sizeof(uint64_t))
        return 0;
    switch (type->kind) {
    case GOC_KIND_INVALID:
    case GOC_KIND_ARRAY:
    case GOC_KIND_INTERFACE:
    case GOC_KIND_SLICE:
    case GOC_KIND_STRING:
    case GOC_KIND_STRUCT:
        return 0;
    default:
        return type->size;
    }
}

/* The one field of a struct that takes room, or NULL. */
static const struct goc_field *only_field(const struct goc_type *type)
{
    if (type->kind != GOC_KIND_STRUCT || type->size > sizeof(uint64_t))
        return NULL;
    const struct goc_type_parts *parts = goc_type_parts(type);
    const struct goc_field *only = NULL;
    for (size_t i = 0; i < parts->field_count; i++) {
        if (parts->fields[i].type->size == 0)
            continue;
        if (only != NULL)
            return NULL;
        only = &parts->fields[i];
    }
    return only;
}

struct goc_field goc_unwrap_field(struct goc_field field)
{
    struct goc_field inner = field;
    for (int depth = 0; depth < MAX_WRAPPING; depth++) {
        const struct goc_field *only = only_field(inner.type);
        if (only == NULL)
            break;
        inner.offset += only->offset;
        inner.type = only->type;
    }
    return goc_scalar_width(inner.type) != 0 ? inner : field;
}

/* Moves `field` to its member `name`, which may be promoted from an embedded struct. */
static bool enter_member(struct goc_field *field, const char *name, int depth)
{
    if (field->type->kind != GOC_KIND_STRUCT || depth > MAX_WRAPPING)
        return false;
    const struct goc_type_parts *parts = goc_type_parts(field->type);
    for (int promoted = 0; promoted <= 1; promoted++) {
        for (size_t i = 0; i < parts->field_count; i++) {
            struct goc_field member = parts->fields[i];
            member.offset += field->offset;
            if (promoted ? member.embedded && enter_member(&member, name, depth + 1) : strcmp(member.name, name) == 0) {
                *field = member;
                return true;
            }
        }
    }
    return false;
}

enum cf_status goc_find_field(const struct goc_type *type, const char *paths, struct goc_field *out)
{
    for (struct goc_alternatives path = { paths }; type != NULL && goc_next_alternative(&path);) {
        struct goc_field field = { .type = type };
        bool found = true;
        for (char *rest = path.name; found && rest != NULL;)
            found = enter_member(&field, strsep(&rest, "."), 0);
        if (found) {
            *out = field;
            return CF_OK;
        }
    }
    return CF_NOT_FOUND;
}

/* Leaves the layout's type NULL if it cannot be used. */
static void bind(struct goc_runtime *rt, const struct goc_layout_spec *spec, struct goc_layout *layout)
{
    const struct goc_type *type = goc_struct_at(rt, spec->type_names, 0).type;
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
                layout->fields[i] = (struct goc_bound_field){ field.type, (uint32_t)field.offset, (uint8_t)width };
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

enum cf_status goc_record_load(const struct goc_runtime *rt, const struct goc_layout *layout, cf_addr addr,
                               struct goc_record *out)
{
    if (layout == NULL)
        return CF_NOT_FOUND;
    const uint8_t *bytes;
    CF_TRY(cf_mem_view(rt->mem, addr, layout->extent, &bytes));
    *out = (struct goc_record){ layout, bytes, addr, rt->arch->big_endian };
    return CF_OK;
}

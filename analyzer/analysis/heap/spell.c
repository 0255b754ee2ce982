#include "analyzer/analysis/heap/spell.h"

#include "analyzer/binary/package.h"
#include "corefile/base/limits.h"

enum {
    MOST_SPELLED_ORIGINS = 16
};

bool goc_is_standard_name(const char *name)
{
    return goc_is_standard_package(goc_package_of(name), NULL);
}

/* The fields of these are no part of the program's source. */
static bool is_opaque(const struct goc_type *type)
{
    return cf_has_prefix(type->name, "sync/atomic.") || strcmp(type->name, "sync.Map") == 0;
}

static const struct goc_field *field_holding(const struct goc_type *type, uint64_t offset)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    for (size_t i = 0; i < parts->field_count; i++) {
        if (offset - parts->fields[i].offset < parts->fields[i].type->size)
            return &parts->fields[i];
    }
    return NULL;
}

static void spell_within(const struct goc_type *type, uint64_t offset, struct cf_text *text)
{
    for (unsigned depth = 0; type != NULL && depth < CF_MAX_NESTING; depth++) {
        if (type->kind == GOC_KIND_ARRAY) {
            cf_text_printf(text, "[…]");
            type = goc_type_parts(type)->elem;
            offset %= type != NULL ? CF_MAX(type->size, 1) : 1;
            continue;
        }
        const struct goc_field *field = type->kind == GOC_KIND_STRUCT ? field_holding(type, offset) : NULL;
        if (field == NULL || is_opaque(type))
            return;
        cf_text_printf(text, ".%s", field->name + (field->name[0] == '&'));
        offset -= field->offset;
        type = field->type;
    }
}

static bool spell_column(const struct goc_map_column *column, const char *step, uint64_t offset, struct cf_text *text)
{
    offset -= column->offset;
    if (column->stride == 0 || offset / column->stride >= GOC_GROUP_SLOTS ||
        offset % column->stride >= (column->indirect ? 1 : column->type->size))
        return false;
    cf_text_printf(text, "%s", step);
    if (!column->indirect)
        spell_within(column->type, offset % column->stride, text);
    return true;
}

void goc_spell_step(const struct goc_object_layout *layout, uint64_t offset, struct cf_text *text)
{
    const struct goc_map_shape *map = layout->map;
    switch (layout->role) {
    case GOC_UNTYPED:
    case GOC_ONE_VALUE:
    case GOC_CLOSURE:
        if (layout->type == NULL || offset >= layout->size)
            cf_text_printf(text, ".?");
        else
            spell_within(layout->type, offset, text);
        break;
    case GOC_ELEMENTS:
    case GOC_CHANNEL_BUFFER:
        cf_text_printf(text, "[…]");
        spell_within(layout->type, offset % layout->size, text);
        break;
    case GOC_MAP_ENTRIES:
        if (!spell_column(&map->elems, "[…]", offset % layout->size, text))
            spell_column(&map->keys, "[key]", offset % layout->size, text);
        break;
    default: /* the insides of maps and channels have no names in the source */
        break;
    }
}

void goc_spell_ref(const struct goc_root_set *root_set, const struct goc_root_ref *ref, struct cf_text *text)
{
    const struct goc_origin *chain[MOST_SPELLED_ORIGINS];
    size_t count = 0;
    for (const struct goc_origin *at = ref->origin; at != NULL && count < CF_COUNT(chain); at = at->parent)
        chain[count++] = at;
    if (root_set->all.items[ref->root].kind == GOC_ROOT_FUNCTION)
        cf_text_printf(text, ": %s",
                       count > 0 && chain[count - 1]->name != NULL ? chain[count - 1]->name : "(unnamed)");
    while (count-- > 0) {
        if (chain[count]->layout != NULL)
            goc_spell_step(chain[count]->layout, count > 0 ? chain[count - 1]->parent_offset : ref->offset, text);
    }
}

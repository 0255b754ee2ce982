/* The generated tables as a source of types, constants and the types of globals. */
#include "analyzer/types/table_source.h"

#include "analyzer/types/bootstrap.h"
#include "analyzer/types/table.h"
#include "corefile/base/limits.h"

struct table_source {
    struct goc_types *types;
    struct goc_table table;
    uint64_t word_size;
    struct cf_map by_name; /* keyed by a hash of the name */
    struct cf_arena arena;
};

/* Through the whole chain, because the binary's own descriptor knows better than a table. */
static const struct goc_type *resolve(struct table_source *source, const char *name)
{
    const struct goc_type *type = goc_type_named(source->types, name);
    return type != NULL ? type : &goc_unknown_type;
}

static const struct goc_type *resolve_next(struct table_source *source, struct goc_table_entry *entry)
{
    char name[GOC_TABLE_NAME_SIZE];
    return goc_table_has_more(entry) ? resolve(source, goc_table_string(entry, name, sizeof name)) : NULL;
}

static bool has_tabled_size(const struct table_source *source, const struct goc_type *type)
{
    struct goc_table_entry sizes;
    return !goc_table_find(&source->table, "size", type->name, &sizes) ||
           (uint64_t)goc_table_number(&sizes) == type->size;
}

static void load_fields(struct table_source *source, const struct goc_type *type, struct goc_type_parts *parts,
                        struct goc_table_entry *shape, struct goc_table_entry *offsets)
{
    CF_VEC(struct goc_field) fields = { 0 };
    while (goc_table_has_more(shape)) {
        struct cf_bytes name = goc_table_text(shape);
        struct goc_field field = { .embedded = name.data[0] == '+', .offset = goc_table_number(offsets) };
        field.name = cf_arena_copy(&source->arena, name.data + field.embedded, name.size - field.embedded);
        field.type = resolve_next(source, shape);
        if (field.name == NULL || !cf_fits(field.offset, field.type->size, type->size) ||
            CF_PUSH(&source->arena, &fields, field) != CF_OK)
            break;
        /* What follows a field of another size has moved, so the offsets of the table no longer hold. */
        if (!has_tabled_size(source, field.type))
            break;
    }
    parts->fields = fields.items;
    parts->field_count = fields.len;
}

static void load_listed_parts(const struct goc_type *type, struct goc_type_parts *parts)
{
    struct table_source *source = type->lazy->owner;
    struct goc_table_entry shape;
    struct goc_table_entry sizes;
    if (!goc_table_find(&source->table, "type", type->name, &shape) ||
        !goc_table_find(&source->table, "size", type->name, &sizes))
        return;
    goc_table_text(&shape);
    goc_table_text(&sizes);
    if (type->kind == GOC_KIND_STRUCT) {
        load_fields(source, type, parts, &shape, &sizes);
    } else if (type->kind == GOC_KIND_INTERFACE) {
        parts->has_methods = goc_table_number(&shape) != 0;
    } else {
        parts->elem = resolve_next(source, &shape);
        parts->key = resolve_next(source, &shape);
        parts->length = goc_table_number(&sizes);
    }
}

static bool describe_listed(struct table_source *source, const char *name, struct goc_type *type)
{
    struct goc_table_entry shape;
    struct goc_table_entry sizes;
    if (!goc_table_find(&source->table, "type", name, &shape) || !goc_table_find(&source->table, "size", name, &sizes))
        return false;
    type->kind = goc_table_number(&shape);
    type->size = goc_table_number(&sizes);
    struct goc_lazy_parts lazy = { load_listed_parts, source };
    type->lazy = cf_arena_copy(&source->arena, &lazy, sizeof lazy);
    return type->lazy != NULL;
}

/* Pointers, slices and arrays are not listed, since their names say all. */
static bool describe_derived(struct table_source *source, const char *name, struct goc_type *type)
{
    char *rest = NULL;
    if (name[0] == '*') {
        type->kind = GOC_KIND_POINTER;
        type->size = source->word_size;
        type->parts.elem = goc_type_named(source->types, name + 1);
    } else if (cf_has_prefix(name, "[]")) {
        type->kind = GOC_KIND_SLICE;
        type->size = 3 * source->word_size;
        type->parts.elem = goc_type_named(source->types, name + 2);
    } else if (name[0] == '[') {
        type->kind = GOC_KIND_ARRAY;
        type->parts.length = strtoull(name + 1, &rest, 10);
        type->parts.elem = *rest == ']' ? goc_type_named(source->types, rest + 1) : NULL;
        return type->parts.elem != NULL &&
               !__builtin_mul_overflow(type->parts.length, type->parts.elem->size, &type->size);
    }
    return type->parts.elem != NULL;
}

static struct goc_type *find_or_describe(struct table_source *source, const char *name)
{
    uint64_t hash = cf_hash_text(name);
    struct goc_type *type = cf_map_get(&source->by_name, hash);
    if (type != NULL && strcmp(type->name, name) == 0)
        return type;
    struct goc_type described = { .source = GOC_SOURCE_TABLE };
    if (strspn(name, "*[]0123456789") > CF_MAX_NESTING ||
        (!describe_derived(source, name, &described) && !describe_listed(source, name, &described)))
        return NULL;
    described.name = cf_arena_copy(&source->arena, name, strlen(name));
    type = cf_arena_copy(&source->arena, &described, sizeof described);
    if (type == NULL || type->name == NULL || cf_map_put(&source->arena, &source->by_name, hash, type) != CF_OK)
        return NULL;
    return type;
}

static const struct goc_type *type_named(void *self, const char *name)
{
    return find_or_describe(self, name);
}

static enum cf_status constant_named(void *self, const char *name, int64_t *out)
{
    const struct table_source *source = self;
    struct goc_table_entry entry;
    if (!goc_table_find(&source->table, "const", name, &entry))
        return CF_NOT_FOUND;
    *out = goc_table_number(&entry);
    return CF_OK;
}

static enum cf_status global_named(void *self, const char *name, struct goc_global *out)
{
    struct table_source *source = self;
    struct goc_table_entry entry;
    if (!goc_table_find(&source->table, "global", name, &entry))
        return CF_NOT_FOUND;
    const struct goc_type *type = resolve_next(source, &entry);
    if (type == &goc_unknown_type)
        return CF_NOT_FOUND;
    *out = (struct goc_global){ .name = name, .type = type };
    return CF_OK;
}

static void close_source(void *self)
{
    struct table_source *source = self;
    cf_arena_fini(&source->arena);
    free(source);
}

/* Gives the table's moduledata the fields that the binary has. Those that are new to it are taken to be words. */
static void refit_moduledata(struct table_source *source, const struct goc_module *module, const struct cf_mem *mem)
{
    struct goc_field_list fields;
    struct goc_type *type = find_or_describe(source, "runtime.moduledata");
    if (type == NULL || goc_moduledata_fields(module, mem, &source->arena, &fields) != CF_OK)
        return;
    const struct goc_type_parts *tabled = goc_type_parts(type);
    CF_EACH (field, &fields.all) {
        field->type = resolve(source, "uintptr");
        for (size_t i = 0; i < tabled->field_count; i++) {
            if (strcmp(tabled->fields[i].name, field->name) == 0)
                field->type = tabled->fields[i].type;
        }
        type->size = CF_MAX(type->size, field->offset + field->type->size);
    }
    type->parts = (struct goc_type_parts){ .fields = fields.all.items, .field_count = fields.all.len };
    type->lazy = NULL;
}

enum cf_status goc_add_table_source(struct goc_types *types, const struct goc_program *program,
                                    const struct cf_mem *mem, const struct cf_os *os)
{
    static const struct goc_type_source operations = {
        .type_named = type_named,
        .constant_named = constant_named,
        .global_named = global_named,
        .close = close_source,
    };
    const struct goc_binary *binary = program->modules.items[0].binary;
    struct goc_table table;
    if (goc_table_choose(&binary->build, os != NULL ? os->name : GOC_TABLE_FALLBACK_OS, binary->image->arch, &table) !=
        CF_OK)
        return CF_OK;
    struct table_source *source = malloc(sizeof *source);
    if (source == NULL)
        return CF_NO_MEMORY;
    *source = (struct table_source){ .types = types, .table = table, .word_size = binary->image->arch->word_size };
    CF_TRY(goc_types_add_source(types, &operations, source));
    if (table.outdated)
        refit_moduledata(source, program->modules.items, mem);
    return CF_OK;
}

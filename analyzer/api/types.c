/* Types, one property at a time. Their handles are the type engine's own structs. */
#include "analyzer/api/value_handle.h"
#include "analyzer/values/expr/scalar.h"
#include "analyzer/values/expr/type_name.h"

_Static_assert((int)GOCORE_UNSAFE_POINTER == (int)GOC_KIND_UNSAFE_POINTER, "both are numbered as reflect.Kind is");

static const struct goc_type *type_of(const gocore_type *type)
{
    return (const struct goc_type *)type;
}

struct spelling {
    struct goc_runtime *rt;
    const char *name;
};

static enum cf_status find_type(void *input, void *result)
{
    const struct spelling *spelling = input;
    const struct goc_type *type = goc_type_spelled(spelling->rt, spelling->rt->query->arena, spelling->name);
    *(const struct goc_type **)result = type;
    return type != NULL ? CF_OK : CF_NOT_FOUND;
}

/* A memo, since a type such as []T may have to be made, and must last as long as the target. */
static enum cf_status type_named(gocore_target *target, const char *name, struct cf_error *error,
                                 const gocore_type **out)
{
    static const struct goc_memo memo = { sizeof(const struct goc_type *), find_type };
    CF_TRY(goc_begin_value_question(target, error));
    const struct cf_interned *key = cf_intern(&target->arena, &target->strings, name, strlen(name), NULL);
    CF_TRY(key != NULL ? CF_OK : CF_NO_MEMORY);
    enum cf_status status;
    const gocore_type **type =
        goc_memo_at(target->inner->query, &memo, key->index, &(struct spelling){ target->inner->rt, name }, &status);
    if (type == NULL)
        return status == CF_NOT_FOUND
                   ? cf_fail(error, status, "the program has no type %s; spell it with its import path", name)
                   : status;
    *out = *type;
    return CF_OK;
}

gocore_code gocore_type_named(gocore_target *target, const char *name, gocore_error *error, const gocore_type **type)
{
    struct cf_error cause = { "" };
    return goc_conclude_code(type_named(target, name, &cause, type), &cause, error);
}

const char *gocore_type_name(const gocore_type *type)
{
    return type_of(type)->name;
}

gocore_kind gocore_type_kind(const gocore_type *type)
{
    return goc_is_made_string(type_of(type)) ? GOCORE_STRING : (gocore_kind)type_of(type)->kind;
}

uint64_t gocore_type_size(const gocore_type *type)
{
    return type_of(type)->size;
}

const gocore_type *gocore_type_elem(const gocore_type *type)
{
    return (const gocore_type *)goc_type_parts(type_of(type))->elem;
}

const gocore_type *gocore_type_key(const gocore_type *type)
{
    return (const gocore_type *)goc_type_parts(type_of(type))->key;
}

const char *gocore_type_field(const gocore_type *type, size_t index, const gocore_type **field_type, uint64_t *offset)
{
    const struct goc_type_parts *parts = goc_type_parts(type_of(type));
    if (type_of(type)->kind != GOC_KIND_STRUCT || index >= parts->field_count)
        return NULL;
    if (field_type != NULL)
        *field_type = (const gocore_type *)parts->fields[index].type;
    if (offset != NULL)
        *offset = parts->fields[index].offset;
    return parts->fields[index].name;
}

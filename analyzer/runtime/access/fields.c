#include "analyzer/runtime/access/fields.h"

#include "analyzer/runtime/access/alternatives.h"

enum {
    MAX_WRAPPING = 4,
    MAX_VISITS = 1 << 16 /* a struct may embed pointers to itself */
};

struct search {
    const char *name;
    size_t depth;
    size_t visits;
    bool deeper; /* an embedded field was seen at `depth`, so the next depth is worth a try */
    struct goc_selector *selector;
};

static bool search_level(struct search *search, const struct goc_type *type, size_t level)
{
    type = type->kind == GOC_KIND_POINTER ? goc_type_parts(type)->elem : type;
    const struct goc_type_parts *parts = type != NULL ? goc_type_parts(type) : NULL;
    bool last = level == search->depth;
    for (size_t i = 0; parts != NULL && i < parts->field_count && ++search->visits < MAX_VISITS; i++) {
        const struct goc_field *field = &parts->fields[i];
        search->deeper |= last && field->embedded;
        if (last ? strcmp(field->name, search->name) == 0
                 : field->embedded && search_level(search, field->type, level + 1)) {
            search->selector->steps[level] = field;
            return true;
        }
    }
    return false;
}

bool goc_find_selector(const struct goc_type *type, const char *name, struct goc_selector *out)
{
    struct search search = { .name = name, .deeper = true, .selector = out };
    for (; search.deeper && search.depth <= GOC_MAX_EMBEDDING; search.depth++) {
        search.deeper = false;
        if (search_level(&search, type, 0)) {
            out->count = search.depth + 1;
            return true;
        }
    }
    return false;
}

static bool enter_member(struct goc_field *field, const char *name)
{
    struct goc_selector selector;
    if (field->type->kind != GOC_KIND_STRUCT || !goc_find_selector(field->type, name, &selector))
        return false;
    for (size_t i = 0; i < selector.count; i++) {
        if (field->type->kind != GOC_KIND_STRUCT)
            return false;
        uint64_t base = field->offset;
        *field = *selector.steps[i];
        field->offset += base;
    }
    return true;
}

enum cf_status goc_find_field(const struct goc_type *type, const char *paths, struct goc_field *out)
{
    for (struct goc_alternatives path = { paths }; type != NULL && goc_next_alternative(&path);) {
        struct goc_field field = { .type = type };
        bool found = true;
        for (char *rest = path.name; found && rest != NULL;)
            found = enter_member(&field, strsep(&rest, "."));
        if (found) {
            *out = field;
            return CF_OK;
        }
    }
    return CF_NOT_FOUND;
}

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

/* An atomic.Pointer[T] holds an unsafe.Pointer. Its first field, an empty array of *T, says what that points to. */
static const struct goc_type *wrapped_type(const struct goc_type *wrapper, const struct goc_type *held)
{
    const struct goc_type *first = goc_type_parts(wrapper)->fields[0].type;
    if (held->kind != GOC_KIND_UNSAFE_POINTER || first->kind != GOC_KIND_ARRAY)
        return held;
    const struct goc_type *pointer = goc_type_parts(first)->elem;
    return pointer != NULL && pointer->kind == GOC_KIND_POINTER && pointer->size == held->size ? pointer : held;
}

struct goc_field goc_unwrap_field(struct goc_field field)
{
    struct goc_field inner = field;
    for (int depth = 0; depth < MAX_WRAPPING; depth++) {
        const struct goc_field *only = only_field(inner.type);
        if (only == NULL)
            break;
        inner.offset += only->offset;
        inner.type = wrapped_type(inner.type, only->type);
    }
    return goc_scalar_width(inner.type) != 0 ? inner : field;
}

#include "analyzer/runtime/data/follow.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/strings.h"

enum {
    MAX_WRAPPERS = 8,
    MAX_LOADS = 7,
    MAX_FIELD_NAME = 64
};

/* What a path comes to for one type: offsets, with the load of a pointer between each two. */
struct binding {
    const struct goc_type *type; /* where it ends; NULL if the type has no such path */
    const char *rest;            /* if it ends at an interface, the names that go on in the value there; else NULL */
    const char *others;          /* the paths after this one, or NULL */
    size_t loads;
    uint64_t offsets[MAX_LOADS + 1];
};

/* What an atomic wrapper holds. False for other types. */
static bool find_held(const struct goc_type *type, struct goc_field *out)
{
    if (type->kind != GOC_KIND_STRUCT || type->name[0] != 's' || !cf_has_prefix(type->name, "sync/atomic."))
        return false;
    const struct goc_type_parts *parts = goc_type_parts(type);
    *out = parts->field_count == 1 ? parts->fields[0] : goc_unwrap_field((struct goc_field){ .type = type });
    return out->type != type;
}

static bool enter(struct binding *b, const struct goc_field *field)
{
    if (b->type->kind == GOC_KIND_POINTER && b->loads++ == MAX_LOADS)
        return false;
    b->offsets[b->loads] += field->offset;
    b->type = field->type;
    return true;
}

static bool bind_name(struct binding *b, const char *name, size_t length)
{
    char word[MAX_FIELD_NAME] = "";
    memcpy(word, name, CF_MIN(length, sizeof word - 1));
    struct goc_selector selector;
    struct goc_field held;
    for (int i = 0; b->type->kind == GOC_KIND_INTERFACE || !goc_find_selector(b->type, word, &selector); i++) {
        if (b->type->kind == GOC_KIND_INTERFACE) {
            b->rest = name;
            return true;
        }
        if (i == MAX_WRAPPERS || !find_held(b->type, &held) || !enter(b, &held))
            return false;
    }
    for (size_t i = 0; i < selector.count; i++)
        if (!enter(b, selector.steps[i]))
            return false;
    return true;
}

static bool bind_path(struct binding *b, const char *path)
{
    for (size_t length;; path += length + 1) {
        length = strcspn(path, ".|");
        if (!bind_name(b, path, length))
            return false;
        if (b->rest != NULL || path[length] != '.')
            return true;
    }
}

/* The first of `paths` that the type has, or may have behind an interface. */
__attribute__((noinline)) static const struct binding *bind(struct goc_runtime *rt, const struct goc_type *type,
                                                            const char *paths, bool only_first, uint64_t key)
{
    static const struct binding absent;
    const struct binding *kept = &absent;
    while (paths != NULL && kept == &absent) {
        const char *bar = only_first ? NULL : strchr(paths, '|');
        struct binding b = { type, .others = bar != NULL ? bar + 1 : NULL };
        if (bind_path(&b, paths))
            kept = cf_arena_copy(&rt->query->kept, &b, sizeof b);
        paths = b.others;
    }
    return kept != NULL && cf_map_put(&rt->query->kept, &rt->bound_paths, key, kept) == CF_OK ? kept : NULL;
}

/* Most values are in memory. One that is not can still have a pointer that leads there. */
static inline enum cf_status walk(const struct binding *b, struct goc_value *value)
{
    const struct cf_mem *mem = value->rt->mem;
    if (value->bytes != NULL && b->loads == 0) {
        *value = goc_value_part(*value, b->type, b->offsets[0]);
        return CF_OK;
    }
    cf_addr addr = value->addr;
    for (size_t i = 0; i < b->loads; i++) {
        CF_TRY(i == 0 && value->bytes != NULL ? goc_read_bits(*value, b->offsets[0], mem->word_size, &addr)
                                              : cf_mem_word(mem, addr + b->offsets[i], &addr));
        if (addr == 0)
            return CF_NIL;
    }
    *value = goc_value_at(value->rt, b->type, addr + b->offsets[b->loads]);
    return CF_OK;
}

/* Sets `others` to the paths that are left to try. */
static inline enum cf_status follow_first(struct goc_value *value, const char *paths, const char **others)
{
    for (bool is_rest = false;; is_rest = true) {
        uint64_t key = cf_hash_mix(cf_hash_mix(is_rest, (uintptr_t)value->type), (uintptr_t)paths);
        const struct binding *b = cf_map_get(&value->rt->bound_paths, key);
        if (b == NULL && (b = bind(value->rt, value->type, paths, is_rest, key)) == NULL)
            return CF_NO_MEMORY;
        *others = is_rest ? *others : b->others;
        CF_TRY(b->type != NULL ? walk(b, value) : CF_NOT_FOUND);
        if (b->rest == NULL)
            return CF_OK;
        /* No dynamic value is an interface, but an atomic.Value can hold itself. */
        if (is_rest && b->rest == paths)
            return CF_NOT_FOUND;
        paths = b->rest;
        *value = goc_dynamic_value(*value);
        CF_TRY(value->status);
    }
}

struct goc_value goc_follow(struct goc_value value, const char *paths)
{
    while (value.status == CF_OK) {
        struct goc_value field = value;
        enum cf_status status = follow_first(&field, paths, &paths);
        if (status == CF_OK)
            return field;
        if (status != CF_NOT_FOUND || paths == NULL)
            return goc_failed_value(value.rt, status);
    }
    return value;
}

struct goc_value goc_referent(struct goc_value value)
{
    struct goc_field held;
    for (int i = 0; i < MAX_WRAPPERS && value.status == CF_OK; i++) {
        if (value.type->kind == GOC_KIND_POINTER)
            value = goc_deref(value);
        else if (value.type->kind == GOC_KIND_INTERFACE)
            value = goc_dynamic_value(value);
        else if (find_held(value.type, &held))
            value = goc_value_part(value, held.type, held.offset);
        else
            break;
    }
    return value;
}

enum cf_status goc_follow_int(struct goc_value value, const char *paths, int64_t *out)
{
    return goc_read_int(goc_follow(value, paths), out);
}

enum cf_status goc_follow_optional(struct goc_value value, const char *paths, int64_t *out)
{
    CF_TRY(value.status);
    struct goc_value field = goc_follow(value, paths);
    *out = 0;
    return field.status != CF_NOT_FOUND ? goc_read_int(field, out) : CF_OK;
}

enum cf_status goc_require_text(struct goc_value record, const char *paths, const char **out)
{
    CF_TRY(goc_read_string(goc_follow(record, paths), out));
    *out = **out != '\0' ? *out : NULL;
    return CF_OK;
}

const char *goc_follow_text(struct goc_value value, const char *paths)
{
    const char *text;
    return goc_require_text(value, paths, &text) == CF_OK ? text : NULL;
}

cf_addr goc_follow_addr(struct goc_value value, const char *paths)
{
    struct goc_value referent = goc_referent(goc_follow(value, paths));
    return goc_has_address(referent) ? referent.addr : 0;
}

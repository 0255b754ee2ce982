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

/* NULL when out of memory. */
static inline const struct binding *binding_of(struct goc_runtime *rt, const struct goc_type *type, const char *paths,
                                               bool only_first)
{
    uint64_t key = cf_hash_mix(cf_hash_mix(only_first, (uintptr_t)type), (uintptr_t)paths);
    const struct binding *known = cf_map_get(&rt->bound_paths, key);
    return known != NULL ? known : bind(rt, type, paths, only_first, key);
}

/* Moves `addr` along the binding, from load number `first` on. */
static inline enum cf_status walk(const struct cf_mem *mem, const struct binding *b, size_t first, cf_addr *addr)
{
    for (size_t i = first; i < b->loads; i++) {
        CF_TRY(cf_mem_word(mem, *addr + b->offsets[i], addr));
        CF_TRY(*addr != 0 ? CF_OK : CF_NIL);
    }
    *addr += b->offsets[b->loads];
    return CF_OK;
}

/* A value that is not in memory can still have a pointer that leads there. */
static struct goc_value walk_value(struct goc_value value, const struct binding *b)
{
    const struct cf_mem *mem = value.rt->mem;
    bool in_memory = goc_has_address(value);
    if (!in_memory && b->loads == 0)
        return goc_value_part(value, b->type, b->offsets[0]);
    cf_addr addr = value.addr;
    enum cf_status status = in_memory ? CF_OK : goc_read_bits(value, b->offsets[0], mem->word_size, &addr);
    if (status == CF_OK)
        status = in_memory || addr != 0 ? walk(mem, b, !in_memory, &addr) : CF_NIL;
    return status == CF_OK ? goc_value_at(value.rt, b->type, addr) : goc_failed_value(value.rt, status);
}

static struct goc_value follow_binding(struct goc_value value, const struct binding *b)
{
    for (const char *rest = NULL;;) {
        /* No dynamic value is an interface, but an atomic.Value can hold itself. */
        if (b == NULL || b->type == NULL || (rest != NULL && b->rest == rest))
            return goc_failed_value(value.rt, b != NULL ? CF_NOT_FOUND : CF_NO_MEMORY);
        if ((rest = b->rest) == NULL)
            return walk_value(value, b);
        if ((value = goc_dynamic_value(walk_value(value, b))).status != CF_OK)
            return value;
        b = binding_of(value.rt, value.type, rest, true);
    }
}

/* The first case is that of most paths, and copies no value. */
struct goc_value goc_follow(struct goc_value value, const char *paths)
{
    if (value.status != CF_OK)
        return value;
    const struct binding *b = binding_of(value.rt, value.type, paths, false);
    cf_addr addr = value.addr;
    if (b != NULL && b->type != NULL && b->rest == NULL && value.bytes == NULL &&
        walk(value.rt->mem, b, 0, &addr) == CF_OK)
        return goc_value_at(value.rt, b->type, addr);
    struct goc_value field = follow_binding(value, b);
    return field.status == CF_NOT_FOUND && b != NULL && b->others != NULL ? goc_follow(value, b->others) : field;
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

static void prefetch_at(const struct cf_mem *mem, const cf_addr *addrs, size_t count, uint64_t offset)
{
    const uint8_t *bytes;
    for (size_t i = 0; i < count; i++)
        if (cf_mem_in_largest(mem, addrs[i] + offset, 1) && cf_mem_view(mem, addrs[i] + offset, 1, &bytes) == CF_OK)
            __builtin_prefetch(bytes);
}

/* Replaces each by the pointer at `offset` in it. Only the heap of a core is worth it. */
static void load_at(const struct cf_mem *mem, cf_addr *addrs, size_t count, uint64_t offset)
{
    prefetch_at(mem, addrs, count, offset);
    for (size_t i = 0; i < count; i++)
        if (!cf_mem_in_largest(mem, addrs[i] + offset, 1) || cf_mem_word(mem, addrs[i] + offset, &addrs[i]) != CF_OK)
            addrs[i] = 0;
}

/* All interfaces are taken to hold a pointer of the type that the first holds. */
void goc_prefetch_path(struct goc_runtime *rt, const struct goc_type *type, const cf_addr *objects, size_t count,
                       const char *path)
{
    cf_addr addrs[GOC_PREFETCH_BATCH];
    memcpy(addrs, objects, count * sizeof *addrs);
    for (int i = 0; i < MAX_WRAPPERS && count > 0 && path != NULL; i++) {
        const struct binding *b = binding_of(rt, type, path, true);
        if (b == NULL || b->type == NULL)
            return;
        for (size_t load = 0; load < b->loads; load++)
            load_at(rt->mem, addrs, count, b->offsets[load]);
        uint64_t offset = b->offsets[b->loads];
        if (b->type->kind == GOC_KIND_INTERFACE && cf_mem_in_largest(rt->mem, addrs[0] + offset, 1)) {
            type = goc_referent(goc_value_at(rt, b->type, addrs[0] + offset)).type;
            offset += rt->mem->word_size;
        }
        if (b->type->kind > GOC_KIND_ARRAY && b->type->kind != GOC_KIND_STRUCT) {
            load_at(rt->mem, addrs, count, offset);
            offset = 0;
        }
        prefetch_at(rt->mem, addrs, count, offset);
        path = b->rest;
    }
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

#include "analyzer/values/expr/type_name.h"

#include "corefile/base/limits.h"

#include <inttypes.h>
#include <stdio.h>

static struct goc_type *derive(struct cf_arena *arena, const char *prefix, struct goc_type type)
{
    type.name = type.parts.elem != NULL ? cf_arena_printf(arena, "%s%s", prefix, type.parts.elem->name) : NULL;
    return type.name != NULL ? cf_arena_copy(arena, &type, sizeof type) : NULL;
}

const struct goc_type *goc_pointer_to(const struct goc_runtime *rt, struct cf_arena *arena, const struct goc_type *elem)
{
    return derive(arena, "*",
                  (struct goc_type){ .kind = GOC_KIND_POINTER, .size = rt->mem->word_size, .parts.elem = elem });
}

const struct goc_type *goc_slice_of(const struct goc_runtime *rt, struct cf_arena *arena, const struct goc_type *elem)
{
    uint64_t size = 3 * (uint64_t)rt->mem->word_size;
    return derive(arena, "[]", (struct goc_type){ .kind = GOC_KIND_SLICE, .size = size, .parts.elem = elem });
}

struct goc_type *goc_array_of(struct cf_arena *arena, const struct goc_type *elem, uint64_t length)
{
    struct goc_type array = { .kind = GOC_KIND_ARRAY, .parts = { .elem = elem, .length = length } };
    if (elem == NULL || __builtin_mul_overflow(elem->size, length, &array.size))
        return NULL;
    char prefix[24];
    (void)snprintf(prefix, sizeof prefix, "[%" PRIu64 "]", length);
    return derive(arena, prefix, array);
}

/* NULL too if it could be in several packages. */
static const struct goc_type *find_by_package_name(struct goc_runtime *rt, struct cf_arena *arena, const char *name)
{
    const struct goc_type *found = NULL;
    size_t length = strcspn(name, ".");
    const char *path = NULL;
    for (size_t i = 0; (path = goc_package_at(rt->types, i)) != NULL; i++) {
        if (strncmp(cf_base_name(path), name, length) != 0 || cf_base_name(path)[length] != '\0')
            continue;
        const char *whole = cf_arena_printf(arena, "%s%s", path, name + length);
        const struct goc_type *type = whole != NULL ? goc_type_named(rt->types, whole) : NULL;
        if (type != NULL && found != NULL && type != found)
            return NULL;
        found = type != NULL ? type : found;
    }
    return found;
}

/* The linker writes the dots in the last element of an import path as %2e: gopkg.in/yaml%2ev3.Node. */
static const struct goc_type *find_escaped(struct goc_runtime *rt, struct cf_arena *arena, const char *name)
{
    const char *base = cf_base_name(name);
    const char *dot = strchr(base, '.');
    if (dot == NULL || strchr(dot + 1, '.') == NULL)
        return NULL;
    const char *escaped = cf_arena_printf(arena, "%.*s%%2e%s", (int)(dot - name), name, dot + 1);
    const struct goc_type *type = escaped != NULL ? goc_type_named(rt->types, escaped) : NULL;
    return type != NULL || escaped == NULL ? type : find_by_package_name(rt, arena, escaped);
}

static const struct goc_type *spell(struct goc_runtime *rt, struct cf_arena *arena, const char *name, int depth)
{
    static const char *const aliases[][2] = {
        { "byte", "uint8" },
        { "rune", "int32" },
        { "any", "interface {}" },
        { "interface{}", "interface {}" },
    };
    for (size_t i = 0; i < CF_COUNT(aliases); i++)
        name = strcmp(name, aliases[i][0]) == 0 ? aliases[i][1] : name;
    const struct goc_type *type = goc_type_named(rt->types, name);
    if (type != NULL || depth > CF_MAX_NESTING)
        return type;
    if (name[0] == '*')
        return goc_pointer_to(rt, arena, spell(rt, arena, name + 1, depth + 1));
    if (cf_has_prefix(name, "[]"))
        return goc_slice_of(rt, arena, spell(rt, arena, name + 2, depth + 1));
    if (name[0] == '[') {
        char *end = NULL;
        uint64_t length = strtoull(name + 1, &end, 0);
        return *end == ']' ? goc_array_of(arena, spell(rt, arena, end + 1, depth + 1), length) : NULL;
    }
    if (strchr(name, '.') != NULL) {
        type = find_by_package_name(rt, arena, name);
        return type != NULL ? type : find_escaped(rt, arena, name);
    }
    const char *in_main = cf_arena_printf(arena, "main.%s", name);
    return in_main != NULL ? goc_type_named(rt->types, in_main) : NULL;
}

const struct goc_type *goc_type_spelled(struct goc_runtime *rt, struct cf_arena *arena, const char *name)
{
    /* Delve has import paths in quotes, so accept those. */
    char *plain = cf_arena_copy(arena, name, strlen(name));
    if (plain == NULL)
        return NULL;
    size_t length = 0;
    for (const char *at = name; *at != '\0'; at++) {
        if (*at != '"')
            plain[length++] = *at;
    }
    plain[length] = '\0';
    return spell(rt, arena, plain, 0);
}

#include "analyzer/runtime/data/follow.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/strings.h"

enum {
    MAX_WRAPPERS = 8,
    MAX_FIELD_NAME = 64
};

/* Its count is 0 if the type has no such field. */
static const struct goc_selector *selector_of(struct goc_query *query, const struct goc_type *type, const char *name,
                                              size_t length)
{
    static const struct goc_memo memo = { sizeof(struct cf_map) };
    static const struct goc_selector absent;
    struct cf_map *known = goc_memo_get(query, &memo, NULL, NULL);
    if (known == NULL)
        return &absent;
    uint64_t key = cf_hash_mix(cf_hash_mix(0, (uintptr_t)type), (uintptr_t)name);
    const struct goc_selector *selector = cf_map_get(known, key);
    if (selector != NULL)
        return selector;
    char word[MAX_FIELD_NAME] = "";
    memcpy(word, name, CF_MIN(length, sizeof word - 1));
    struct goc_selector found;
    selector = goc_find_selector(type, word, &found) ? cf_arena_copy(&query->kept, &found, sizeof found) : &absent;
    return selector != NULL && cf_map_put(&query->kept, known, key, selector) == CF_OK ? selector : &absent;
}

/* False if it is no interface and no atomic wrapper. */
static bool open_wrapper(struct goc_value *value)
{
    const struct goc_type *type = value->type;
    if (type->kind == GOC_KIND_INTERFACE)
        *value = goc_dynamic_value(*value);
    else if (type->kind != GOC_KIND_STRUCT || !cf_has_prefix(type->name, "sync/atomic."))
        return false;
    else
        *value = strcmp(type->name, "sync/atomic.Value") == 0 ? goc_follow(*value, "v") : goc_unwrap(*value);
    return true;
}

static struct goc_value step(struct goc_value value, const char *name, size_t length)
{
    for (int i = 0; i < MAX_WRAPPERS && value.status == CF_OK; i++) {
        const struct goc_selector *selector = selector_of(value.rt->query, value.type, name, length);
        for (size_t s = 0; s < selector->count; s++) {
            struct goc_value record = value.type->kind == GOC_KIND_POINTER ? goc_deref(value) : value;
            value = goc_value_part(record, selector->steps[s]->type, selector->steps[s]->offset);
        }
        if (selector->count > 0)
            return value;
        if (!open_wrapper(&value))
            break;
    }
    return value.status != CF_OK ? value : goc_failed_value(value.rt, CF_NOT_FOUND);
}

struct goc_value goc_follow(struct goc_value value, const char *paths)
{
    struct goc_value field = value;
    for (const char *name = paths;;) {
        const char *end = name;
        while (*end != '\0' && *end != '.' && *end != '|')
            end++;
        field = step(field, name, (size_t)(end - name));
        if (*end == '\0' || (*end == '|' && field.status != CF_NOT_FOUND))
            return field;
        field = *end == '|' ? value : field;
        name = end + 1;
    }
}

struct goc_value goc_referent(struct goc_value value)
{
    for (int i = 0; i < MAX_WRAPPERS && value.status == CF_OK; i++) {
        if (value.type->kind == GOC_KIND_POINTER)
            value = goc_deref(value);
        else if (!open_wrapper(&value))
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

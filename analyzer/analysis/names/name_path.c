#include "analyzer/analysis/names/name_path.h"

#include "analyzer/values/format/format.h"
#include "corefile/base/limits.h"
#include "corefile/base/text.h"

#include <inttypes.h>

struct spelling {
    struct goc_runtime *rt;
    struct cf_text text;
    struct cf_text plain;
    const struct goc_type *enclosing; /* the struct that the last step entered */
    const char *field;
};

static void append(struct spelling *s, const char *before, const char *text)
{
    cf_text_printf(&s->text, "%s%s", before, text);
    cf_text_printf(&s->plain, "%s%s", before, text);
}

static void append_index(struct spelling *s, uint64_t index)
{
    cf_text_printf(&s->text, "[%" PRIu64 "]", index);
    cf_text_printf(&s->plain, "[%" PRIu64 "]", index);
    s->enclosing = NULL;
}

static const struct goc_field *field_at(const struct goc_type *type, uint64_t offset)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    for (size_t i = 0; i < parts->field_count; i++)
        if (offset >= parts->fields[i].offset && offset - parts->fields[i].offset < parts->fields[i].type->size)
            return &parts->fields[i];
    return NULL;
}

/* Atomic wrappers are left out of a path, as a call of Load would be. */
static bool append_inner(struct spelling *s, const struct goc_name_path *path, uint64_t offset, const char *type_name)
{
    const struct goc_type *type = path->value.type;
    if (path->link == GOC_PATH_SLICE) {
        append_index(s, offset / type->size);
        offset %= type->size;
    }
    for (int depth = 0; depth < CF_MAX_NESTING; depth++) {
        if (type_name != NULL && offset == 0 && strcmp(type->name, type_name) == 0)
            return true;
        const struct goc_field *field = type->kind == GOC_KIND_STRUCT ? field_at(type, offset) : NULL;
        const struct goc_type *elem = type->kind == GOC_KIND_ARRAY ? goc_type_parts(type)->elem : NULL;
        if (field != NULL && !cf_has_prefix(type->name, "sync/atomic.")) {
            append(s, ".", field->name);
            s->enclosing = type;
            s->field = field->name;
            offset -= field->offset;
            type = field->type;
        } else if (elem != NULL && elem->size != 0) {
            append_index(s, offset / elem->size);
            offset %= elem->size;
            type = elem;
        } else {
            break;
        }
    }
    return type_name == NULL;
}

static void append_path(struct spelling *s, const struct goc_name_path *path)
{
    static const struct goc_format_limits key_limits = { .depth = 1, .length = 4, .text = 40, .total = 60 };
    if (path->link == GOC_PATH_ROOT) {
        append(s, "", path->root.text);
        return;
    }
    append_path(s, path->parent);
    append_inner(s, path->parent, path->slot, NULL);
    if (path->link == GOC_PATH_MAP) {
        cf_text_printf(&s->text, "[%s]", goc_format_value(s->text.arena, path->key, &key_limits));
        cf_text_printf(&s->plain, "[…]");
        s->enclosing = NULL;
    }
}

const struct goc_name *goc_spell_path(struct goc_runtime *rt, const struct goc_name_path *path, uint64_t offset,
                                      const char *type_name)
{
    struct spelling s = { rt, cf_text_begin(rt->query->arena), cf_text_begin(rt->query->arena) };
    append_path(&s, path);
    if (!append_inner(&s, path, offset, type_name))
        return NULL;
    while (path->parent != NULL)
        path = path->parent;
    struct goc_name name = path->root;
    name.text = cf_text_finish(&s.text);
    name.plain = cf_text_finish(&s.plain);
    if (s.enclosing != NULL && !cf_has_prefix(s.enclosing->name, "struct "))
        name.member = cf_arena_printf(rt->query->arena, "%s.%s", s.enclosing->name, s.field);
    return name.text != NULL && name.plain != NULL ? cf_arena_copy(rt->query->arena, &name, sizeof name) : NULL;
}

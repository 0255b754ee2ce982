/* No Unwrap method can be run. One is taken to give the struct's error field, or its slice of errors. */
#include "analyzer/analysis/crash/error_chain.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/values/format/error_text.h"
#include "analyzer/values/format/format.h"
#include "corefile/base/limits.h"

enum {
    MAX_LINKS = CF_MAX_NESTING,
    MAX_EMBEDDING = 3
};

static bool holds_errors(const struct goc_type *type)
{
    type = type->kind == GOC_KIND_SLICE ? goc_type_parts(type)->elem : type;
    return type->kind == GOC_KIND_INTERFACE && strcmp(type->name, "error") == 0;
}

static bool is_usual_name(const char *name)
{
    return strcasecmp(name, "err") == 0 || strcasecmp(name, "cause") == 0 || strcasecmp(name, "errs") == 0;
}

static bool find_wrapped(struct goc_runtime *rt, struct goc_value value, int embedding, struct goc_value *out)
{
    value = value.type->kind == GOC_KIND_POINTER ? goc_deref(value) : value;
    if (value.status != CF_OK)
        return false;
    *out = value;
    if (value.type->kind != GOC_KIND_STRUCT)
        return holds_errors(value.type);
    const struct goc_type_parts *parts = goc_type_parts(value.type);
    const struct goc_field *embedded = NULL;
    size_t count = 0;
    for (size_t i = 0; i < parts->field_count; i++) {
        const struct goc_field *field = &parts->fields[i];
        embedded = field->embedded && embedded == NULL ? field : embedded;
        if (!holds_errors(field->type))
            continue;
        count++;
        *out = goc_value_part(value, field->type, field->offset);
        if (is_usual_name(field->name))
            return true;
    }
    if (count == 0 && embedded != NULL && embedding < MAX_EMBEDDING)
        return find_wrapped(rt, goc_value_part(value, embedded->type, embedded->offset), embedding + 1, out);
    return count == 1;
}

static bool is_told_by_message(struct goc_types *types, const struct goc_type *type)
{
    bool has_text = goc_type_has_method(types, type, "Error") || goc_type_has_method(types, type, "String");
    return (!has_text && (type->kind < GOC_KIND_ARRAY || type->kind == GOC_KIND_STRING)) ||
           goc_is_in_package(type->name + (type->name[0] == '*'), "runtime");
}

static enum cf_status add_link(struct goc_runtime *rt, struct goc_value value, unsigned depth,
                               struct goc_error_chain *chain)
{
    if (value.status != CF_OK || chain->links.len == MAX_LINKS)
        return CF_OK;
    const char *name = value.type->name;
    struct cf_text message = cf_text_begin(rt->query->arena);
    struct goc_error_link link = {
        .value = value,
        .depth = depth,
        .message = goc_append_error(value, &message) == CF_OK ? cf_text_finish(&message) : NULL,
        .only_wraps = cf_has_prefix(name, "*fmt.wrapError") || strcmp(name, "*errors.joinError") == 0,
    };
    CF_TRY(CF_PUSH(rt->query->arena, &chain->links, link));
    if (depth == 0)
        chain->told_by_message = is_told_by_message(rt->types, value.type);
    struct goc_value wrapped;
    if (!goc_type_has_method(rt->types, value.type, "Unwrap") || !find_wrapped(rt, value, 0, &wrapped))
        return CF_OK;
    struct goc_elements errors = { wrapped, 1 };
    if (wrapped.type->kind == GOC_KIND_SLICE && goc_read_elements(wrapped, &errors) != CF_OK)
        return CF_OK;
    chain->branches = chain->branches || errors.count > 1;
    for (uint64_t i = 0; i < CF_MIN(errors.count, (uint64_t)MAX_LINKS); i++)
        CF_TRY(add_link(rt, goc_dynamic_value(goc_element(&errors, i)), depth + 1, chain));
    return CF_OK;
}

enum cf_status goc_read_error_chain(struct goc_runtime *rt, cf_addr eface, struct goc_error_chain *out)
{
    *out = (struct goc_error_chain){ 0 };
    return eface != 0 ? add_link(rt, goc_dynamic_value(goc_eface_at(rt, eface)), 0, out) : CF_OK;
}

static const char *text_of(struct goc_runtime *rt, struct goc_value value, enum goc_typing typing, unsigned depth)
{
    struct goc_format_limits limits = goc_brief_limits;
    limits.typing = typing;
    limits.depth = depth;
    return goc_format_value(rt->query->arena, value, &limits);
}

void goc_format_links(struct goc_runtime *rt, struct goc_error_chain *chain)
{
    CF_EACH (link, &chain->links)
        link->text = text_of(rt, link->value, GOC_TYPE_DECLARED, goc_brief_limits.depth);
}

void goc_outline_links(struct goc_runtime *rt, struct goc_error_chain *chain)
{
    CF_EACH (link, &chain->links) {
        bool wraps = link + 1 < chain->links.items + chain->links.len && link[1].depth > link->depth;
        if (wraps && link->only_wraps)
            continue;
        struct goc_value pointee = goc_deref(link->value);
        link->outline = text_of(rt, pointee.status == CF_OK ? pointee : link->value, GOC_TYPE_IMPLIED,
                                wraps ? 1 : goc_brief_limits.depth);
    }
}

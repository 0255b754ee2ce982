#include "analyzer/values/variables/variables.h"

static const struct goc_scope empty_scope;

const struct goc_scope *goc_scope_at(struct goc_runtime *rt, const struct goc_site *site)
{
    static const struct goc_memo scopes_memo = { sizeof(struct cf_map), NULL };
    struct cf_map *scopes = goc_memo_get(rt->query, &scopes_memo, rt, NULL);
    if (scopes == NULL)
        return &empty_scope;
    struct goc_scope *scope = cf_map_get(scopes, site->pc);
    if (scope != NULL)
        return scope;
    scope = CF_NEW(rt->query->arena, struct goc_scope, 1);
    if (scope == NULL || cf_map_put(rt->query->arena, scopes, site->pc, scope) != CF_OK)
        return &empty_scope;
    if (goc_read_scope(rt->types, site, rt->query->arena, scope) != CF_OK)
        *scope = empty_scope;
    return scope;
}

const struct goc_type *goc_closure_type(struct goc_runtime *rt, cf_addr code)
{
    static const struct goc_memo closures_memo = { sizeof(struct cf_map), NULL };
    struct cf_map *closures = goc_memo_get(rt->query, &closures_memo, rt, NULL);
    if (closures == NULL)
        return NULL;
    struct goc_type *type = cf_map_get(closures, code);
    if (type == NULL) {
        struct goc_func func;
        if (!goc_func_at(rt->program, code, &func) || func.entry != code)
            return NULL;
        type = CF_NEW(rt->query->arena, struct goc_type, 1);
        if (type == NULL || cf_map_put(rt->query->arena, closures, code, type) != CF_OK ||
            goc_read_closure(rt->types, &func, rt->query->arena, type) != CF_OK)
            return NULL;
    }
    return type->parts.field_count > 0 ? type : NULL;
}

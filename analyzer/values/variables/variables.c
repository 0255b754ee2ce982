#include "analyzer/values/variables/variables.h"

struct at_site {
    struct goc_runtime *rt;
    const struct goc_site *site;
};

static enum cf_status read_scope(void *input, void *result)
{
    const struct at_site *at = input;
    return goc_read_scope(at->rt->types, at->site, at->rt->query->arena, result);
}

const struct goc_scope *goc_scope_at(struct goc_runtime *rt, const struct goc_site *site)
{
    static const struct goc_memo memo = { sizeof(struct goc_scope), read_scope };
    static const struct goc_scope empty;
    const struct goc_scope *scope = goc_memo_at(rt->query, &memo, site->pc, &(struct at_site){ rt, site }, NULL);
    return scope != NULL ? scope : &empty;
}

bool goc_is_mixed_up(const struct goc_scope *scope, const struct goc_variable *argument)
{
    CF_EACH (other, &scope->variables) {
        if (other != argument && other->role == GOC_ROLE_ARGUMENT && other->call == argument->call &&
            other->type == argument->type && other->piece_count > 0 && argument->piece_count > 0 &&
            other->pieces->size > 0 && other->pieces->storage == argument->pieces->storage &&
            other->pieces->where == argument->pieces->where)
            return true;
    }
    return false;
}

struct at_code {
    struct goc_runtime *rt;
    cf_addr code;
};

static enum cf_status read_closure(void *input, void *result)
{
    const struct at_code *at = input;
    struct goc_func func;
    if (!goc_func_at(at->rt->program, at->code, &func) || func.entry != at->code)
        return CF_NOT_FOUND;
    return goc_read_closure(at->rt->types, &func, at->rt->query->arena, result);
}

const struct goc_type *goc_closure_type(struct goc_runtime *rt, cf_addr code)
{
    static const struct goc_memo memo = { sizeof(struct goc_type), read_closure };
    const struct goc_type *type = goc_memo_at(rt->query, &memo, code, &(struct at_code){ rt, code }, NULL);
    return type != NULL && goc_type_parts(type)->field_count > 0 ? type : NULL;
}

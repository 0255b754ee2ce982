#include "analyzer/runtime/access/runtime.h"

#include "analyzer/runtime/access/alternatives.h"

enum cf_status goc_constant(struct goc_runtime *rt, const char *names, int64_t *out)
{
    for (struct goc_alternatives each = { names }; goc_next_alternative(&each);)
        if (goc_constant_named(rt->types, each.name, out) == CF_OK)
            return CF_OK;
    return CF_NOT_FOUND;
}

const struct goc_type *goc_runtime_type(struct goc_runtime *rt, const char *names)
{
    const struct goc_type *type = NULL;
    for (struct goc_alternatives each = { names }; type == NULL && goc_next_alternative(&each);)
        type = goc_type_named(rt->types, each.name);
    return type;
}

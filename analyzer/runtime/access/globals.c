#include "analyzer/runtime/access/globals.h"

#include "analyzer/runtime/access/alternatives.h"
#include "analyzer/runtime/access/locate.h"

struct goc_value goc_global(struct goc_runtime *rt, const char *names)
{
    for (struct goc_alternatives each = { names }; goc_next_alternative(&each);) {
        struct goc_global global;
        if (goc_global_named(rt->types, each.name, &global) != CF_OK || global.type == NULL)
            continue;
        if (global.addr != 0 || goc_locate_global(rt, &global, &global.addr) == CF_OK)
            return goc_value_at(rt, global.type, global.addr);
    }
    return goc_failed_value(rt, CF_NOT_FOUND);
}

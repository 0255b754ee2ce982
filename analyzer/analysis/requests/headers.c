#include "analyzer/analysis/requests/headers.h"

#include "analyzer/runtime/data/maps.h"
#include "analyzer/runtime/data/strings.h"
#include "analyzer/values/format/context.h"

enum {
    MAX_HEADERS = 256 /* names, and values of each */
};

struct walk {
    struct goc_value header;
    const struct goc_header_visitor *visitor;
    size_t count;
};

static enum cf_status visit_header(void *state, cf_addr key, cf_addr elem)
{
    struct walk *walk = state;
    struct goc_runtime *rt = walk->header.rt;
    const char *name;
    struct goc_elements values;
    CF_TRY(++walk->count <= MAX_HEADERS ? goc_read_string(goc_string_at(rt, key), &name) : CF_LIMIT);
    if (!walk->visitor->wants(name))
        return CF_OK;
    CF_TRY(goc_read_elements(goc_value_at(rt, goc_type_parts(walk->header.type)->elem, elem), &values));
    for (uint64_t i = 0; i < values.count; i++) {
        const char *value;
        CF_TRY(i < MAX_HEADERS ? goc_read_string(goc_element(&values, i), &value) : CF_LIMIT);
        walk->visitor->visit(walk->visitor->context, name, value);
    }
    return CF_OK;
}

/* grpc-go keeps a call's metadata in its context. */
static struct goc_value header_of(const struct goc_request *request)
{
    struct goc_value context = goc_referent(request->context);
    for (int i = 0; request->kind == GOC_GRPC_SERVER && i < GOC_MAX_CONTEXT_CHAIN && context.status == CF_OK; i++) {
        struct goc_value value = goc_referent(goc_follow(context, "val"));
        if (goc_is_type(value, "google.golang.org/grpc/metadata.MD"))
            return value;
        context = goc_parent_context(context);
    }
    return request->header;
}

enum cf_status goc_visit_headers(const struct goc_request *request, const struct goc_header_visitor *visitor)
{
    struct walk walk = { header_of(request), visitor };
    cf_addr map;
    if (walk.header.type->kind != GOC_KIND_MAP)
        return CF_OK;
    CF_TRY(goc_read_word(walk.header, 0, &map));
    return goc_map_walk(walk.header.rt, walk.header.type, map, &(struct goc_map_visitor){ NULL, visit_header, &walk });
}

/* The contexts of requests and goroutines, as reports show them. */
#include "analyzer/analysis/lookup/stack_contexts.h"
#include "analyzer/analysis/requests/requests.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/runtime/data/strings.h"
#include "analyzer/values/format/secrets.h"

enum {
    MIN_SECRET = 6,
    MAX_HEADERS = 256
};

struct comparison {
    struct goc_value header;
    struct goc_flat_context *context;
    size_t count;
};

static void conceal_repeats(struct goc_flat_context *context, const char *secret)
{
    CF_EACH (value, &context->values)
        if (value->is_string && strlen(value->text) >= MIN_SECRET &&
            (strstr(secret, value->text) != NULL || (strlen(secret) >= MIN_SECRET && strstr(value->text, secret))))
            value->text = GOC_CONCEALED;
}

static enum cf_status compare_header(void *state, cf_addr key, cf_addr elem)
{
    struct comparison *c = state;
    struct goc_runtime *rt = c->header.rt;
    struct goc_value values = goc_value_at(rt, goc_type_parts(c->header.type)->elem, elem);
    const char *text;
    CF_TRY(++c->count <= MAX_HEADERS ? goc_read_string(goc_string_at(rt, key), &text) : CF_LIMIT);
    if (!goc_names_secret(text))
        return CF_OK;
    for (uint64_t i = 0; i < MAX_HEADERS && goc_read_string(goc_index(values, i), &text) == CF_OK; i++)
        conceal_repeats(c->context, text);
    return CF_OK;
}

/* grpc-go keeps a call's metadata in its context. */
static struct goc_value header_of(const struct goc_request *request)
{
    struct goc_value context = request->context;
    for (int i = 0; request->kind == GOC_GRPC_SERVER && i < GOC_MAX_CONTEXT_CHAIN && context.status == CF_OK; i++) {
        struct goc_value value = goc_referent(goc_follow(context, "val"));
        if (goc_is_type(value, "google.golang.org/grpc/metadata.MD"))
            return value;
        context = goc_parent_context(context);
    }
    return request->header;
}

static const struct goc_flat_context *flatten(struct goc_value context, const struct goc_request *serves)
{
    struct cf_arena *arena = context.rt->query->arena;
    struct goc_flat_context *flat = CF_NEW(arena, struct goc_flat_context, 1);
    if (flat == NULL || goc_flatten_context(context, arena, flat) != CF_OK)
        return NULL;
    if (serves == NULL || flat->values.len == 0)
        return flat;
    struct comparison comparison = { header_of(serves), flat };
    cf_addr map;
    if (comparison.header.type->kind != GOC_KIND_MAP || goc_read_word(comparison.header, 0, &map) != CF_OK)
        return flat;
    struct goc_map_visitor visitor = { NULL, compare_header, &comparison };
    /* What could not be compared may be a credential. */
    if (goc_map_walk(context.rt, comparison.header.type, map, &visitor) != CF_OK)
        CF_EACH (value, &flat->values)
            value->text = value->is_string ? GOC_CONCEALED : value->text;
    return flat;
}

const struct goc_flat_context *goc_request_context(struct goc_runtime *rt, const struct goc_request *request)
{
    if (!goc_is_incoming(request))
        return flatten(request->context.status == CF_OK || request->kind != GOC_SQL
                           ? request->context
                           : goc_context_of(rt, request->goroutine),
                       request->parent);
    struct goc_value context = goc_context_below(rt, request->goroutine, request->context);
    /* The handler's own copy may have been collected, while its first worker still has a descendant. */
    if (context.addr == request->context.addr && request->workers.len > 0)
        context = goc_context_below(rt, request->workers.items[0], request->context);
    return flatten(context, request);
}

const struct goc_flat_context *goc_goroutine_context(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                                     const struct goc_request *serves)
{
    if (serves != NULL && serves->goroutine->id == goroutine->id)
        return goc_request_context(rt, serves);
    return flatten(goc_context_of(rt, goroutine), serves);
}

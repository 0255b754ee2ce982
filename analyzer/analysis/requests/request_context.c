/* The contexts of requests and goroutines, as reports show them. */
#include "analyzer/analysis/lookup/stack_contexts.h"
#include "analyzer/analysis/requests/headers.h"
#include "analyzer/analysis/requests/requests.h"
#include "analyzer/values/format/secrets.h"

enum {
    MIN_SECRET = 6
};

static void conceal_repeats(void *flat, const char *name, const char *secret)
{
    (void)name;
    struct goc_flat_context *context = flat;
    CF_EACH (value, &context->values)
        if (value->is_string && strlen(value->text) >= MIN_SECRET &&
            (strstr(secret, value->text) != NULL || (strlen(secret) >= MIN_SECRET && strstr(value->text, secret))))
            value->text = GOC_CONCEALED;
}

static const struct goc_flat_context *flatten(struct goc_value context, const struct goc_request *serves)
{
    struct cf_arena *arena = context.rt->query->arena;
    struct goc_flat_context *flat = CF_NEW(arena, struct goc_flat_context, 1);
    if (flat == NULL || goc_flatten_context(context, arena, flat) != CF_OK)
        return NULL;
    if (serves == NULL || flat->values.len == 0)
        return flat;
    /* What could not be compared may be a credential. */
    if (goc_visit_headers(serves, &(struct goc_header_visitor){ goc_names_secret, conceal_repeats, flat }) != CF_OK)
        CF_EACH (value, &flat->values)
            value->text = value->is_string ? GOC_CONCEALED : value->text;
    return flat;
}

const struct goc_flat_context *goc_request_context(struct goc_runtime *rt, const struct goc_request *request)
{
    struct goc_value own = goc_referent(request->context);
    if (!goc_is_incoming(request))
        return flatten(own.status == CF_OK || request->kind != GOC_SQL ? own : goc_context_of(rt, request->goroutine),
                       request->parent);
    struct goc_value context = goc_context_below(rt, request->goroutine, own);
    /* The handler's own copy may have been collected, while its first worker still has a descendant. */
    if (context.addr == own.addr && request->workers.len > 0)
        context = goc_context_below(rt, request->workers.items[0], own);
    return flatten(context, request);
}

const struct goc_flat_context *goc_goroutine_context(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                                     const struct goc_request *serves)
{
    if (serves != NULL && serves->goroutine->id == goroutine->id)
        return goc_request_context(rt, serves);
    return flatten(goc_context_of(rt, goroutine), serves);
}

/* Groups requests by what they ask for. */
#include "analyzer/report/requests/view.h"
#include "corefile/base/text.h"

enum {
    MIN_HEX_ID = 8
};

/* One piece of a URL's path. */
struct segment {
    size_t length;
    uint64_t hash; /* the same for all ids */
    bool is_id;    /* a number, a hash or a UUID */
};

static struct segment segment_at(const char *at)
{
    struct segment segment = { 0 };
    size_t digits = 0;
    bool is_hex = true;
    for (char c; (c = at[segment.length]) != '\0' && c != '/' && c != '?' && c != '#'; segment.length++) {
        bool is_digit = c >= '0' && c <= '9';
        digits += is_digit;
        is_hex &= is_digit || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F') || c == '-';
        segment.hash = cf_hash_mix(segment.hash, (uint8_t)c);
    }
    segment.is_id = is_hex && digits > 0 && (digits == segment.length || segment.length >= MIN_HEX_ID);
    segment.hash = segment.is_id ? 1 : segment.hash;
    return segment;
}

/* Gives a key for the route, and spells it if `out` is not NULL. */
static uint64_t read_route(const struct goc_request *request, struct cf_text *out)
{
    uint64_t key = cf_hash_mix(request->method != NULL ? cf_hash_text(request->method) : 0, request->kind);
    for (const char *at = request->url; at != NULL; at = *at == '/' ? at + 1 : NULL) {
        struct segment segment = segment_at(at);
        key = cf_hash_mix(key + 1, segment.hash);
        if (out != NULL)
            cf_text_printf(out, "%s%.*s%s", segment.is_id ? "{id}" : "", segment.is_id ? 0 : (int)segment.length, at,
                           at[segment.length] == '/' ? "/" : "");
        at += segment.length;
    }
    if (request->url != NULL || request->statement == NULL)
        return key;
    if (out != NULL)
        cf_text_printf(out, "%s", request->statement);
    return cf_hash_mix(key, cf_hash_text(request->statement));
}

static int compare_members(const void *left, const void *right)
{
    const struct goc_request *a = *(struct goc_request *const *)left;
    const struct goc_request *b = *(struct goc_request *const *)right;
    return a->age != b->age ? CF_ORDER(b->age, a->age) : CF_ORDER(a->goroutine->id, b->goroutine->id);
}

static bool is_in_order(const goc_request_vec *members)
{
    for (size_t i = 1; i < members->len; i++)
        if (compare_members(&members->items[i - 1], &members->items[i]) > 0)
            return false;
    return true;
}

static int compare_routes(const void *left, const void *right)
{
    const struct goc_route *a = *(struct goc_route *const *)left;
    const struct goc_route *b = *(struct goc_route *const *)right;
    const struct goc_request *x = a->members.items[0];
    const struct goc_request *y = b->members.items[0];
    if (goc_is_incoming(x) != goc_is_incoming(y))
        return goc_is_incoming(x) ? -1 : 1;
    if (x->age != y->age)
        return CF_ORDER(y->age, x->age);
    if (a->members.len != b->members.len)
        return CF_ORDER(b->members.len, a->members.len);
    return x->goroutine != y->goroutine ? CF_ORDER(x->goroutine->id, y->goroutine->id) : CF_ORDER(x->kind, y->kind);
}

enum cf_status goc_group_routes(struct cf_arena *arena, struct goc_request *const *requests, size_t count,
                                struct goc_routes *out)
{
    struct cf_map by_key = { 0 };
    for (size_t i = 0; i < count; i++) {
        uint64_t key = read_route(requests[i], NULL);
        struct goc_route *route = cf_map_get(&by_key, key);
        if (route == NULL) {
            struct cf_text text = cf_text_begin(arena);
            read_route(requests[i], &text);
            if (text.failed || (route = CF_NEW(arena, struct goc_route, 1)) == NULL)
                return CF_NO_MEMORY;
            route->text = text.len > 0 ? text.data : NULL;
            CF_TRY(cf_map_put(arena, &by_key, key, route));
            CF_TRY(CF_PUSH(arena, &out->all, route));
        }
        CF_TRY(CF_PUSH(arena, &route->members, requests[i]));
    }
    CF_EACH (route, &out->all)
        if (!is_in_order(&(*route)->members))
            CF_SORT(&(*route)->members, compare_members);
    CF_SORT(&out->all, compare_routes);
    return CF_OK;
}

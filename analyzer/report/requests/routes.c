/* Groups requests by what they ask for. */
#include "analyzer/report/requests/view.h"
#include "corefile/base/text.h"

#include <ctype.h>

enum {
    MIN_HEX_ID = 8
};

/* A number, a hash or a UUID. */
static bool is_id(const char *segment, size_t length)
{
    size_t digits = 0;
    for (size_t i = 0; i < length; i++) {
        if (!isxdigit((unsigned char)segment[i]) && segment[i] != '-')
            return false;
        digits += isdigit((unsigned char)segment[i]) != 0;
    }
    return digits > 0 && (digits == length || length >= MIN_HEX_ID);
}

static void append_route(struct cf_text *out, const struct goc_request *request)
{
    if (request->url == NULL) {
        cf_text_append(out, request->statement, request->statement != NULL ? strlen(request->statement) : 0);
        return;
    }
    for (const char *at = request->url;; at++) {
        size_t length = strcspn(at, "/?#");
        cf_text_append(out, is_id(at, length) ? "{id}" : at, is_id(at, length) ? strlen("{id}") : length);
        at += length;
        if (*at != '/')
            return;
        cf_text_append(out, "/", 1);
    }
}

static int compare_members(const void *left, const void *right)
{
    const struct goc_request *a = *(struct goc_request *const *)left;
    const struct goc_request *b = *(struct goc_request *const *)right;
    return a->age != b->age ? CF_ORDER(b->age, a->age) : CF_ORDER(a->goroutine->id, b->goroutine->id);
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
    struct cf_text text = cf_text_begin(arena);
    for (size_t i = 0; i < count; i++) {
        cf_text_truncate(&text, 0);
        append_route(&text, requests[i]);
        const char *method = requests[i]->method;
        uint64_t key = cf_hash_mix(text.len > 0 ? cf_hash_text(text.data) : 0, requests[i]->kind);
        key = cf_hash_mix(key, method != NULL ? cf_hash_text(method) : 0);
        struct goc_route *route = cf_map_get(&by_key, key);
        if (route == NULL) {
            if (text.failed || (route = CF_NEW(arena, struct goc_route, 1)) == NULL)
                return CF_NO_MEMORY;
            route->text = text.len > 0 ? cf_arena_copy(arena, text.data, text.len) : NULL;
            CF_TRY(cf_map_put(arena, &by_key, key, route));
            CF_TRY(CF_PUSH(arena, &out->all, route));
        }
        CF_TRY(CF_PUSH(arena, &route->members, requests[i]));
    }
    CF_EACH (route, &out->all)
        CF_SORT(&(*route)->members, compare_members);
    CF_SORT(&out->all, compare_routes);
    return CF_OK;
}

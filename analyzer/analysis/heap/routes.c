#include "analyzer/analysis/heap/routes.h"

enum {
    RECENT_ROUTES = 1 << 14,
    MAX_ROUTES = 1 << 18,
};

struct goc_recent_route {
    uint32_t parent; /* 0 in an unused entry */
    uint32_t from;
    uint32_t via;
    uint32_t to;
    uint32_t route;
};

/* What tells the children of a node apart; the step's text follows. */
struct route_key {
    uint32_t parent;
    uint32_t type;
};

void goc_spell_edge(struct goc_census *census, struct goc_edge edge, struct cf_text *text)
{
    if (edge.via == GOC_INDIRECTLY)
        cf_text_printf(text, "…");
    else if (edge.from == NULL)
        goc_spell_hold(&census->shapes, &census->holders, &census->holders.holds.items[edge.via], text);
    else
        goc_spell_step(&census->shapes, edge.from, (uint64_t)edge.via * census->objects.word_size, text);
}

const char *goc_root_name(const struct goc_route *root)
{
    return root->holder != NULL ? root->holder->name : goc_shared_name;
}

enum cf_status goc_routes_init(struct goc_routes *routes, struct goc_census *census, struct cf_arena *arena)
{
    *routes = (struct goc_routes){ .census = census, .arena = arena, .spelling = cf_text_begin(arena) };
    routes->recent = CF_NEW(arena, struct goc_recent_route, RECENT_ROUTES);
    if (routes->recent == NULL)
        return CF_NO_MEMORY;
    CF_TRY(CF_PUSH(arena, &routes->all, (struct goc_route){ .step = "" }));
    CF_EACH (holder, &census->holders.all)
        CF_TRY(CF_PUSH(arena, &routes->all, (struct goc_route){ .step = "", .holder = holder }));
    return CF_PUSH(arena, &routes->all, (struct goc_route){ .step = "" });
}

static enum cf_status find_route(struct goc_routes *routes, uint32_t parent, struct goc_edge edge,
                                 const struct goc_shape *shape, uint32_t *out)
{
    const struct goc_route *all = routes->all.items;
    for (*out = parent; all[*out].type != NULL; *out = all[*out].parent) {
        if (all[*out].type == shape->name)
            return CF_OK;
    }
    /* Past the limits, an object is filed directly under its root. */
    bool crowded = all[parent].depth + 1 >= GOC_MAX_ROUTE_DEPTH || routes->keys.by_hash.len >= MAX_ROUTES;
    struct route_key key = { crowded ? *out : parent, (uint32_t)shape->name->index };
    struct cf_text *text = &routes->spelling;
    text->len = 0;
    cf_text_append(text, &key, sizeof key);
    goc_spell_edge(routes->census, crowded ? (struct goc_edge){ .via = GOC_INDIRECTLY } : edge, text);
    bool added;
    const struct cf_interned *known =
        text->failed ? NULL : cf_intern(routes->arena, &routes->keys, text->data, text->len, &added);
    if (known == NULL)
        return CF_NO_MEMORY;
    *out = goc_route_of_shared(routes) + 1 + (uint32_t)known->index;
    struct goc_route route = { known->bytes + sizeof key, shape->name, NULL, key.parent, all[key.parent].depth + 1 };
    return added ? CF_PUSH(routes->arena, &routes->all, route) : CF_OK;
}

enum cf_status goc_route_after(struct goc_routes *routes, uint32_t parent, struct goc_edge edge,
                               const struct goc_shape *shape, uint32_t *out)
{
    const struct goc_shape *from = edge.from;
    if (from != NULL && edge.via != GOC_INDIRECTLY && from->role != GOC_ONE_VALUE && from->role != GOC_CLOSURE)
        edge.via = from->type == NULL
                       ? 0
                       : edge.via % (uint32_t)CF_MAX((uint32_t)(from->size / routes->census->objects.word_size), 1);
    struct goc_recent_route wanted = { parent, from != NULL ? from->id : 0, edge.via, shape->id };
    uint64_t hash = cf_hash_mix(cf_hash_mix(0, (uint64_t)wanted.parent << 32 | wanted.via),
                                (uint64_t)wanted.from << 32 | wanted.to);
    struct goc_recent_route *recent = &routes->recent[hash % RECENT_ROUTES];
    if (memcmp(recent, &wanted, offsetof(struct goc_recent_route, route)) != 0) {
        CF_TRY(find_route(routes, parent, edge, shape, &wanted.route));
        *recent = wanted;
    }
    *out = recent->route;
    return CF_OK;
}

static int by_parent_then_size(const void *left, const void *right)
{
    const struct goc_route *a = *(struct goc_route *const *)left;
    const struct goc_route *b = *(struct goc_route *const *)right;
    if (a->parent != b->parent)
        return CF_ORDER(a->parent, b->parent);
    return a->retained != b->retained ? CF_ORDER(b->retained, a->retained) : CF_ORDER(a, b);
}

enum cf_status goc_routes_finish(struct goc_routes *routes)
{
    struct goc_route *all = routes->all.items;
    struct goc_route **sorted = CF_NEW(routes->arena, struct goc_route *, routes->all.len);
    if (sorted == NULL)
        return CF_NO_MEMORY;
    size_t count = 0;
    for (size_t i = routes->all.len; i-- > 1;) {
        all[i].retained += all[i].self.bytes;
        all[all[i].parent].retained += all[i].retained;
        if (all[i].retained > 0)
            sorted[count++] = &all[i];
    }
    qsort(sorted, count, sizeof *sorted, by_parent_then_size);
    for (size_t i = count; i-- > 0;) {
        all[sorted[i]->parent].children = &sorted[i];
        all[sorted[i]->parent].child_count++;
    }
    return CF_OK;
}

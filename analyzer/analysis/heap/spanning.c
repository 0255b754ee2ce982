#include "analyzer/analysis/heap/spanning.h"

#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/spell.h"

enum {
    MOST_SEEDS = 1 << 14,
    SEED_DEPTH = 6,
    LOOK_AHEAD = 16,
    RECENT_KINDS = 1 << 8,
};

/* Objects with equal kinds get the same node, so only the first of them needs its holder searched for the pointer. */
struct kind {
    uint32_t parent;
    uint32_t tag;
    uint32_t word;
    uint32_t node;
};

struct builder {
    const struct goc_census *census;
    struct goc_query *query;
    struct goc_spanning_tree *out;
    struct cf_arena scratch;
    struct goc_tree_builder tree;
    struct cf_map kinds;
    struct kind recent[RECENT_KINDS];
    CF_VEC(uint32_t) chain;
};

static enum cf_status add_seed(struct builder *b, struct goc_object object, uint32_t parent, struct goc_edge edge)
{
    uint32_t id = goc_object_id(&b->census->objects, object);
    if (b->out->node_of[id] != 0 || !goc_is_live(b->census, id) || b->out->seeds.len >= MOST_SEEDS)
        return CF_OK;
    CF_TRY(goc_tree_child(&b->tree, parent, edge, goc_layout_of_object(b->census, object), &b->out->node_of[id]));
    return CF_PUSH(b->tree.arena, &b->out->seeds, object);
}

/* Marking starts everywhere at once, so it may come to a global's struct through some goroutine first. */
static enum cf_status seed(struct builder *b)
{
    const struct goc_census *census = b->census;
    for (uint32_t i = 0; i < census->root_set.refs.len; i++) {
        const struct goc_root_ref *ref = &census->root_set.refs.items[i];
        const struct goc_root *root = &census->root_set.all.items[ref->root];
        if (root->kind == GOC_ROOT_GLOBAL && ref->origin != NULL && !goc_is_standard_name(root->name))
            CF_TRY(add_seed(b, ref->object, goc_node_of_root(ref->root), (struct goc_edge){ NULL, i }));
    }
    for (size_t i = 0, depth = 0, end = b->out->seeds.len; i < b->out->seeds.len && depth < SEED_DEPTH; i++) {
        struct goc_object object = b->out->seeds.items[i];
        const struct goc_object_layout *layout = goc_layout_of_object(census, object);
        uint32_t node = b->out->node_of[goc_object_id(&census->objects, object)];
        struct goc_pointers p = goc_pointers_of(&census->objects, object);
        while (layout->role == GOC_ONE_VALUE && goc_next_pointer(&p))
            CF_TRY(add_seed(b, p.target, node, (struct goc_edge){ layout, p.word }));
        if (i + 1 == end) {
            depth++;
            end = b->out->seeds.len;
        }
    }
    return CF_OK;
}

static enum cf_status find_kind(struct builder *b, uint32_t id, struct kind *kind)
{
    uint64_t key = cf_hash_mix(cf_hash_mix(0, (uint64_t)kind->parent << 32 | kind->tag), kind->word);
    const struct kind *known = cf_map_get(&b->kinds, key);
    if (known != NULL && memcmp(known, kind, offsetof(struct kind, node)) == 0) {
        *kind = *known;
        return CF_OK;
    }
    const struct goc_census *census = b->census;
    struct goc_back_link link = census->links[id];
    struct goc_object holder = goc_object_of_id(&census->objects, link.from - 1);
    struct goc_edge edge = { goc_layout_of_object(census, holder), link.word };
    struct goc_pointers p = goc_pointers_of(&census->objects, holder);
    while (link.word == GOC_FAR_WORD && goc_next_pointer(&p) && p.target_id != id)
        continue;
    edge.via = CF_MAX(edge.via, p.word);
    CF_TRY(goc_spend(b->query, p.word / 64 + 1));
    CF_TRY(goc_tree_child(&b->tree, kind->parent, edge, goc_layout_of_tag(&census->layouts, kind->tag), &kind->node));
    known = cf_arena_copy(&b->scratch, kind, sizeof *kind);
    return known != NULL ? cf_map_put(&b->scratch, &b->kinds, key, known) : CF_NO_MEMORY;
}

/* Its holder, which has a node already, is an object. */
__attribute__((always_inline)) static inline enum cf_status place_under(struct builder *b, uint32_t id, uint32_t parent)
{
    struct kind wanted = { parent, b->census->tags[id], b->census->links[id].word };
    struct kind *recent = &b->recent[(wanted.parent * 67 + wanted.tag * 13 + wanted.word) % RECENT_KINDS];
    if (recent->parent != wanted.parent || recent->tag != wanted.tag || recent->word != wanted.word) {
        CF_TRY(find_kind(b, id, &wanted));
        *recent = wanted;
    }
    b->out->node_of[id] = recent->node;
    return CF_OK;
}

/* Places the holders above an object first. Links never form a cycle: a holder was marked before what it holds. */
static enum cf_status place_chain(struct builder *b, uint32_t id)
{
    const struct goc_census *census = b->census;
    uint32_t *node_of = b->out->node_of;
    for (; node_of[id] == 0 && !goc_held_by_root(census->links[id]); id = census->links[id].from - 1)
        CF_TRY(CF_PUSH(&b->scratch, &b->chain, id));
    if (node_of[id] == 0) {
        uint32_t ref = census->links[id].from - GOC_FROM_ROOT;
        CF_TRY(goc_tree_child(&b->tree, goc_node_of_root(census->root_set.refs.items[ref].root),
                              (struct goc_edge){ NULL, ref }, goc_layout_of_tag(&census->layouts, census->tags[id]),
                              &node_of[id]));
    }
    while (b->chain.len > 0) {
        uint32_t parent = node_of[id];
        id = b->chain.items[--b->chain.len];
        CF_TRY(place_under(b, id, parent));
    }
    return CF_OK;
}

static enum cf_status place_span(struct builder *b, const struct goc_heap_span *span)
{
    const struct goc_back_link *links = b->census->links;
    const uint32_t *node_of = b->out->node_of;
    uint32_t count = b->census->objects.id_count;
    for (uint32_t id = span->first_id; id < span->first_id + span->slots; id++) {
        uint32_t later = id + LOOK_AHEAD < count ? links[id + LOOK_AHEAD].from - 1 : count;
        if (later < count)
            __builtin_prefetch(&node_of[later]);
        uint32_t from = links[id].from;
        if (from == 0 || node_of[id] != 0)
            continue;
        uint32_t parent = from < GOC_FROM_ROOT ? node_of[from - 1] : 0;
        CF_TRY(parent != 0 ? place_under(b, id, parent) : place_chain(b, id));
    }
    return goc_spend(b->query, span->slots);
}

static void count_span(struct builder *b, const struct goc_heap_span *span)
{
    const uint32_t *node_of = b->out->node_of;
    for (uint32_t id = span->first_id, last = id + span->slots, end; id < last; id = end) {
        for (end = id + 1; end < last && node_of[end] == node_of[id];)
            end++;
        if (node_of[id] == 0)
            continue;
        struct goc_tally *self = &b->tree.tree.all.items[node_of[id]].self;
        struct goc_id_range *range = &b->out->ranges[node_of[id]];
        *range = (struct goc_id_range){ self->objects == 0 ? id : range->first, end - 1 };
        goc_tally_add(self, end - id, (end - id) * span->object_size);
    }
}

static enum cf_status build(struct builder *b, struct cf_arena *arena)
{
    const struct goc_objects *objects = &b->census->objects;
    b->out->census = b->census;
    b->out->node_of = cf_arena_table(arena, objects->id_count, sizeof(uint32_t));
    if (b->out->node_of == NULL)
        return CF_NO_MEMORY;
    CF_TRY(goc_tree_begin(&b->tree, b->census, arena, &b->scratch));
    CF_TRY(seed(b));
    CF_EACH (span, &objects->spans)
        CF_TRY(place_span(b, span));
    b->out->ranges = CF_NEW(arena, struct goc_id_range, b->tree.tree.all.len);
    if (b->out->ranges == NULL)
        return CF_NO_MEMORY;
    CF_EACH (span, &objects->spans)
        count_span(b, span);
    CF_TRY(goc_tree_finish(&b->tree));
    b->out->tree = b->tree.tree;
    return CF_OK;
}

static enum cf_status compute(void *input, void *result)
{
    struct goc_target *target = input;
    struct builder b = { .census = goc_census(target), .query = target->query, .out = result };
    struct cf_arena arena = { 0 };
    enum cf_status status = b.census != NULL ? build(&b, &arena) : CF_NOT_FOUND;
    if (status == CF_OK)
        cf_arena_adopt(target->query->arena, &arena);
    cf_arena_fini(&arena);
    cf_arena_fini(&b.scratch);
    return status;
}

enum cf_status goc_spanning_tree(struct goc_target *target, const struct goc_spanning_tree **out)
{
    static const struct goc_memo memo = { sizeof(struct goc_spanning_tree), compute };
    enum cf_status status;
    *out = goc_memo_get(target->query, &memo, target, &status);
    return status;
}

struct goc_object goc_first_member(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    return goc_object_of_id(&spanning->census->objects, spanning->ranges[goc_node_index(spanning, node)].first);
}

struct goc_members goc_members_of(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    uint32_t index = goc_node_index(spanning, node);
    if (node->self.objects == 0)
        return (struct goc_members){ spanning, index, UINT32_MAX };
    return (struct goc_members){ spanning, index, spanning->ranges[index].first, goc_first_member(spanning, node) };
}

bool goc_next_member(struct goc_members *members)
{
    const struct goc_spanning_tree *spanning = members->spanning;
    uint32_t last = spanning->ranges[members->node].last;
    uint32_t id = members->next;
    while (id <= last && spanning->node_of[id] != members->node)
        id++;
    if (id > last)
        return false;
    const struct goc_heap_span *spans = spanning->census->objects.spans.items;
    while (id - spans[members->object.span].first_id >= spans[members->object.span].slots)
        members->object.span++;
    members->object.slot = id - spans[members->object.span].first_id;
    members->next = id + 1;
    return true;
}

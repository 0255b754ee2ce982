#include "analyzer/analysis/heap/tree.h"

#include "analyzer/analysis/heap/spell.h"

enum {
    RECENT_NODES = 1 << 14,
    UNFOLDED_LEVELS = 3,
    MAX_NODES = 1 << 18,
};

/* A cache in front of find_node, which has to spell the step. */
struct goc_recent_node {
    uint32_t parent; /* 0 in an unused entry */
    uint32_t from;
    uint32_t via;
    uint32_t to;
    uint32_t node;
};

/* What tells the children of a node apart; the step's text follows. */
struct node_key {
    uint32_t parent;
    uint32_t type;
};

void goc_spell_edge(const struct goc_census *census, struct goc_edge edge, struct cf_text *text)
{
    if (edge.via == GOC_INDIRECTLY)
        cf_text_printf(text, "…");
    else if (edge.from == NULL)
        goc_spell_ref(&census->root_set, &census->root_set.refs.items[edge.via], text);
    else if (edge.stale)
        cf_text_printf(text, "[beyond len]");
    else
        goc_spell_step(edge.from, (uint64_t)edge.via * census->objects.word_size, text);
}

const char *goc_node_root_name(const struct goc_heap_node *node)
{
    return node->root != NULL ? node->root->name : goc_shared_name;
}

enum cf_status goc_tree_begin(struct goc_tree_builder *builder, const struct goc_census *census, struct cf_arena *arena,
                              struct cf_arena *scratch)
{
    *builder = (struct goc_tree_builder){
        .census = census, .arena = arena, .scratch = scratch, .spelling = cf_text_begin(scratch)
    };
    builder->recent = CF_NEW(scratch, struct goc_recent_node, RECENT_NODES);
    if (builder->recent == NULL)
        return CF_NO_MEMORY;
    CF_TRY(CF_PUSH(arena, &builder->tree.all, (struct goc_heap_node){ .step = "" }));
    CF_EACH (root, &census->root_set.all)
        CF_TRY(CF_PUSH(arena, &builder->tree.all, (struct goc_heap_node){ .step = "", .root = root }));
    return CF_PUSH(arena, &builder->tree.all, (struct goc_heap_node){ .step = "" });
}

/* The node at or above `parent` that takes in an object of `layout`; 0 if it gets one of its own. */
static uint32_t fold_target(const struct goc_tree_builder *builder, uint32_t parent,
                            const struct goc_object_layout *layout)
{
    const struct goc_heap_node *all = builder->tree.all.items;
    if (all[parent].type == layout->name &&
        (!builder->parts_first_link || layout->role > GOC_MAP || all[all[parent].parent].type == layout->name))
        return parent;
    uint32_t nearest = 0;
    unsigned levels = 0;
    for (uint32_t at = parent; all[at].type != NULL; at = all[at].parent) {
        if (all[at].type == layout->name && levels++ == 0)
            nearest = at;
    }
    return levels >= UNFOLDED_LEVELS ? nearest : 0;
}

static enum cf_status find_node(struct goc_tree_builder *builder, uint32_t parent, struct goc_edge edge,
                                const struct goc_object_layout *layout, uint32_t *out)
{
    struct goc_heap_node *all = builder->tree.all.items;
    *out = fold_target(builder, parent, layout);
    if (*out != 0) {
        all[*out].recursive |= layout->role < GOC_MAP;
        return CF_OK;
    }
    for (*out = parent; all[*out].type != NULL;)
        *out = all[*out].parent;
    /* Past the limits, an object is filed directly under its root. */
    bool over_limit = all[parent].depth + 1 >= GOC_MAX_TREE_DEPTH || builder->keys.by_hash.len >= MAX_NODES;
    struct node_key key = { over_limit ? *out : parent, (uint32_t)layout->name->index };
    struct cf_text *text = &builder->spelling;
    text->len = 0;
    cf_text_append(text, &key, sizeof key);
    goc_spell_edge(builder->census, over_limit ? (struct goc_edge){ .via = GOC_INDIRECTLY } : edge, text);
    bool added;
    const struct cf_interned *known =
        text->failed ? NULL : cf_intern(builder->scratch, &builder->keys, text->data, text->len, &added);
    if (known == NULL)
        return CF_NO_MEMORY;
    *out = goc_node_of_shared(builder->census) + 1 + (uint32_t)known->index;
    if (!added)
        return CF_OK;
    const char *step = cf_arena_copy(builder->arena, text->data + sizeof key, text->len - sizeof key);
    struct goc_heap_node node = { step, layout->name, NULL, key.parent, all[key.parent].depth + 1, layout };
    return step != NULL ? CF_PUSH(builder->arena, &builder->tree.all, node) : CF_NO_MEMORY;
}

enum cf_status goc_tree_child(struct goc_tree_builder *builder, uint32_t parent, struct goc_edge edge,
                              const struct goc_object_layout *layout, uint32_t *out)
{
    const struct goc_object_layout *from = edge.from;
    if (from != NULL && edge.via != GOC_INDIRECTLY && from->role != GOC_ONE_VALUE && from->role != GOC_CLOSURE)
        edge.via = from->type == NULL
                       ? 0
                       : edge.via % (uint32_t)CF_MAX((uint32_t)(from->size / builder->census->objects.word_size), 1);
    struct goc_recent_node wanted = { parent, from != NULL ? from->id : 0, edge.via, layout->id * 2 + edge.stale };
    uint64_t hash = cf_hash_mix(cf_hash_mix(0, (uint64_t)wanted.parent << 32 | wanted.via),
                                (uint64_t)wanted.from << 32 | wanted.to);
    struct goc_recent_node *recent = &builder->recent[hash % RECENT_NODES];
    if (memcmp(recent, &wanted, offsetof(struct goc_recent_node, node)) != 0) {
        CF_TRY(find_node(builder, parent, edge, layout, &wanted.node));
        *recent = wanted;
    }
    *out = recent->node;
    return CF_OK;
}

static int by_parent_then_size(const void *left, const void *right)
{
    const struct goc_heap_node *a = *(struct goc_heap_node *const *)left;
    const struct goc_heap_node *b = *(struct goc_heap_node *const *)right;
    if (a->parent != b->parent)
        return CF_ORDER(a->parent, b->parent);
    return a->retained != b->retained ? CF_ORDER(b->retained, a->retained) : CF_ORDER(a, b);
}

enum cf_status goc_tree_finish(struct goc_tree_builder *builder)
{
    struct goc_heap_node *all = builder->tree.all.items;
    struct goc_heap_node **sorted = CF_NEW(builder->arena, struct goc_heap_node *, builder->tree.all.len);
    if (sorted == NULL)
        return CF_NO_MEMORY;
    size_t count = 0;
    for (size_t i = builder->tree.all.len; i-- > 1;) {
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

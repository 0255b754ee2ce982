#include "analyzer/analysis/goroutines/spawn_tree.h"

struct tree {
    struct cf_arena *arena;
    const struct goc_goroutine_list *list;
    struct goc_spawn_node *root;
    struct goc_spawn_node **node_of; /* parallel to the goroutines */
    struct cf_map nodes;
};

static const struct goc_call *outermost_call(const struct goc_stack *stack)
{
    for (size_t i = stack->status == CF_OK ? stack->len : 0; i-- > 0;)
        if (!stack->calls[i].system)
            return &stack->calls[i];
    return NULL;
}

/* A goroutine that starts its like stays in one node, so that a chain of them is no deeper than one. */
static enum cf_status add_member(struct tree *tree, struct goc_spawn_node *parent, const struct goc_goroutine *g)
{
    const struct goc_call *function = outermost_call(g->stack);
    const char *name = function != NULL && function->location->function != NULL ? function->location->function : "";
    uint64_t key = cf_hash_mix(cf_hash_mix(cf_hash_text(name), (uintptr_t)g->creator), (uintptr_t)parent);
    bool joins_parent = parent->depth == GOC_MAX_SPAWN_DEPTH ||
                        (parent != tree->root && parent->members.items[0]->creator == g->creator);
    struct goc_spawn_node *node = joins_parent ? parent : cf_map_get(&tree->nodes, key);
    if (node == NULL) {
        node =
            cf_arena_copy(tree->arena, &(struct goc_spawn_node){ function, .depth = parent->depth + 1 }, sizeof *node);
        CF_TRY(node != NULL ? cf_map_put(tree->arena, &tree->nodes, key, node) : CF_NO_MEMORY);
        CF_TRY(CF_PUSH(tree->arena, &parent->children, node));
    }
    tree->node_of[g - tree->list->items] = node;
    return CF_PUSH(tree->arena, &node->members, g);
}

/* Ids are handed out in batches, so a parent may come after its child. */
static enum cf_status place(struct tree *tree, const struct goc_goroutine *g)
{
    const struct goc_goroutine *line[GOC_MAX_SPAWN_DEPTH];
    size_t count = 0;
    while (g != NULL && !g->system && tree->node_of[g - tree->list->items] == NULL && count < CF_COUNT(line)) {
        line[count++] = g;
        g = g->parent_id != 0 ? goc_goroutine_by_id(tree->list, g->parent_id) : NULL;
    }
    for (; count > 0; g = line[--count]) {
        struct goc_spawn_node *parent = g != NULL ? tree->node_of[g - tree->list->items] : NULL;
        if (tree->node_of[line[count - 1] - tree->list->items] == NULL)
            CF_TRY(add_member(tree, parent != NULL ? parent : tree->root, line[count - 1]));
    }
    return CF_OK;
}

enum cf_status goc_build_spawn_tree(struct cf_arena *arena, const struct goc_goroutine_list *list,
                                    struct goc_spawn_node *root)
{
    struct tree tree = { arena, list, root, CF_NEW(arena, struct goc_spawn_node *, list->len + 1) };
    *root = (struct goc_spawn_node){ 0 };
    for (size_t i = 0; tree.node_of != NULL && i < list->len; i++)
        CF_TRY(place(&tree, &list->items[i]));
    return tree.node_of != NULL ? CF_OK : CF_NO_MEMORY;
}

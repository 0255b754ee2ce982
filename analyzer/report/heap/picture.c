#include "analyzer/report/heap/picture.h"

void goc_draw_heap(const struct goc_heap_view *view, struct goc_doc *doc)
{
    const struct goc_heap_tree *tree = view->tree;
    struct cf_arena arena = { 0 };
    struct goc_icicle_node *nodes = CF_NEW(&arena, struct goc_icicle_node, tree->all.len);
    for (size_t i = 0; nodes != NULL && i < tree->all.len; i++) {
        const struct goc_heap_node *node = &tree->all.items[i];
        nodes[i] = (struct goc_icicle_node){
            .step = node->step + strspn(node->step, ": "),
            .name = i == 0               ? "live heap"
                    : node->type != NULL ? node->type->bytes
                                         : goc_node_root_name(node),
            .parent = node->parent,
            .value = node->retained,
            .count = node->self.objects,
            .growth = view->tree_growth != NULL ? view->tree_growth[i] : 0,
        };
    }
    struct goc_icicle icicle = { "Retained memory", nodes, tree->all.len, .in_bytes = true,
                                 .has_growth = view->tree_growth != NULL };
    if (nodes != NULL)
        goc_icicle_chart(doc, &icicle);
    cf_arena_fini(&arena);
}

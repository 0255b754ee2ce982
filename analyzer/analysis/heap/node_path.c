#include "analyzer/analysis/heap/node_path.h"

#include "analyzer/analysis/heap/spell.h"

#include <inttypes.h>

/* From the root, which is first, to a node. */
struct chain {
    const struct goc_heap_node *nodes[GOC_MAX_TREE_DEPTH + 1];
    size_t len;
};

static struct chain chain_to(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    struct chain chain = { .len = node->depth + 1 };
    for (size_t i = chain.len; i-- > 0; node = goc_parent_node(spanning, node))
        chain.nodes[i] = node;
    return chain;
}

static bool is_declared_struct(const struct goc_heap_node *node)
{
    return node->layout != NULL && node->layout->role == GOC_ONE_VALUE && node->layout->type->kind == GOC_KIND_STRUCT &&
           !cf_has_prefix(node->type->bytes, "struct {");
}

/* Whether the source has words for the step from a node's parent. */
static bool is_spelled(const struct chain *chain, size_t i)
{
    const char *step = chain->nodes[i]->step;
    const struct goc_object_layout *from = chain->nodes[i - 1]->layout;
    return strstr(step, ".?") == NULL && !cf_has_prefix(step, ": (") && !cf_has_prefix(step, "…") &&
           (from == NULL || from->role != GOC_CLOSURE);
}

/* A local is a poor name for what other goroutines or globals point to as well. */
static bool root_is_telling(const struct goc_spanning_tree *spanning, const struct chain *chain)
{
    const struct goc_root *root = chain->nodes[0]->root;
    if (root->kind != GOC_ROOT_FUNCTION)
        return root->kind == GOC_ROOT_GLOBAL && !cf_has_prefix(root->name, "global at ") &&
               !goc_is_standard_name(root->name);
    const struct goc_census *census = spanning->census;
    uint32_t id = goc_object_id(&census->objects, goc_first_member(spanning, chain->nodes[1]));
    return !goc_is_standard_name(root->name) && !goc_link_of(census->links, id).joined;
}

/* The node to start from: the root if it can be, else the outermost of the program's structs, else of any. */
static size_t anchor_of(const struct goc_spanning_tree *spanning, const struct chain *chain)
{
    size_t start = chain->len - 1;
    while (start > 0 && is_spelled(chain, start))
        start--;
    if (chain->len == 1 || (start == 0 && root_is_telling(spanning, chain)))
        return 0;
    size_t library = 0;
    for (size_t i = CF_MAX(start, 1); i + 1 < chain->len; i++) {
        if (is_declared_struct(chain->nodes[i]) && !goc_is_standard_name(chain->nodes[i]->type->bytes))
            return i;
        library = library == 0 && is_declared_struct(chain->nodes[i]) ? i : library;
    }
    bool nameless = start > 0 || cf_has_prefix(chain->nodes[0]->root->name, "global at ");
    return nameless ? library : 0;
}

static void append_steps(const struct chain *chain, size_t from, struct cf_text *text)
{
    for (size_t i = from + 1; i < chain->len; i++) {
        if (strcmp(chain->nodes[i]->step, ": (unnamed)") != 0)
            cf_text_printf(text, "%s", chain->nodes[i]->step);
    }
}

/*
 * The runtime makes roots of the fields of an object that has a finalizer. Names that field, if all the node's objects
 * hang on the same one.
 */
static bool spell_finalized_field(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                  struct cf_text *text)
{
    const struct goc_census *census = spanning->census;
    const struct goc_object_layout *layout = NULL;
    uint64_t offset = 0;
    for (struct goc_members m = goc_members_of(spanning, node); goc_next_member(&m);) {
        const struct goc_root_ref *ref = goc_ref_holding(census, goc_object_id(&census->objects, m.object));
        if (ref == NULL)
            continue;
        cf_addr at = ref->at;
        struct goc_object owner;
        if (!goc_object_at(&census->objects, at, &owner))
            return false;
        const struct goc_object_layout *own = goc_layout_of_object(census, owner);
        uint64_t own_offset = at - goc_object_addr(&census->objects, owner);
        if (own == NULL || own->role != GOC_ONE_VALUE ||
            (layout != NULL && (own->name != layout->name || own_offset != offset)))
            return false;
        layout = own;
        offset = own_offset;
    }
    if (layout == NULL)
        return false;
    cf_text_printf(text, "%s", layout->name->bytes);
    goc_spell_step(layout, offset, text);
    return true;
}

enum cf_status goc_node_path(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                             struct cf_arena *arena, struct goc_node_path *out)
{
    struct chain chain = chain_to(spanning, node);
    size_t anchor = anchor_of(spanning, &chain);
    const struct goc_heap_node *start = chain.nodes[anchor];
    struct cf_text text = cf_text_begin(arena);
    const struct goc_root_set *roots = &spanning->census->root_set;
    if (anchor == 0 && chain.len > 1 && start->root == &roots->all.items[roots->finalizers] &&
        spell_finalized_field(spanning, chain.nodes[1], &text))
        anchor = 1;
    else
        cf_text_printf(&text, "%s", anchor == 0 ? start->root->name : start->type->bytes);
    append_steps(&chain, anchor, &text);
    *out = (struct goc_node_path){ cf_text_finish(&text), start->root };
    return out->text != NULL ? CF_OK : CF_NO_MEMORY;
}

const char *goc_node_expression(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                struct cf_arena *arena)
{
    struct chain chain = chain_to(spanning, node);
    size_t start = chain.len - 1;
    while (start > 0 && is_spelled(&chain, start) && strchr(chain.nodes[start]->step, '[') == NULL)
        start--;
    struct cf_text text = cf_text_begin(arena);
    const struct goc_root *root = chain.nodes[0]->root;
    if (start == 0 && root->kind == GOC_ROOT_GLOBAL && !cf_has_prefix(root->name, "global at ")) {
        cf_text_printf(&text, "%s", root->name);
    } else {
        while (start < chain.len && !is_declared_struct(chain.nodes[start]))
            start++;
        if (start == chain.len)
            return NULL;
        cf_text_printf(&text, "(*%s)(0x%" PRIx64 ")", chain.nodes[start]->layout->type->name,
                       goc_object_addr(&spanning->census->objects, goc_first_member(spanning, chain.nodes[start])));
    }
    append_steps(&chain, start, &text);
    return cf_text_finish(&text);
}

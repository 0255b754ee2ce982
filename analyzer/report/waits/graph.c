#include "analyzer/report/waits/graph.h"

#include "analyzer/report/waits/words.h"
#include "analyzer/write/visible.h"

#include <inttypes.h>

enum {
    PICTURE_NODES = 60,
    DOT_NODES = 400
};

struct node {
    const struct goc_g *g;               /* the first of its goroutines; NULL for resources */
    const struct goc_resource *resource; /* the first of its resources; NULL for goroutines */
    size_t count;
    size_t index;
    bool alert;
};

struct builder {
    const struct goc_waits_view *view;
    const struct goc_waits *waits;
    size_t most_nodes;
    size_t left_out; /* resources */
    bool *in_cycle;  /* by goroutine, as is the next */
    struct node **node_of;
    struct cf_map by_key; /* nodes and edges */
    CF_VEC(struct node *) nodes;
    CF_VEC(struct goc_graph_edge) edges;
    struct cf_arena arena;
};

static enum cf_status find_node(struct builder *b, uint64_t key, struct node first, struct node **out)
{
    struct node *node = cf_map_get(&b->by_key, key);
    if (node == NULL) {
        first.index = b->nodes.len;
        if ((node = cf_arena_copy(&b->arena, &first, sizeof first)) == NULL)
            return CF_NO_MEMORY;
        CF_TRY(cf_map_put(&b->arena, &b->by_key, key, node));
        CF_TRY(CF_PUSH(&b->arena, &b->nodes, node));
    }
    node->count++;
    *out = node;
    return CF_OK;
}

static uint64_t resource_key(const struct builder *b, const struct goc_resource *resource)
{

    if (goc_stands_alone(b->view, resource))
        return cf_hash_mix(1, resource->index);
    return cf_hash_mix(cf_hash_mix(2, (uintptr_t)goc_resource_noun(b->view, resource)),
                       goc_position_of(b->view, resource->waiters->g)->line_key);
}

static enum cf_status goroutine_node(struct builder *b, const struct goc_g *g, struct node **out)
{
    size_t index = (size_t)(g - b->waits->gs);
    const struct goc_blocked *blocked = &b->waits->blocked[index];
    if (b->node_of[index] == NULL) {
        uint64_t key = cf_hash_mix(3 + b->in_cycle[index], goc_position_of(b->view, g)->line_key);
        for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case)
            key += resource_key(b, waiter->resource);
        for (const struct goc_wait_owner *owner = blocked->owned; owner != NULL; owner = owner->next_owned)
            key += cf_hash_mix(5, owner->resource->index);
        CF_TRY(find_node(b, key, (struct node){ g, .alert = b->in_cycle[index] }, &b->node_of[index]));
    }
    *out = b->node_of[index];
    return CF_OK;
}

static enum cf_status add_edge(struct builder *b, const struct node *from, const struct node *to, const char *label)
{
    uint64_t key = cf_hash_mix(cf_hash_mix(cf_hash_mix(6, from->index), to->index), (uintptr_t)label);
    if (cf_map_get(&b->by_key, key) != NULL)
        return CF_OK;
    CF_TRY(cf_map_put(&b->arena, &b->by_key, key, b));
    return CF_PUSH(&b->arena, &b->edges,
                   (struct goc_graph_edge){ from->index, to->index, label, from->alert && to->alert });
}

static enum cf_status add_resource(struct builder *b, const struct goc_resource *resource)
{
    static const char *const labels[GOC_RELEASE_COUNT] = {
        [GOC_RELEASE_UNLOCK] = "held by", [GOC_RELEASE_READ_UNLOCK] = "read-held by", [GOC_RELEASE_DONE] = "Done from",
        [GOC_RELEASE_SEND] = "sender",    [GOC_RELEASE_RECEIVE] = "receiver",         [GOC_RELEASE_CLOSE] = "closer",
    };
    struct node *node;
    struct node *other;
    uint64_t key = resource_key(b, resource);
    if (b->nodes.len >= b->most_nodes && cf_map_get(&b->by_key, key) == NULL) {
        b->left_out++;
        return CF_OK;
    }
    CF_TRY(find_node(b, key, (struct node){ .resource = resource }, &node));
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL; waiter = waiter->next)
        node->alert |= b->in_cycle[waiter->g - b->waits->gs];
    for (const struct goc_wait_owner *owner = resource->owners; owner != NULL && b->nodes.len / 2 < b->most_nodes;
         owner = owner->next) {
        CF_TRY(goroutine_node(b, owner->g, &other));
        CF_TRY(add_edge(b, node, other, labels[owner->release]));
    }
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL && b->nodes.len / 2 < b->most_nodes;
         waiter = waiter->next) {
        CF_TRY(goroutine_node(b, waiter->g, &other));
        CF_TRY(add_edge(b, other, node, goc_wait_op_name(waiter->op)));
        if (waiter->op == GOC_OP_DRAIN)
            CF_TRY(add_edge(b, node, other, "pending writer"));
    }
    return CF_OK;
}

static const char *label_of(struct builder *b, const struct node *node)
{

    const struct goc_resource *resource = node->resource;
    if (resource != NULL) {
        const char *noun = goc_resource_noun(b->view, resource);
        if (node->count > 1)
            return cf_arena_printf(&b->arena, "%s x %s", goc_human_count(node->count).text, noun);
        if (goc_details_of(b->view, resource)->name != NULL)
            return cf_arena_printf(&b->arena, "%s\n%s", goc_resource_name(b->view, resource), noun);
        return resource->addr == 0 ? noun : cf_arena_printf(&b->arena, "%s\n0x%" PRIx64, noun, resource->addr);
    }
    const struct goc_call *call = goc_waiting_call(goc_position_of(b->view, node->g)->stack);
    const struct goc_location *at = call != NULL ? call->location : NULL;
    const char *who = node->count > 1 ? cf_arena_printf(&b->arena, "%s goroutines", goc_human_count(node->count).text)
                                      : cf_arena_printf(&b->arena, "goroutine %" PRIu64, node->g->id);
    if (who == NULL || at == NULL || at->function == NULL || at->file == NULL)
        return who;
    return cf_arena_printf(&b->arena, "%s\n%s\n%s:%" PRId32, who, at->function, cf_base_name(at->file), at->line);
}

/* Deadlocks come first, so that they are never left out. Sleeps and the network have no other end in the program. */
static enum cf_status build(struct builder *b, struct goc_graph *out)
{
    size_t count = b->waits->g_count;
    b->in_cycle = CF_NEW(&b->arena, bool, count + 1);
    b->node_of = CF_NEW(&b->arena, struct node *, count + 1);
    if (b->in_cycle == NULL || b->node_of == NULL)
        return CF_NO_MEMORY;
    CF_EACH (deadlock, &b->waits->deadlocks)
        CF_EACH (g, &deadlock->members)
            b->in_cycle[*g - b->waits->gs] = true;
    for (int pass = 0; pass < 2; pass++)
        CF_EACH (resource, &b->waits->resources)
            if ((*resource)->in_deadlock == (pass == 0) && (*resource)->kind < GOC_WAIT_NETPOLL &&
                !(*resource)->waiters->g->system)
                CF_TRY(add_resource(b, *resource));

    struct goc_graph_node *nodes = CF_NEW(&b->arena, struct goc_graph_node, b->nodes.len + 1);
    if (nodes == NULL)
        return CF_NO_MEMORY;
    CF_EACH (node, &b->nodes) {
        nodes[(*node)->index] =
            (struct goc_graph_node){ label_of(b, *node), (*node)->resource != NULL, (*node)->alert };
        if (nodes[(*node)->index].label == NULL)
            return CF_NO_MEMORY;
    }
    *out = (struct goc_graph){ nodes, b->nodes.len, b->edges.items, b->edges.len };
    return CF_OK;
}

void goc_present_wait_graph(const struct goc_waits_view *view, struct goc_doc *doc)
{
    struct builder builder = { view, view->waits, PICTURE_NODES };
    struct goc_graph graph;
    if (goc_doc_shows_pictures(doc) && build(&builder, &graph) == CF_OK && graph.node_count > 0)
        goc_graph_picture(doc, &graph);
    cf_arena_fini(&builder.arena);
}

static void write_label(struct cf_arena *arena, FILE *stream, const char *label)
{
    fputs("label=\"", stream);
    for (size_t length; *label != '\0'; label += length + (label[length] == '\n')) {
        length = strcspn(label, "\n");
        struct cf_text line = cf_text_begin(arena);
        const char *copy = cf_arena_copy(arena, label, length);
        goc_append_visible(&line, copy != NULL ? copy : "");
        for (const char *c = cf_text_finish(&line); c != NULL && *c != '\0'; c++)
            fprintf(stream, *c == '&' ? "%camp;" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
        fputs(label[length] == '\n' ? "\\n" : "", stream);
    }
    fputc('"', stream);
}

static void write_dot(struct builder *b, const struct goc_graph *graph, FILE *stream)
{
    static const char alert[] = ", color=red, penwidth=2";
    fputs("digraph waits {\n  rankdir=LR;\n  node [fontname=sans];\n  edge [fontname=sans];\n", stream);
    if (b->left_out > 0)
        fprintf(stream, "  label=\"%zu more are left out; --all draws each\";\n", b->left_out);
    for (size_t i = 0; i < graph->node_count; i++) {
        fprintf(stream, "  n%zu [", i);
        write_label(&b->arena, stream, graph->nodes[i].label);
        fprintf(stream, ", shape=%s%s];\n", graph->nodes[i].resource ? "box" : "ellipse",
                graph->nodes[i].alert ? alert : "");
    }
    for (const struct goc_graph_edge *edge = graph->edges; edge != NULL && edge < graph->edges + graph->edge_count;
         edge++)
        fprintf(stream, "  n%zu -> n%zu [label=\"%s\"%s];\n", edge->from, edge->to, edge->label,
                edge->alert ? alert : "");
    fputs("}\n", stream);
}

enum cf_status goc_write_wait_graph(const struct goc_waits_view *view, FILE *stream)
{
    struct builder builder = { view, view->waits, view->all ? SIZE_MAX : DOT_NODES };
    struct goc_graph graph;
    enum cf_status status = build(&builder, &graph);
    if (status == CF_OK)
        write_dot(&builder, &graph, stream);
    cf_arena_fini(&builder.arena);
    return status == CF_OK && ferror(stream) ? CF_IO : status;
}

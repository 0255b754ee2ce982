#include "analyzer/analysis/heap/spanning.h"

#include "analyzer/analysis/heap/placement.h"
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/spell.h"

enum {
    MOST_SEEDS = 1 << 14,
    SEED_DEPTH = 6,
    WIDEST_GAP = 1 << 8, /* of other objects within one range */
};

struct builder {
    const struct goc_census *census;
    struct goc_query *query;
    struct goc_spanning_tree *out;
    struct cf_arena scratch;
    struct goc_tree_builder tree;
    CF_VEC(uint32_t) latest_range; /* by node */
};

static enum cf_status add_seed(struct builder *b, struct goc_object object, uint32_t parent, struct goc_edge edge)
{
    uint32_t id = goc_object_id(&b->census->objects, object);
    if (goc_node_of_id(b->out, id) != 0 || !goc_is_live(b->census, id) || b->out->seeds.len >= MOST_SEEDS)
        return CF_OK;
    uint32_t node;
    CF_TRY(goc_tree_child(&b->tree, parent, edge, goc_layout_of_id(b->census, id), &node));
    goc_id_set(&b->out->node_of, id, node);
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
        uint32_t node = goc_node_of_id(b->out, goc_object_id(&census->objects, object));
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

static enum cf_status add_run(void *context, uint32_t node, uint32_t first, uint32_t end)
{
    struct builder *b = context;
    struct goc_spanning_tree *out = b->out;
    while (b->latest_range.len <= node) {
        CF_TRY(CF_PUSH(&b->scratch, &b->latest_range, 0));
        CF_TRY(CF_PUSH(b->tree.arena, &out->first_range, 0));
    }
    uint32_t *latest = &b->latest_range.items[node];
    if (*latest == 0 || first - out->ranges.items[*latest].end > WIDEST_GAP) {
        uint32_t added = (uint32_t)out->ranges.len;
        CF_TRY(CF_PUSH(b->tree.arena, &out->ranges, (struct goc_id_range){ first }));
        *(*latest == 0 ? &out->first_range.items[node] : &out->ranges.items[*latest].next) = added;
        *latest = added;
    }
    out->ranges.items[*latest].end = end;
    return CF_OK;
}

/* The nodes lie in the census's entries. An attempt that was stopped, even after its last step, has left some there. */
static enum cf_status clear_earlier_nodes(const struct builder *b)
{
    static const struct goc_memo memo = { sizeof(bool) };
    enum cf_status status;
    bool *was_attempted = goc_memo_get(b->query, &memo, NULL, &status);
    if (was_attempted == NULL)
        return status;
    for (uint32_t id = 0; *was_attempted && id < b->census->objects.id_count; id++)
        b->census->links->entries[id].group = 0;
    *was_attempted = true;
    return CF_OK;
}

static enum cf_status build(struct builder *b, struct cf_arena *arena)
{
    struct goc_spanning_tree *out = b->out;
    struct goc_id_entry *entries = b->census->links->entries;
    out->census = b->census;
    CF_TRY(clear_earlier_nodes(b));
    CF_TRY(goc_id_table_init(&out->node_of, arena, b->census->objects.id_count, &entries->group, sizeof *entries));
    CF_TRY(goc_tree_begin(&b->tree, b->census, arena, &b->scratch));
    CF_TRY(CF_PUSH(arena, &out->ranges, (struct goc_id_range){ 0 }));
    CF_TRY(seed(b));
    CF_TRY(goc_place_objects(b->query, &b->tree, &(struct goc_placement){ &out->node_of, false, add_run, b }));
    out->tree = b->tree.tree;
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
    return goc_object_of_id(&spanning->census->objects, goc_members_of(spanning, node).left.first);
}

struct goc_members goc_members_of(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    uint32_t index = goc_node_index(spanning, node);
    uint32_t range = node->self.objects > 0 ? spanning->first_range.items[index] : 0;
    return (struct goc_members){ spanning, index, 1, spanning->ranges.items[range] };
}

bool goc_next_member(struct goc_members *members)
{
    const struct goc_spanning_tree *spanning = members->spanning;
    struct goc_id_range *left = &members->left;
    for (;;) {
        if (left->first == left->end && left->next == 0)
            return false;
        if (left->first == left->end)
            *left = spanning->ranges.items[left->next];
        uint32_t id = left->first;
        bool is_member = goc_id_get(&spanning->node_of, id) == members->node;
        uint32_t limit = is_member ? id + (uint32_t)CF_MIN(members->skip + 1, left->end - id) : left->end;
        left->first = goc_id_run_end(&spanning->node_of, id, limit);
        if (!is_member)
            continue;
        if (left->first - id > members->skip)
            break;
        members->skip -= left->first - id;
    }
    members->object = goc_object_of_id(&spanning->census->objects, left->first - 1);
    members->skip = members->stride - 1;
    return true;
}

struct goc_members goc_sample_of(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                 uint64_t stride)
{
    struct goc_members members = goc_members_of(spanning, node);
    members.stride = stride;
    return members;
}

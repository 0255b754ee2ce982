#include "analyzer/analysis/heap/entries.h"

#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/slices.h"
#include "analyzer/runtime/data/channel.h"

static bool is_map_part(const struct goc_heap_node *node)
{
    return node->layout != NULL && node->layout->role >= GOC_MAP;
}

bool goc_is_storage(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    return node->layout != NULL && (node->layout->role == GOC_CHANNEL_BUFFER ||
                                    (node->layout->role > GOC_MAP && is_map_part(goc_parent_node(spanning, node))));
}

enum goc_collection goc_collection_of(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    if (node->layout == NULL || goc_is_storage(spanning, node))
        return GOC_NO_COLLECTION;
    if (is_map_part(node))
        return GOC_COLLECTION_MAP;
    if (node->layout->role == GOC_CHANNEL)
        return GOC_COLLECTION_CHANNEL;
    return node->layout->role == GOC_ELEMENTS && node->layout->size > 1 ? GOC_COLLECTION_SLICE : GOC_NO_COLLECTION;
}

cf_addr goc_map_header(const struct goc_spanning_tree *spanning, struct goc_object member)
{
    const struct goc_census *census = spanning->census;
    if (goc_layout_of_object(census, member)->role == GOC_MAP)
        return goc_object_addr(&census->objects, member);
    /* A map that does not escape has its header in the frame. */
    const struct goc_root_ref *ref = goc_ref_holding(census, goc_object_id(&census->objects, member));
    return ref != NULL && ref->origin != NULL ? ref->origin->map : 0;
}

static struct goc_entries count_maps_or_channels(const struct goc_spanning_tree *spanning,
                                                 const struct goc_heap_node *node, uint64_t most)
{
    struct goc_runtime *rt = spanning->census->layouts.rt;
    struct goc_entries sum = { 0 };
    for (struct goc_members m = goc_members_of(spanning, node); sum.collections < most && goc_next_member(&m);) {
        struct goc_channel channel;
        uint64_t length;
        if (is_map_part(node)) {
            cf_addr map = goc_map_header(spanning, m.object);
            if (map == 0 || goc_map_length(rt, map, &length) != CF_OK)
                continue;
        } else if (goc_read_channel(rt, goc_object_addr(&spanning->census->objects, m.object), &channel) == CF_OK) {
            length = channel.len;
        } else {
            continue;
        }
        sum = (struct goc_entries){ sum.count + length, sum.collections + 1 };
    }
    return sum;
}

static struct goc_entries count_slices(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                       uint64_t most)
{
    const struct goc_census *census = spanning->census;
    const struct goc_heap_node *parent = goc_parent_node(spanning, node);
    uint32_t index = goc_node_index(spanning, node);
    struct goc_entries sum = { 0 };
    struct goc_window window;
    for (size_t i = 0; parent->root != NULL && i < census->root_set.refs.len; i++) {
        const struct goc_root_ref *ref = &census->root_set.refs.items[i];
        if (goc_node_of_root(ref->root) == node->parent &&
            goc_node_of_id(spanning, goc_object_id(&census->objects, ref->object)) == index &&
            goc_window_in_root(census, ref, &window))
            sum = (struct goc_entries){ sum.count + window.length, sum.collections + 1 };
    }
    for (struct goc_members m = goc_members_of(spanning, parent); sum.collections < most && goc_next_member(&m);) {
        for (struct goc_pointers p = goc_pointers_of(&census->objects, m.object); goc_next_pointer(&p);) {
            if (goc_node_of_id(spanning, p.target_id) == index &&
                goc_window_in_object(census, m.object, p.word, p.target, &window))
                sum = (struct goc_entries){ sum.count + window.length, sum.collections + 1 };
        }
    }
    return sum;
}

/* Where no header tells, the entries are what the collection points to, or else what it has room for. */
static struct goc_entries count_by_content(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    struct goc_entries sum = { 0, node->layout->role > GOC_MAP ? 1 : node->self.objects };
    for (size_t i = 0; i < node->child_count; i++)
        sum.count = CF_MAX(sum.count, node->children[i]->self.objects);
    if (sum.count == 0 && goc_collection_of(spanning, node) == GOC_COLLECTION_SLICE)
        sum.count = node->self.bytes / node->layout->size;
    return sum;
}

struct goc_entries goc_count_entries(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                     uint64_t most)
{
    struct goc_entries sum = goc_collection_of(spanning, node) == GOC_COLLECTION_SLICE
                                 ? count_slices(spanning, node, most)
                                 : count_maps_or_channels(spanning, node, most);
    if (sum.collections == 0)
        return count_by_content(spanning, node);
    /* Several slices may also share one array. */
    if (node->layout->role <= GOC_MAP && (sum.collections >= most || sum.collections > node->self.objects))
        sum =
            (struct goc_entries){ (uint64_t)((double)sum.count / (double)sum.collections * (double)node->self.objects),
                                  node->self.objects };
    return sum;
}

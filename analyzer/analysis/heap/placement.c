#include "analyzer/analysis/heap/placement.h"

#include "analyzer/analysis/heap/batch.h"
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/slices.h"

enum {
    LOOK_AHEAD = 16,
    RECENT_KINDS = 1 << 10,
    MOST_COMPARED_SLOTS = 64,
};

/* Objects of one kind get the same node, so only the first of them needs a look at its holder. */
struct kind {
    uint32_t parent;
    uint32_t tag;
    uint32_t word;
    uint32_t node; /* 0 if the link does not tell enough, and each holder has to be scanned */
};

struct placer {
    const struct goc_census *census;
    struct goc_tree_builder *tree;
    struct goc_id_table *node_of;
    bool tell_stale;
    uint64_t searched_words;
    struct kind recent[RECENT_KINDS];
    CF_VEC(uint32_t) chain;
};

static bool can_lead_anywhere(const struct goc_slot *slot)
{
    return slot->kind == GOC_SLOT_EFACE || slot->kind == GOC_SLOT_IFACE || slot->kind == GOC_SLOT_NESTED;
}

/* Whether the type of what a pointer leads to tells which field that pointer is. */
static bool has_distinct_slots(const struct goc_object_layout *layout)
{
    if (layout->slots.len > MOST_COMPARED_SLOTS)
        return false;
    CF_EACH (slot, &layout->slots) {
        size_t alike = 0;
        CF_EACH (other, &layout->slots)
            alike += other->type == slot->type || can_lead_anywhere(slot);
        if (alike > (layout->role == GOC_MAP_ENTRIES ? GOC_GROUP_SLOTS : 1) || slot->kind == GOC_SLOT_NESTED)
            return false;
    }
    return true;
}

/* All searches together may cost about as much as one more walk. */
static bool find_far_word(struct placer *p, uint32_t holder, uint32_t id, uint32_t *out)
{
    const struct goc_objects *objects = &p->census->objects;
    struct goc_pointers pointers = goc_pointers_of(objects, goc_object_of_id(objects, holder));
    bool found = false;
    while (!found && p->searched_words < objects->id_count && goc_next_pointer(&pointers))
        found = pointers.target_id == id;
    p->searched_words += pointers.word;
    *out = pointers.word;
    return found;
}

static enum cf_status find_kind(struct placer *p, uint32_t id, struct goc_back_link link, struct kind *kind)
{
    const struct goc_census *census = p->census;
    struct goc_edge edge = { goc_layout_of_id(census, link.from), link.word };
    if (p->tell_stale && edge.from->role == GOC_ELEMENTS)
        return CF_OK;
    if (link.word == GOC_FAR_WORD && !(has_distinct_slots(edge.from) && find_far_word(p, link.from, id, &edge.via)))
        return CF_OK;
    return goc_tree_child(p->tree, kind->parent, edge, goc_layout_of_id(census, id), &kind->node);
}

/* Places all that an object holds. */
static enum cf_status scan_holder(struct placer *p, uint32_t id, uint32_t node)
{
    const struct goc_census *census = p->census;
    struct goc_object holder = goc_object_of_id(&census->objects, id);
    const struct goc_object_layout *layout = goc_layout_of_id(census, id);
    struct goc_window window = p->tell_stale ? goc_window_of_array(census, holder) : GOC_WHOLE_WINDOW;
    struct goc_pointer_batch batch;
    uint32_t word = 0;
    do {
        batch.len = 0;
        word = goc_batch_add_object(&batch, &census->objects, holder, word);
        goc_batch_resolve(&batch, &census->objects, census->links->entries, sizeof(struct goc_id_entry));
        CF_EACH (pointer, &batch)
            __builtin_prefetch(goc_id_low(p->node_of, pointer->target_id));
        CF_EACH (pointer, &batch) {
            uint32_t child = pointer->target_id;
            if (goc_id_get(p->node_of, child) != 0 || !goc_is_live(census, child) ||
                !goc_is_held_by(census->links, child, id))
                continue;
            struct goc_edge edge = { layout, pointer->word,
                                     goc_is_outside(window, (uint64_t)pointer->word * census->objects.word_size) };
            uint32_t below;
            CF_TRY(goc_tree_child(p->tree, node, edge, goc_layout_of_id(census, child), &below));
            goc_id_set(p->node_of, child, below);
        }
    } while (word != 0);
    return CF_OK;
}

static enum cf_status place_slowly(struct placer *p, uint32_t id, struct kind wanted, struct kind *recent)
{
    struct goc_back_link link = goc_link_of(p->census->links, id);
    if (memcmp(recent, &wanted, offsetof(struct kind, node)) != 0) {
        CF_TRY(find_kind(p, id, link, &wanted));
        *recent = wanted;
    }
    goc_id_set(p->node_of, id, recent->node);
    if (recent->node == 0)
        CF_TRY(scan_holder(p, link.from, wanted.parent));
    /* The holder has lost its pointer only if the core changed since the census. */
    return goc_id_get(p->node_of, id) != 0 ? CF_OK : CF_INVALID;
}

/* Where that kind is, if it is known. */
static inline struct kind *recent_kind(struct placer *p, uint32_t parent, uint32_t tag, uint32_t word)
{
    return &p->recent[(parent * 67 + tag * 13 + word) % RECENT_KINDS];
}

/* Its holder is an object, whose node is `parent`. */
__attribute__((always_inline)) static inline enum cf_status place_under(struct placer *p, uint32_t id, uint32_t word,
                                                                        uint32_t parent)
{
    uint32_t tag = goc_id_get(p->census->tags, id);
    struct kind *recent = recent_kind(p, parent, tag, word);
    if (recent->parent != parent || recent->tag != tag || recent->word != word || recent->node == 0)
        return place_slowly(p, id, (struct kind){ parent, tag, word }, recent);
    goc_id_set(p->node_of, id, recent->node);
    return CF_OK;
}

/* The links of a list are mostly near each other. */
__attribute__((always_inline)) static inline void prefetch_around(const struct goc_links *links, uint32_t id)
{
    __builtin_prefetch((const void *)((uintptr_t)&links->entries[id] + 512));
    __builtin_prefetch((const void *)((uintptr_t)&links->entries[id] - 512));
}

/* Places an object, and the unplaced holders above it that have its type. A list of one type is one node. */
static enum cf_status place_list(struct placer *p, uint32_t first, uint32_t last)
{
    const struct goc_links *links = p->census->links;
    struct goc_back_link link = goc_link_of(links, last);
    uint32_t node;
    if (link.by_root) {
        CF_TRY(goc_tree_child(p->tree, goc_node_of_root(p->census->root_set.refs.items[link.from].root),
                              (struct goc_edge){ NULL, link.from }, goc_layout_of_id(p->census, last), &node));
        goc_id_set(p->node_of, last, node);
    } else if (goc_id_get(p->node_of, last) == 0) {
        CF_TRY(place_under(p, last, link.word, goc_id_get(p->node_of, link.from)));
    }
    if (first == last)
        return CF_OK;
    CF_TRY(goc_tree_child(p->tree, goc_id_get(p->node_of, last), (struct goc_edge){ .via = GOC_INDIRECTLY },
                          goc_layout_of_id(p->census, first), &node));
    for (; first != last; first = goc_link_of(links, first).from) {
        prefetch_around(links, first);
        goc_id_set(p->node_of, first, node);
    }
    return CF_OK;
}

/* Places the holders above an object first. Links never form a cycle: a holder was marked before what it holds. */
static enum cf_status place_chain(struct placer *p, uint32_t id)
{
    const struct goc_census *census = p->census;
    for (uint32_t first = id;;) {
        struct goc_back_link link = goc_link_of(census->links, id);
        if (link.by_root || goc_id_get(p->node_of, link.from) != 0) {
            CF_TRY(place_list(p, first, id));
            break;
        }
        if (goc_id_get(census->tags, link.from) != goc_id_get(census->tags, id)) {
            CF_TRY(CF_PUSH(p->tree->scratch, &p->chain, first));
            CF_TRY(CF_PUSH(p->tree->scratch, &p->chain, id));
            first = link.from;
        }
        id = link.from;
        prefetch_around(census->links, id);
    }
    for (; p->chain.len > 0; p->chain.len -= 2)
        CF_TRY(place_list(p, p->chain.items[p->chain.len - 2], p->chain.items[p->chain.len - 1]));
    return CF_OK;
}

static enum cf_status place_object(struct placer *p, uint32_t id)
{
    struct goc_back_link link = goc_link_of(p->census->links, id);
    uint32_t parent = link.by_root ? 0 : goc_id_get(p->node_of, link.from);
    return parent != 0 ? place_under(p, id, link.word, parent) : place_chain(p, id);
}

/*
 * Most objects are like their neighbour: of its type, and behind the same field of the same node, or in the same list
 * or tree. Places those that follow `model`, and gives the first that is otherwise. Tags and nodes must fit 16 bits.
 */
static uint32_t place_alike(struct placer *p, uint32_t model, uint32_t end)
{
    const struct goc_links links = *p->census->links;
    const struct goc_id_entry *entries = links.entries;
    const struct goc_id_table node_of = *p->node_of;
    const uint32_t last = p->census->objects.id_count - 1;
    const struct goc_id_entry like = entries[model];
    if ((like.link & GOC_LINK_BY_ROOT) != 0)
        return model + 1;
    const uint16_t node = *goc_id_low(&node_of, model);
    const uint16_t parent = *goc_id_low(&node_of, goc_link_of(&links, model).from);
    const bool in_list = parent == node;
    if (!in_list && recent_kind(p, parent, like.tag, (like.link & GOC_LINK_WORD) - 1)->node != node)
        return model + 1;
    const uint32_t telling = in_list ? GOC_LINK_BY_ROOT : GOC_LINK_BY_ROOT | GOC_LINK_WORD;
    uint32_t id = model + 1;
    for (; id < end; id++) {
        struct goc_id_entry entry = entries[id];
        if (*goc_id_low(&node_of, id) != 0 || entry.link == 0)
            continue;
        if (entry.tag != like.tag || ((entry.link ^ like.link) & telling) != 0)
            break;
        uint32_t later = goc_link_of(&links, CF_MIN(id + LOOK_AHEAD, last)).from;
        __builtin_prefetch(goc_id_low(&node_of, CF_MIN(later, last)));
        uint32_t holder = goc_link_of(&links, id).from;
        uint32_t top = holder;
        while (in_list && *goc_id_low(&node_of, top) == 0 && entries[top].tag == like.tag &&
               (entries[top].link & GOC_LINK_BY_ROOT) == 0)
            top = goc_link_of(&links, top).from;
        if (*goc_id_low(&node_of, top) != parent)
            break;
        *goc_id_low(&node_of, id) = node;
        for (; holder != top; holder = goc_link_of(&links, holder).from)
            *goc_id_low(&node_of, holder) = node;
    }
    return id;
}

static enum cf_status place_span(struct placer *p, const struct goc_heap_span *span)
{
    const struct goc_census *census = p->census;
    for (uint32_t id = span->first_id, end = id + span->slots; id < end;) {
        if (goc_id_get(p->node_of, id) != 0 || !goc_is_live(census, id)) {
            id = goc_is_live(census, id) ? goc_id_run_end(p->node_of, id, end) : id + 1;
            continue;
        }
        CF_TRY(place_object(p, id));
        id = p->node_of->wide || census->tags->wide ? id + 1 : place_alike(p, id, end);
    }
    return CF_OK;
}

static enum cf_status count_span(struct placer *p, const struct goc_heap_span *span, const struct goc_placement *how)
{
    for (uint32_t id = span->first_id, last = id + span->slots, end; id < last; id = end) {
        end = goc_id_run_end(p->node_of, id, last);
        uint32_t node = goc_id_get(p->node_of, id);
        if (node == 0)
            continue;
        goc_tally_add(&p->tree->tree.all.items[node].self, end - id, (end - id) * span->object_size);
        if (how->visit_run != NULL)
            CF_TRY(how->visit_run(how->context, node, id, end));
    }
    return CF_OK;
}

enum cf_status goc_place_objects(struct goc_query *query, struct goc_tree_builder *tree,
                                 const struct goc_placement *how)
{
    struct placer p = { tree->census, tree, how->node_of, how->tell_stale };
    CF_EACH (span, &tree->census->objects.spans) {
        CF_TRY(place_span(&p, span));
        CF_TRY(count_span(&p, span, how));
        CF_TRY(goc_spend(query, span->slots));
    }
    return goc_tree_finish(tree);
}

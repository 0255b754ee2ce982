/* A suspect retains what lies behind it, less all that a pointer from outside leads to. */
#include "analyzer/analysis/heap/batch.h"
#include "analyzer/analysis/heap/entries.h"
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/suspect_map.h"

enum {
    MOST_HOLDERS = 32,
    LEAST_INDEX_SHARE = 20, /* of the live heap, for an index to be named */
    LEAST_HOLDER_SHARE = 4, /* a further holder is named if it has this part of the first one's weight */
};

/* Something outside a suspect that points into it. */
struct holder {
    const struct goc_heap_node *node;
    const struct goc_heap_node *source; /* of its first pointer, as is the next */
    const struct goc_heap_node *target;
    uint64_t weight; /* about the bytes that it leads to */
};

struct intrusions {
    struct holder holders[MOST_HOLDERS];
    size_t holder_count;
    uint64_t weight;
    uint64_t bytes;
};

struct sharing {
    const struct goc_suspect_map *map;
    const struct goc_spanning_tree *spanning;
    const struct goc_objects *objects;
    struct cf_arena arena;
    uint64_t *escaped; /* a bit per id */
    CF_VEC(struct goc_object) unscanned;
    struct intrusions by_suspect[GOC_MAX_SUSPECTS + 1];
    uint8_t merged_into[GOC_MAX_SUSPECTS + 1]; /* 0 for one that still stands */
    struct goc_pointer_batch pending;          /* `from` is the holder's node */
};

/* The suspect or the collection that a node is part of. */
static const struct goc_heap_node *holder_of(const struct sharing *s, uint32_t index)
{
    const struct goc_heap_node *node = &s->spanning->tree.all.items[index];
    if (s->map->suspect_of[index] != 0)
        return s->map->suspects->all.items[s->map->suspect_of[index] - 1].node;
    while (node->type != NULL && (node->self.objects > 1 || goc_is_storage(s->spanning, node)))
        node = goc_parent_node(s->spanning, node);
    return node;
}

static void add_weight(struct intrusions *in, struct holder holder)
{
    size_t i = 0;
    while (i < in->holder_count && in->holders[i].node != holder.node)
        i++;
    if (i == in->holder_count && i < MOST_HOLDERS)
        in->holders[in->holder_count++] = (struct holder){ holder.node, holder.source, holder.target };
    if (i < MOST_HOLDERS)
        in->holders[i].weight += holder.weight;
    in->weight += holder.weight;
}

static bool is_mostly_shared(const struct sharing *s, unsigned suspect)
{
    const struct intrusions *in = &s->by_suspect[suspect];
    return CF_MAX(in->weight, in->bytes) > s->map->suspects->all.items[suspect - 1].reached / 2;
}

static bool is_unseen_inside(const struct sharing *s, unsigned suspect, uint32_t id)
{
    uint32_t node = goc_node_of_id(s->spanning, id);
    return s->map->suspect_of[node] == suspect && !s->map->is_head[node] && !goc_bit(s->escaped, id);
}

static void escape(struct sharing *s, unsigned suspect, struct goc_object object)
{
    const struct goc_heap_span *span = goc_span_of(s->objects, object);
    goc_set_bit(s->escaped, span->first_id + object.slot);
    s->by_suspect[suspect].bytes += span->object_size;
}

static void note_pointer(struct sharing *s, uint32_t from_node, struct goc_object target)
{
    uint32_t id = goc_object_id(s->objects, target);
    const struct goc_heap_node *node = &s->spanning->tree.all.items[goc_node_of_id(s->spanning, id)];
    unsigned suspect = s->map->suspect_of[goc_node_of_id(s->spanning, id)];
    if (suspect == 0 || suspect == s->map->suspect_of[from_node] || !is_unseen_inside(s, suspect, id))
        return;
    uint64_t weight = goc_span_of(s->objects, target)->object_size;
    if (node->child_count > 0)
        weight += (node->retained - node->self.bytes) / node->self.objects;
    add_weight(&s->by_suspect[suspect],
               (struct holder){ holder_of(s, from_node), &s->spanning->tree.all.items[from_node], node, weight });
    escape(s, suspect, target);
}

static void note_pending(struct sharing *s)
{
    goc_batch_resolve(&s->pending, s->objects, s->spanning->census->links->entries, sizeof(struct goc_id_entry));
    CF_EACH (pointer, &s->pending)
        __builtin_prefetch(&s->escaped[pointer->target_id / 64]);
    CF_EACH (pointer, &s->pending)
        note_pointer(s, pointer->from, pointer->target);
    s->pending.len = 0;
}

/* The last of its pointers are left for note_pending. */
static void note_object(struct sharing *s, struct goc_object object)
{
    if (goc_span_of(s->objects, object)->bytes == NULL)
        return;
    uint32_t node = goc_node_of_id(s->spanning, goc_object_id(s->objects, object));
    uint32_t word = 0;
    do {
        struct goc_pointer_run run = goc_pointer_run(s->objects, object, word);
        goc_batch_add_run(&s->pending, s->objects, run, node, word);
        if (goc_batch_is_full(&s->pending))
            note_pending(s);
        word = run.next;
    } while (word != 0);
}

/* Only these pointers are not edges of the spanning tree. */
static enum cf_status find_intrusions(struct sharing *s)
{
    const struct goc_census *census = s->spanning->census;
    for (uint32_t index = 0; index < s->objects->spans.len; index++) {
        const struct goc_heap_span *span = &s->objects->spans.items[index];
        uint32_t end = span->first_id + span->slots;
        for (uint32_t id = span->first_id; (id = goc_next_bit(census->links->crosslinked, id, end)) < end; id++)
            note_object(s, (struct goc_object){ index, id - span->first_id });
        CF_TRY(goc_spend(s->map->query, 1));
    }
    note_pending(s);
    CF_EACH (seed, &s->spanning->seeds) {
        struct goc_back_link link = goc_link_of(census->links, goc_object_id(s->objects, *seed));
        if (link.by_root)
            continue;
        note_pointer(s, goc_node_of_id(s->spanning, link.from), *seed);
        note_object(s, *seed);
        note_pending(s);
    }
    CF_EACH (ref, &census->root_set.refs)
        note_pointer(s, goc_node_of_root(ref->root), ref->object);
    return CF_OK;
}

/* Lets all escape that an escaped object leads to, until it no longer matters. */
static enum cf_status spread_from(struct sharing *s, unsigned suspect, struct goc_object object)
{
    s->unscanned.len = 0;
    CF_TRY(CF_PUSH(&s->arena, &s->unscanned, object));
    while (s->unscanned.len > 0 && !is_mostly_shared(s, suspect)) {
        struct goc_pointers p = goc_pointers_of(s->objects, s->unscanned.items[--s->unscanned.len]);
        while (goc_next_pointer(&p)) {
            if (!is_unseen_inside(s, suspect, p.target_id))
                continue;
            escape(s, suspect, p.target);
            /* The sweep has yet to come to the later ones. */
            if (p.target_id < goc_object_id(s->objects, object) && goc_span_of(s->objects, p.target)->bytes != NULL)
                CF_TRY(CF_PUSH(&s->arena, &s->unscanned, p.target));
        }
        CF_TRY(goc_spend(s->map->query, 1));
    }
    return CF_OK;
}

static enum cf_status spread(struct sharing *s)
{
    for (uint32_t index = 0; index < s->objects->spans.len; index++) {
        const struct goc_heap_span *span = &s->objects->spans.items[index];
        uint32_t end = span->bytes != NULL ? span->first_id + span->slots : 0;
        for (uint32_t id = span->first_id; (id = goc_next_bit(s->escaped, id, end)) < end; id++) {
            unsigned suspect = s->map->suspect_of[goc_node_of_id(s->spanning, id)];
            if (!is_mostly_shared(s, suspect))
                CF_TRY(spread_from(s, suspect, (struct goc_object){ index, id - span->first_id }));
        }
    }
    return CF_OK;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct holder *a = left;
    const struct holder *b = right;
    return a->weight != b->weight ? CF_ORDER(b->weight, a->weight) : CF_ORDER(a->node, b->node);
}

static enum cf_status name_holders(const struct sharing *s, struct intrusions *in, struct goc_suspect *suspect)
{
    qsort(in->holders, in->holder_count, sizeof *in->holders, heaviest_first);
    for (size_t i = 0; i < CF_MIN(in->holder_count, GOC_MAX_COHOLDERS); i++) {
        struct goc_node_path path;
        if (in->holders[i].weight < in->holders[0].weight / LEAST_HOLDER_SHARE)
            break;
        CF_TRY(goc_node_path(s->spanning, in->holders[i].node, s->map->query->arena, &path));
        suspect->shared_with[suspect->shared_count++] = path.text;
    }
    return CF_OK;
}

/* Whether the holder has for entries what the suspect has only behind a field of its own entries. */
static bool has_better_claim(const struct goc_spanning_tree *spanning, const struct holder *holder)
{
    const struct goc_heap_node *collection =
        goc_is_storage(spanning, holder->source) ? goc_parent_node(spanning, holder->source) : holder->source;
    const struct goc_object_layout *above = goc_parent_node(spanning, holder->target)->layout;
    return collection == holder->node && goc_collection_of(spanning, collection) != GOC_NO_COLLECTION &&
           holder->weight >= holder->target->retained / 2 && above != NULL && above->role == GOC_ONE_VALUE;
}

static void reassign(const struct sharing *s, const struct goc_heap_node *node, size_t suspect)
{
    s->map->suspect_of[goc_node_index(s->spanning, node)] = (uint8_t)suspect;
    for (size_t i = 0; i < node->child_count; i++)
        reassign(s, node->children[i], suspect);
}

/* Objects belong to the collection whose entries they are, though marking may have met them through a field first. */
static enum cf_status hand_over(const struct sharing *s, size_t index)
{
    struct goc_suspects *suspects = s->map->suspects;
    const struct holder *holder = s->by_suspect[index + 1].holders;
    struct goc_suspect *from = &suspects->all.items[index];
    if (from->shared_count == 0 || from->retained != from->reached || !has_better_claim(s->spanning, holder) ||
        suspects->all.len == GOC_MAX_SUSPECTS)
        return CF_OK;
    struct goc_node_path path;
    CF_TRY(goc_node_path(s->spanning, holder->target, s->map->query->arena, &path));
    from->retained -= holder->target->retained;
    from->shared_count = 0;
    size_t to = s->map->suspect_of[goc_node_index(s->spanning, holder->node)];
    if (to == 0) {
        struct goc_suspect added = { .node = holder->node,
                                     .reached = holder->node->retained,
                                     .retained = holder->node->retained };
        CF_TRY(CF_PUSH(s->map->query->arena, &suspects->all, added));
        to = suspects->all.len;
    }
    struct goc_suspect *suspect = &suspects->all.items[to - 1];
    suspect->retained += holder->target->retained;
    if (suspect->shared_count < GOC_MAX_COHOLDERS)
        suspect->shared_with[suspect->shared_count++] = path.text;
    reassign(s, holder->target, to);
    return CF_OK;
}

/* Two indexes of the same objects each got those that marking met first through it. */
static void merge_twins(struct sharing *s)
{
    struct goc_suspect *all = s->map->suspects->all.items;
    for (size_t i = 0; i < s->map->suspects->all.len; i++) {
        for (size_t k = 0; k < i && all[i].shared_count > 0; k++) {
            if (all[k].shared_count == 0 || all[k].retained == 0 ||
                s->by_suspect[i + 1].holders[0].node != all[k].node ||
                s->by_suspect[k + 1].holders[0].node != all[i].node)
                continue;
            all[k].retained += all[i].retained;
            all[i].retained = 0;
            s->merged_into[i + 1] = (uint8_t)(k + 1);
        }
    }
}

/* The objects like those that a holder leads to, which marking met through it first and no suspect has. */
static uint64_t share_of(const struct sharing *s, const struct holder *holder)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < holder->source->child_count; i++) {
        const struct goc_heap_node *child = holder->source->children[i];
        if (child->type == holder->target->type && s->map->suspect_of[goc_node_index(s->spanning, child)] == 0)
            bytes += child->retained;
    }
    return bytes;
}

/* The other index may have got too few of them to be a suspect. */
static void add_lesser_twin(const struct sharing *s, size_t index)
{
    struct goc_suspect *suspect = &s->map->suspects->all.items[index];
    const struct holder *holder = s->by_suspect[index + 1].holders;
    if (suspect->shared_count == 0 || suspect->retained != suspect->reached)
        return;
    unsigned other = s->map->suspect_of[goc_node_index(s->spanning, holder->source)];
    if (holder->source->type == holder->target->type && (other == 0 || holder->node == holder->source)) {
        /* It is the start of a list that runs through them. */
        suspect->retained += holder->source->retained;
        if (other != 0)
            s->map->suspects->all.items[other - 1].retained = 0;
        return;
    }
    suspect->retained += share_of(s, holder);
}

/* The bytes that a suspect lost because that holder reaches them too. */
static uint64_t take_back(struct sharing *s, size_t suspect, const struct goc_heap_node *holder)
{
    struct intrusions *in = &s->by_suspect[suspect];
    uint64_t bytes = 0;
    for (size_t i = 0; i < in->holder_count && !is_mostly_shared(s, (unsigned)suspect); i++)
        bytes += in->holders[i].node == holder ? in->holders[i].weight : 0;
    bytes = CF_MIN(bytes, in->bytes);
    in->bytes -= bytes;
    return bytes;
}

static enum cf_status add_coholder(const struct sharing *s, struct goc_suspect *suspect,
                                   const struct goc_heap_node *node)
{
    struct goc_node_path path;
    CF_TRY(goc_node_path(s->spanning, node, s->map->query->arena, &path));
    for (size_t i = 0; i < suspect->shared_count; i++) {
        if (strcmp(suspect->shared_with[i], path.text) == 0)
            return CF_OK;
    }
    if (suspect->shared_count < GOC_MAX_COHOLDERS)
        suspect->shared_with[suspect->shared_count++] = path.text;
    return CF_OK;
}

/* An index of some of a collection's entries would free nothing. What marking met through it is the collection's. */
static enum cf_status merge_subset(struct sharing *s, size_t index)
{
    struct goc_suspect *all = s->map->suspects->all.items;
    struct goc_suspect *part = &all[index];
    const struct intrusions *in = &s->by_suspect[index + 1];
    if (part->shared_count == 0 || s->merged_into[index + 1] != 0 || part->retained != part->reached ||
        in->weight < part->reached / 4 * 3)
        return CF_OK;
    const struct goc_heap_node *holder = in->holders[0].node;
    size_t other = s->map->suspect_of[goc_node_index(s->spanning, holder)];
    while (s->merged_into[other] != 0)
        other = s->merged_into[other];
    if (other == 0 || other == index + 1 || all[other - 1].retained == 0 ||
        goc_collection_of(s->spanning, holder) == GOC_NO_COLLECTION ||
        goc_collection_of(s->spanning, part->node) == GOC_NO_COLLECTION)
        return CF_OK;
    struct goc_suspect *whole = &all[other - 1];
    whole->retained += part->retained + take_back(s, other, part->node);
    part->retained = 0;
    s->merged_into[index + 1] = (uint8_t)other;
    return add_coholder(s, whole, part->node);
}

/* Whether such an index is a suspect depends on which way marking took first. Its effect must not. */
static enum cf_status add_lesser_indexes(struct sharing *s, size_t index)
{
    struct goc_suspect *suspect = &s->map->suspects->all.items[index];
    const struct intrusions *in = &s->by_suspect[index + 1];
    if (suspect->retained == 0 || is_mostly_shared(s, (unsigned)index + 1) ||
        goc_collection_of(s->spanning, suspect->node) == GOC_NO_COLLECTION)
        return CF_OK;
    for (const struct holder *holder = in->holders; holder < in->holders + in->holder_count; holder++) {
        if (s->map->suspect_of[goc_node_index(s->spanning, holder->node)] != 0 ||
            goc_collection_of(s->spanning, holder->node) == GOC_NO_COLLECTION ||
            holder->weight < s->spanning->census->live.bytes / LEAST_INDEX_SHARE ||
            suspect->shared_count == GOC_MAX_COHOLDERS)
            continue;
        suspect->retained += take_back(s, index + 1, holder->node) + share_of(s, holder);
        CF_TRY(add_coholder(s, suspect, holder->node));
    }
    return CF_OK;
}

static enum cf_status settle(struct sharing *s)
{
    s->escaped = goc_new_bits(&s->arena, s->objects->id_count);
    CF_TRY(s->escaped != NULL ? find_intrusions(s) : CF_NO_MEMORY);
    CF_TRY(spread(s));
    for (unsigned i = 1; i <= s->map->suspects->all.len; i++) {
        struct goc_suspect *suspect = &s->map->suspects->all.items[i - 1];
        suspect->retained = suspect->reached;
        if (is_mostly_shared(s, i))
            CF_TRY(name_holders(s, &s->by_suspect[i], suspect));
        else
            suspect->retained -= s->by_suspect[i].bytes;
    }
    merge_twins(s);
    for (size_t i = 0, count = s->map->suspects->all.len; i < count; i++) {
        CF_TRY(hand_over(s, i));
        add_lesser_twin(s, i);
    }
    for (size_t i = 0; i < s->map->suspects->all.len; i++)
        CF_TRY(merge_subset(s, i));
    for (size_t i = 0; i < s->map->suspects->all.len; i++)
        CF_TRY(add_lesser_indexes(s, i));
    return CF_OK;
}

enum cf_status goc_settle_sharing(const struct goc_suspect_map *suspect_map)
{
    const struct goc_spanning_tree *spanning = suspect_map->suspects->spanning;
    struct sharing s = { suspect_map, spanning, &spanning->census->objects };
    enum cf_status status = settle(&s);
    cf_arena_fini(&s.arena);
    return status;
}

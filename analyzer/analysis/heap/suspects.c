#include "analyzer/analysis/heap/suspects.h"

#include "analyzer/analysis/heap/entries.h"
#include "analyzer/analysis/heap/suspect_map.h"

enum {
    LEAST_BYTES = 1 << 20,
    LEAST_PERCENT = 10,
    LEAST_PERCENT_IF_DIFFUSE = 25, /* for what has no one collection to blame */
    WIDE_FAN = 16,
    INNER_PERCENT = 70, /* a wider collection within takes the blame if it holds so much */
    SAMPLED_COLLECTIONS = 512,
};

struct finder {
    struct goc_suspect_map map;
    const struct goc_spanning_tree *spanning;
    struct goc_suspects *out;
    uint64_t least;
    uint64_t least_diffuse;
    struct goc_entries *estimates; /* by node, made on demand */
};

static struct goc_entries entries_of(struct finder *f, const struct goc_heap_node *node)
{
    struct goc_entries *estimate = &f->estimates[goc_node_index(f->spanning, node)];
    if (estimate->collections != 0)
        return *estimate;
    if (node->type == NULL)
        return *estimate = (struct goc_entries){ CF_MAX(node->root->goroutines, 1), 1 };
    if (goc_collection_of(f->spanning, node) != GOC_NO_COLLECTION)
        return *estimate = goc_count_entries(f->spanning, node, SAMPLED_COLLECTIONS);
    uint64_t above = CF_MAX(entries_of(f, goc_parent_node(f->spanning, node)).count, 1);
    return *estimate = (struct goc_entries){ goc_is_storage(f->spanning, node) ? above : node->self.objects, above };
}

/* How many entries one such collection has, or how many such objects hang on one of their holders. */
static uint64_t fan_of(struct finder *f, const struct goc_heap_node *node)
{
    struct goc_entries entries = entries_of(f, node);
    return entries.count / entries.collections;
}

static size_t heavy_children(const struct finder *f, const struct goc_heap_node *node)
{
    size_t count = 0;
    while (count < node->child_count && node->children[count]->retained >= f->least)
        count++;
    return count;
}

static bool fans_out(struct finder *f, const struct goc_heap_node *node)
{
    bool wide = fan_of(f, node) >= WIDE_FAN;
    for (size_t i = 0; !wide && i < heavy_children(f, node); i++)
        wide = fans_out(f, node->children[i]);
    return wide;
}

static enum goc_suspect_kind kind_of(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    static const enum goc_suspect_kind kinds[] = { [GOC_NO_COLLECTION] = GOC_SUSPECT_OBJECTS,
                                                   [GOC_COLLECTION_MAP] = GOC_SUSPECT_MAP,
                                                   [GOC_COLLECTION_SLICE] = GOC_SUSPECT_SLICE,
                                                   [GOC_COLLECTION_CHANNEL] = GOC_SUSPECT_CHANNEL };
    return node->root != NULL && node->root->goroutines > 1 ? GOC_SUSPECT_GOROUTINES
                                                            : kinds[goc_collection_of(spanning, node)];
}

static void claim(struct finder *f, const struct goc_heap_node *node)
{
    f->map.suspect_of[goc_node_index(f->spanning, node)] = (uint8_t)f->out->all.len;
    for (size_t i = 0; i < node->child_count; i++)
        claim(f, node->children[i]);
}

static bool is_unclaimed(const struct finder *f, const struct goc_heap_node *node)
{
    bool unclaimed = f->map.suspect_of[goc_node_index(f->spanning, node)] == 0;
    for (size_t i = 0; unclaimed && i < heavy_children(f, node); i++)
        unclaimed = is_unclaimed(f, node->children[i]);
    return unclaimed;
}

static void add_head(struct finder *f, const struct goc_heap_node *node)
{
    f->map.is_head[goc_node_index(f->spanning, node)] = true;
    f->out->all.items[f->out->all.len - 1].reached += node->retained;
    claim(f, node);
}

static enum cf_status add_suspect(struct finder *f, const struct goc_heap_node *node)
{
    enum goc_suspect_kind kind = kind_of(f->spanning, node);
    /* The lower levels of a tree are no place of their own. */
    for (const struct goc_heap_node *at = node; kind == GOC_SUSPECT_OBJECTS && at->type != NULL;
         at = goc_parent_node(f->spanning, at))
        node = at->type == node->type && is_unclaimed(f, at) ? at : node;
    if (f->out->all.len == GOC_MAX_SUSPECTS || !is_unclaimed(f, node))
        return CF_OK;
    CF_TRY(CF_PUSH(f->map.query->arena, &f->out->all, (struct goc_suspect){ kind, node }));
    add_head(f, node);
    return CF_OK;
}

/* Goes down to where the tree fans out the most: past a few shards or tenants, but not into each of many entries. */
static enum cf_status descend(struct finder *f, const struct goc_heap_node *node)
{
    uint64_t fan = fan_of(f, node);
    if (fan >= WIDE_FAN) {
        for (const struct goc_heap_node *at = node;
             at->child_count > 0 && (at = at->children[0])->retained >= node->retained / 100 * INNER_PERCENT;) {
            if (at->retained >= f->least && fan_of(f, at) > fan)
                return descend(f, at);
        }
        return add_suspect(f, node);
    }
    if (fan >= 2 && !fans_out(f, node))
        return add_suspect(f, node);
    size_t heavy = heavy_children(f, node);
    for (size_t i = 0; i < heavy; i++)
        CF_TRY(descend(f, node->children[i]));
    if (heavy > 0 || node->retained < (node->self.bytes > node->retained / 2 ? f->least : f->least_diffuse))
        return CF_OK;
    return add_suspect(f, goc_is_storage(f->spanning, node) ? goc_parent_node(f->spanning, node) : node);
}

/* Whether it is outside all suspects, and not within another object of its type. */
static bool is_stray(const struct finder *f, const struct goc_heap_node *node)
{
    if (node->type == NULL || node->layout->role == GOC_UNTYPED || goc_is_storage(f->spanning, node) ||
        !is_unclaimed(f, node))
        return false;
    for (const struct goc_heap_node *at = node; (at = goc_parent_node(f->spanning, at))->type != NULL;) {
        if (at->type == node->type)
            return false;
    }
    return true;
}

static enum cf_status find_scattered_type(struct finder *f)
{
    struct cf_arena *arena = f->map.query->arena;
    struct goc_tally *by_type = CF_NEW(arena, struct goc_tally, f->spanning->census->layouts.names.by_hash.len);
    if (by_type == NULL)
        return CF_NO_MEMORY;
    CF_EACH (node, &f->spanning->tree.all) {
        if (is_stray(f, node))
            goc_tally_add(&by_type[node->type->index], node->self.objects, node->retained);
    }
    const struct goc_heap_node *best = NULL;
    uint64_t most = f->least_diffuse;
    CF_EACH (node, &f->spanning->tree.all) {
        struct goc_tally tally = node->type != NULL ? by_type[node->type->index] : (struct goc_tally){ 0 };
        if (tally.objects < WIDE_FAN || tally.bytes < most || !is_stray(f, node))
            continue;
        best = best == NULL || tally.bytes > most || node->retained > best->retained ? node : best;
        most = tally.bytes;
    }
    if (best == NULL || f->out->all.len == GOC_MAX_SUSPECTS)
        return CF_OK;
    struct goc_suspect suspect = { GOC_SUSPECT_TYPE, best, .entries = by_type[best->type->index].objects };
    CF_TRY(CF_PUSH(arena, &f->out->all, suspect));
    CF_EACH (node, &f->spanning->tree.all) {
        if (node->type == best->type && is_stray(f, node))
            add_head(f, node);
    }
    return CF_OK;
}

static uint64_t count_type(const struct goc_heap_node *node, const struct cf_interned *type)
{
    uint64_t count = node->type == type ? node->self.objects : 0;
    for (size_t i = 0; i < node->child_count; i++)
        count += count_type(node->children[i], type);
    return count;
}

/* The leaves of a sync.Map are its entries; the nodes above them are its storage. */
static const struct goc_heap_node *trie_entries(const struct goc_heap_node *node)
{
    for (size_t i = 0; strstr(node->type->bytes, ".indirect[") != NULL && i < node->child_count; i++) {
        if (strstr(node->children[i]->type->bytes, ".entry[") != NULL)
            return node->children[i];
    }
    return node;
}

static struct goc_entries exact_entries(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    if (node->type == NULL)
        return (struct goc_entries){ CF_MAX(node->root->goroutines, 1) };
    if (goc_collection_of(spanning, node) != GOC_NO_COLLECTION)
        return goc_count_entries(spanning, node, UINT64_MAX);
    return (struct goc_entries){ count_type(node, trie_entries(node)->type) };
}

static const char *entry_type_of(const struct goc_suspect *suspect, struct cf_arena *arena)
{
    const struct goc_object_layout *layout = suspect->node->layout;
    const struct goc_type *type = layout->type;
    if (suspect->kind == GOC_SUSPECT_CHANNEL)
        return suspect->type + strlen("chan ");
    if (suspect->kind == GOC_SUSPECT_MAP) {
        const struct goc_type_parts *parts = goc_type_parts(type);
        type = parts->elem != NULL && parts->elem->size > 0 ? parts->elem : parts->key; /* a set has only keys */
    } else if (suspect->kind != GOC_SUSPECT_SLICE) {
        return trie_entries(suspect->node)->type->bytes;
    }
    char *name = type != NULL ? cf_arena_copy(arena, type->name, strlen(type->name)) : NULL;
    if (name != NULL)
        goc_unescape_name(name);
    return name;
}

static enum cf_status describe(const struct goc_spanning_tree *spanning, struct cf_arena *arena,
                               struct goc_suspect *suspect)
{
    const struct goc_heap_node *node = suspect->node;
    if (suspect->kind != GOC_SUSPECT_TYPE)
        suspect->kind = kind_of(spanning, node);
    CF_TRY(goc_node_path(spanning, node, arena, &suspect->path));
    suspect->expression = goc_node_expression(spanning, node, arena);
    if (node->type != NULL) {
        suspect->type = node->type->bytes;
        suspect->entry_type = entry_type_of(suspect, arena);
    }
    if (suspect->kind == GOC_SUSPECT_TYPE) {
        suspect->path = (struct goc_node_path){ suspect->type };
        return CF_OK;
    }
    struct goc_entries entries = exact_entries(spanning, node);
    suspect->entries = entries.count;
    suspect->collections = entries.collections;
    return suspect->kind == GOC_SUSPECT_MAP ? goc_summarize_keys(spanning, node, arena, &suspect->keys) : CF_OK;
}

static int most_retained_first(const void *left, const void *right)
{
    const struct goc_suspect *a = left;
    const struct goc_suspect *b = right;
    return a->retained != b->retained ? CF_ORDER(b->retained, a->retained) : CF_ORDER(a->node, b->node);
}

enum cf_status goc_find_suspects(struct goc_target *target, struct goc_suspects *out)
{
    *out = (struct goc_suspects){ 0 };
    CF_TRY(goc_spanning_tree(target, &out->spanning));
    const struct goc_heap_tree *tree = &out->spanning->tree;
    struct cf_arena *arena = target->query->arena;
    uint64_t percent = out->spanning->census->live.bytes / 100;
    uint64_t least = CF_MAX(percent * LEAST_PERCENT, LEAST_BYTES);
    struct finder f = {
        { target->query, out, CF_NEW(arena, uint8_t, tree->all.len), CF_NEW(arena, bool, tree->all.len) },
        out->spanning,
        out,
        least / 2, /* two halves may turn out to be one suspect */
        CF_MAX(percent * LEAST_PERCENT_IF_DIFFUSE, LEAST_BYTES),
        CF_NEW(arena, struct goc_entries, tree->all.len),
    };
    if (f.map.suspect_of == NULL || f.map.is_head == NULL || f.estimates == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < heavy_children(&f, tree->all.items); i++)
        CF_TRY(descend(&f, tree->all.items->children[i]));
    CF_TRY(find_scattered_type(&f));
    if (out->all.len == 0)
        return CF_OK;
    CF_TRY(goc_settle_sharing(&f.map));
    CF_TRY(goc_find_allocation_sites(&f.map));
    CF_SORT(&out->all, most_retained_first);
    while (out->all.len > 0 && out->all.items[out->all.len - 1].retained < least)
        out->all.len--;
    CF_EACH (suspect, &out->all)
        CF_TRY(describe(out->spanning, arena, suspect));
    return CF_OK;
}

static enum cf_status subtract_base(const struct goc_spanning_tree *base, struct cf_arena *arena,
                                    struct goc_suspect *suspect)
{
    suspect->growth = (int64_t)CF_MAX(suspect->reached, suspect->retained);
    suspect->entries_growth = (int64_t)suspect->entries;
    CF_EACH (node, &base->tree.all) {
        bool alike = node->type != NULL ? suspect->type != NULL && strcmp(node->type->bytes, suspect->type) == 0
                                        : node->root != NULL && suspect->type == NULL;
        struct goc_node_path path = { suspect->path.text };
        if (alike && suspect->kind != GOC_SUSPECT_TYPE)
            CF_TRY(goc_node_path(base, node, arena, &path));
        if (!alike || strcmp(path.text, suspect->path.text) != 0)
            continue;
        suspect->growth -= (int64_t)node->retained;
        suspect->entries_growth -=
            (int64_t)(suspect->kind == GOC_SUSPECT_TYPE ? node->self.objects : exact_entries(base, node).count);
    }
    return CF_OK;
}

enum cf_status goc_compare_suspects(struct goc_target *target, struct goc_suspects *suspects, struct goc_target *base)
{
    struct goc_suspects before;
    CF_TRY(goc_find_suspects(base, &before));
    CF_EACH (suspect, &suspects->all) {
        CF_TRY(subtract_base(before.spanning, target->query->arena, suspect));
        /* Shared objects lie behind either holder by chance, so a suspect is best compared with itself. */
        CF_EACH (old, &before.all) {
            bool swapped = suspect->shared_count > 0 && old->shared_count > 0 &&
                           strcmp(old->path.text, suspect->shared_with[0]) == 0 &&
                           strcmp(old->shared_with[0], suspect->path.text) == 0;
            if (swapped || strcmp(old->path.text, suspect->path.text) == 0)
                suspect->growth = (int64_t)(suspect->retained - old->retained);
        }
    }
    return CF_OK;
}

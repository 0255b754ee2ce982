#include "analyzer/analysis/heap/growth.h"

#include "analyzer/analysis/heap/dominator_tree.h"

struct comparison {
    struct cf_arena *arena;
    struct cf_intern_table names;
    struct goc_changes *changes; /* parallel to `names` */
};

static enum cf_status add(struct comparison *c, const char *name, struct goc_tally tally, bool now)
{
    bool added;
    const struct cf_interned *known = cf_intern(c->arena, &c->names, name, strlen(name), &added);
    if (known == NULL)
        return CF_NO_MEMORY;
    if (added)
        CF_TRY(CF_PUSH(c->arena, &c->changes->all, (struct goc_change){ .name = known->bytes }));
    struct goc_change *change = &c->changes->all.items[known->index];
    change->objects += now ? (int64_t)tally.objects : -(int64_t)tally.objects;
    change->bytes += now ? (int64_t)tally.bytes : -(int64_t)tally.bytes;
    change->bytes_now += now ? tally.bytes : 0;
    return CF_OK;
}

static enum cf_status add_census(struct comparison *types, struct comparison *roots, const struct goc_census *census,
                                 bool now)
{
    CF_EACH (row, &census->types)
        CF_TRY(add(types, row->name, row->tally, now));
    CF_EACH (root, &census->roots)
        CF_TRY(add(roots, (*root)->name, (*root)->retained, now));
    return add(roots, goc_shared_name, census->shared, now);
}

static int by_growth(const void *left, const void *right)
{
    const struct goc_change *a = left;
    const struct goc_change *b = right;
    return a->bytes != b->bytes ? CF_ORDER(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

static void rank(struct goc_changes *changes)
{
    size_t kept = 0;
    CF_EACH (change, &changes->all) {
        if (change->bytes != 0 || change->objects != 0)
            changes->all.items[kept++] = *change;
    }
    changes->all.len = kept;
    CF_SORT(&changes->all, by_growth);
}

static enum cf_status compare(const struct goc_census *base, const struct goc_census *now, struct cf_arena *arena,
                              struct goc_growth *out)
{
    *out = (struct goc_growth){ .live = { .objects = (int64_t)(now->live.objects - base->live.objects),
                                          .bytes = (int64_t)(now->live.bytes - base->live.bytes),
                                          .bytes_now = now->live.bytes } };
    struct comparison types = { .arena = arena, .changes = &out->types };
    struct comparison roots = { .arena = arena, .changes = &out->roots };
    CF_TRY(add_census(&types, &roots, base, false));
    CF_TRY(add_census(&types, &roots, now, true));
    rank(&out->types);
    rank(&out->roots);
    return CF_OK;
}

enum cf_status goc_heap_growth(struct goc_target *target, const struct goc_census *now, struct goc_target *base,
                               const struct goc_growth **out)
{
    const struct goc_census *before = goc_census(base);
    const struct cf_damage *log = base->query->damage;
    *out = NULL;
    if (before == NULL || log->partial) {
        struct cf_error line;
        cf_damage_missing(target->query->damage, "the older core's heap is %s: %s",
                          before == NULL ? "unknown" : "incomplete",
                          log->warnings.len > 0 ? cf_warning_text(log->warnings.items, line.text, sizeof line.text)
                                                : "out of memory");
    }
    if (before == NULL)
        return CF_OK;
    struct goc_growth *growth = CF_NEW(target->query->arena, struct goc_growth, 1);
    *out = growth;
    return growth != NULL ? compare(before, now, target->query->arena, growth) : CF_NO_MEMORY;
}

/* By node, a hash of the names on the way to it. A parent comes before its children. */
static uint64_t *hash_paths(const struct goc_heap_tree *tree, struct cf_arena *arena)
{
    uint64_t *hashes = CF_NEW(arena, uint64_t, tree->all.len);
    for (size_t i = 1; hashes != NULL && i < tree->all.len; i++) {
        const struct goc_heap_node *node = &tree->all.items[i];
        const char *name = node->type != NULL ? node->type->bytes : goc_node_root_name(node);
        hashes[i] = cf_hash_mix(cf_hash_mix(hashes[node->parent] + 1, cf_hash_text(node->step)), cf_hash_text(name));
    }
    return hashes;
}

enum cf_status goc_tree_growth(struct goc_target *target, const struct goc_heap_tree *now, struct goc_target *base,
                               const int64_t **out)
{
    const struct goc_heap_tree *before;
    CF_TRY(goc_dominator_tree(base, &before));
    struct cf_arena *arena = target->query->arena;
    const uint64_t *old_paths = hash_paths(before, arena);
    const uint64_t *paths = hash_paths(now, arena);
    int64_t *growth = CF_NEW(arena, int64_t, now->all.len);
    if (old_paths == NULL || paths == NULL || growth == NULL)
        return CF_NO_MEMORY;
    struct cf_map old_nodes = { 0 };
    for (size_t i = 0; i < before->all.len; i++)
        CF_TRY(cf_map_put(arena, &old_nodes, old_paths[i], &before->all.items[i]));
    for (size_t i = 0; i < now->all.len; i++) {
        const struct goc_heap_node *old = cf_map_get(&old_nodes, paths[i]);
        growth[i] = (int64_t)(now->all.items[i].retained - (old != NULL ? old->retained : 0));
    }
    *out = growth;
    return CF_OK;
}

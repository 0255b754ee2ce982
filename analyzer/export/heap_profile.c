/* The dominator tree as a profile: a root is the outermost frame, and each field on the way to an object another. */
#include "analyzer/analysis/heap/dominator_tree.h"
#include "analyzer/export/profiles.h"

static const struct goc_profile_kind kind = {
    .types = { { "inuse_objects", "count" }, { "inuse_space", "bytes" } },
    .period_type = { "space", "bytes" },
    .period = 1,
};

static enum cf_status add_nodes(struct goc_profile *profile, const struct goc_heap_tree *tree, struct cf_arena *arena)
{
    uint64_t *location_of = CF_NEW(arena, uint64_t, tree->all.len);
    if (location_of == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 1; i < tree->all.len; i++) {
        const struct goc_heap_node *node = &tree->all.items[i];
        if (node->retained == 0)
            continue;
        const char *step = node->step + strspn(node->step, ": ");
        const char *name = node->type == NULL
                               ? goc_node_root_name(node)
                               : cf_arena_printf(arena, "%s%s%s", step, *step != '\0' ? " " : "", node->type->bytes);
        if (name == NULL)
            return CF_NO_MEMORY;
        location_of[i] = goc_profile_named_location(profile, name);
        uint64_t locations[GOC_MAX_TREE_DEPTH];
        size_t count = 0;
        for (size_t at = i; at != 0; at = tree->all.items[at].parent)
            locations[count++] = location_of[at];
        const int64_t values[] = { (int64_t)node->self.objects, (int64_t)node->self.bytes };
        if (node->self.objects > 0)
            goc_profile_sample(profile, locations, count, values);
    }
    return CF_OK;
}

enum cf_status goc_build_heap_profile(struct goc_target *target, const struct goc_profile_options *options,
                                      struct cf_error *error, struct goc_profile **out)
{
    (void)options;
    if (goc_census(target) == NULL) {
        CF_TRY(goc_query_status(target->query));
        size_t count = target->query->damage->warnings.len;
        return cf_fail(error, CF_NOT_FOUND, "cannot export pprof-heap: %s",
                       count > 0 ? target->query->damage->warnings.items[count - 1].text : "out of memory");
    }
    const struct goc_heap_tree *tree;
    CF_TRY(goc_dominator_tree(target, &tree));
    CF_TRY(goc_profile_open(target, &kind, out));
    return add_nodes(*out, tree, target->query->arena);
}

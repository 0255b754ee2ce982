/* The `heap` section, for scripts. */
#include "analyzer/report/heap/suspects.h"

static void put_tally(struct goc_sink *out, const char *objects_key, const char *bytes_key, struct goc_tally tally)
{
    goc_put_count(out, objects_key, tally.objects);
    goc_put_count(out, bytes_key, tally.bytes);
}

/* Scripts get whole lists unless they ask for less. */
static size_t data_rows(const struct goc_report *report, size_t count)
{
    return goc_heap_rows(report, count, SIZE_MAX);
}

static void describe_types(const struct goc_report *report, struct goc_sink *out, const struct goc_census *census,
                           bool untyped)
{
    size_t left = data_rows(report, census->types.len);
    goc_begin_list(out, untyped ? "untyped" : "types");
    CF_EACH (row, &census->types) {
        if (row->untyped != untyped || left == 0)
            continue;
        left--;
        goc_begin_record(out, NULL);
        if (untyped)
            goc_put_count_if(out, "object_size", row->object_size != 0, row->object_size);
        else
            goc_put_name(out, "name", row->name);
        put_tally(out, "count", "bytes", row->tally);
        if (row->guessed.objects > 0)
            put_tally(out, "guessed_count", "guessed_bytes", row->guessed);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_roots(const struct goc_report *report, struct goc_sink *out, const struct goc_census *census)
{
    static const char *const kinds[] = { "global", "function", "runtime" };
    goc_begin_list(out, "roots");
    for (size_t i = 0; i < data_rows(report, census->roots.len); i++) {
        const struct goc_root *root = census->roots.items[i];
        goc_begin_record(out, NULL);
        goc_put_name(out, "name", root->name);
        goc_put_name(out, "kind", kinds[root->kind]);
        put_tally(out, "objects", "retained", root->retained);
        goc_put_count_if(out, "goroutines", root->kind == GOC_ROOT_FUNCTION, root->goroutines);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_begin_list(out, "shared");
    for (size_t i = 0; i < data_rows(report, census->sharers.len); i++) {
        const struct goc_shared_row *row = &census->sharers.items[i];
        goc_begin_record(out, NULL);
        goc_begin_list(out, "roots");
        goc_put_name(out, NULL, row->roots[0]->name);
        goc_put_name(out, NULL, row->roots[1]->name);
        goc_end_list(out);
        put_tally(out, "objects", "bytes", row->tally);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_children(const struct goc_report *report, struct goc_sink *out, const struct goc_heap_view *view,
                              const struct goc_heap_node *parent, unsigned level)
{
    goc_begin_list(out, level == 0 ? "tree" : "children");
    size_t count = goc_shown_children(report, view->census, parent, level);
    for (size_t i = 0; i < count; i++) {
        const struct goc_heap_node *node = parent->children[i];
        goc_begin_record(out, NULL);
        goc_put_name(out, "name", node->type != NULL ? node->type->bytes : goc_node_root_name(node));
        goc_put_name(out, "via", node->type != NULL ? node->step : NULL);
        put_tally(out, "count", "bytes", node->self);
        goc_put_count(out, "retained", node->retained);
        if (view->tree_growth != NULL)
            goc_put_int(out, "growth", view->tree_growth[node - view->tree->all.items]);
        describe_children(report, out, view, node, level + 1);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_path(struct goc_sink *out, const struct goc_path *path)
{
    goc_begin_record(out, NULL);
    goc_put_name(out, "root", path->root->name);
    goc_put_name(out, "path", path->expression);
    goc_put_name(out, "expression", path->example);
    goc_put_bool(out, "recursive", path->recursive);
    put_tally(out, "count", "bytes", path->tally);
    goc_put_count(out, "links_elided", path->elided);
    goc_begin_list(out, "links");
    CF_EACH (link, &path->links) {
        goc_begin_record(out, NULL);
        goc_put_name(out, "via", link->step);
        goc_put_name(out, "type", link->type);
        goc_put_addr(out, "address", link->addr);
        goc_put_count(out, "size", link->size);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

static void describe_paths(struct goc_sink *out, const struct goc_paths *paths)
{
    static const char *const outcomes[] = { "found", "garbage", "free", "not_in_heap", "no_such_type" };
    goc_put_name(out, "path_outcome", outcomes[paths->outcome]);
    goc_put_count(out, "paths_omitted", paths->omitted);
    goc_begin_list(out, "paths");
    CF_EACH (path, &paths->all)
        describe_path(out, path);
    goc_end_list(out);
}

static void describe_changes(const struct goc_report *report, struct goc_sink *out, const char *key,
                             const struct goc_changes *changes)
{
    goc_begin_list(out, key);
    for (size_t i = 0; i < data_rows(report, changes->all.len); i++) {
        const struct goc_change *change = &changes->all.items[i];
        goc_begin_record(out, NULL);
        goc_put_name(out, "name", change->name);
        goc_put_int(out, "count", change->objects);
        goc_put_int(out, "bytes", change->bytes);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_growth(const struct goc_report *report, struct goc_sink *out, const struct goc_growth *growth)
{
    goc_begin_record(out, "growth");
    goc_put_int(out, "live_objects", growth->live.objects);
    goc_put_int(out, "live_bytes", growth->live.bytes);
    describe_changes(report, out, "types", &growth->types);
    describe_changes(report, out, "roots", &growth->roots);
    goc_end_record(out);
}

void goc_describe_heap(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    const struct goc_heap_view *view = prepared;
    const struct goc_census *census = view->census;
    if (census == NULL) {
        goc_put_null(out, "heap");
        return;
    }
    goc_begin_record(out, "heap");
    goc_put_bool(out, "incomplete", census->incomplete);
    put_tally(out, "live_objects", "live_bytes", census->live);
    put_tally(out, "garbage_objects", "garbage_bytes", census->garbage);
    put_tally(out, "untyped_objects", "untyped_bytes", census->untyped);
    put_tally(out, "shared_objects", "shared_bytes", census->shared);
    put_tally(out, "guessed_objects", "guessed_bytes", census->guessed);
    goc_describe_suspects(view, out);
    describe_types(report, out, census, false);
    describe_types(report, out, census, true);
    describe_roots(report, out, census);
    if (report->options->tree)
        describe_children(report, out, view, view->tree->all.items, 0);
    if (view->paths != NULL)
        describe_paths(out, view->paths);
    if (view->growth != NULL)
        describe_growth(report, out, view->growth);
    goc_end_record(out);
}

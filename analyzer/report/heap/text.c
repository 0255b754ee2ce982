/* The `heap` section, for people. */
#include "analyzer/report/heap/picture.h"
#include "analyzer/report/heap/suspects.h"

#include <inttypes.h>

enum {
    DIGEST_ROWS = 5,
    USUAL_ROWS = 15,
    SHARER_ROWS = 5,
    WASTE_ROWS = 5,
};

static double share(const struct goc_census *census, uint64_t bytes)
{
    return 100.0 * (double)bytes / (double)CF_MAX(census->live.bytes, 1);
}

static size_t rows(const struct goc_report *report, size_t count)
{
    return goc_heap_rows(report, count, report->digest ? DIGEST_ROWS : USUAL_ROWS);
}

/* A row that would read 0.0% is folded, unless the user asked for a number of rows. */
static bool is_trifling(const struct goc_report *report, const struct goc_census *census, uint64_t bytes)
{
    return !report->options->all && report->options->top < 0 && share(census, bytes) < 0.05;
}

static void say_rest(struct goc_doc *doc, size_t count, const char *what)
{
    if (count > 0)
        goc_line(doc, GOC_DIM, "and %s more %s%s (--top N, --all)", goc_human_count(count).text, what,
                 goc_plural(count));
}

static void present_totals(const struct goc_report *report, struct goc_doc *doc, const struct goc_heap_view *view)
{
    const struct goc_census *census = view->census;
    goc_say(doc, GOC_STRONG, "%s live", goc_human_size(census->live.bytes).text);
    goc_say(doc, GOC_PLAIN, " in %s objects, %s garbage; %.1f%% of the live bytes have a type",
            goc_human_count(census->live.objects).text, goc_human_size(census->garbage.bytes).text,
            share(census, census->live.bytes - census->untyped.bytes));
    if (share(census, census->guessed.bytes) >= 0.05)
        goc_say(doc, GOC_PLAIN, " (%.1f%% by a guess)", share(census, census->guessed.bytes));
    goc_end_line(doc);
    if (census->incomplete)
        goc_line(doc, GOC_ALERT, "Part of the heap or of its roots is missing: some of that garbage may be live.");
    if (!view->has_dwarf && !report->digest)
        goc_line(doc, GOC_DIM,
                 "Without DWARF, globals have no names, and types come from interfaces, large objects and shapes.");
}

static void tally_cells(struct goc_doc *doc, const struct goc_census *census, struct goc_tally tally)
{
    goc_cell(doc, GOC_STRONG, "%s", goc_human_size(tally.bytes).text);
    goc_cell(doc, GOC_DIM, "%.1f%%", share(census, tally.bytes));
    goc_cell(doc, GOC_PLAIN, "%s", goc_human_count(tally.objects).text);
}

static enum goc_style style_of(const struct goc_root *root)
{
    return root != NULL && root->kind == GOC_ROOT_FUNCTION ? GOC_FUNCTION : GOC_TYPE;
}

static void say_goroutine_count(struct goc_doc *doc, const struct goc_root *root)
{
    if (root->goroutines == 1)
        goc_say(doc, GOC_DIM, "  (goroutine %" PRIu64 ")", root->last_goroutine->id);
    else if (root->goroutines > 1)
        goc_say(doc, GOC_DIM, "  (%s goroutines)", goc_human_count(root->goroutines).text);
}

static void present_roots(const struct goc_report *report, struct goc_doc *doc, const struct goc_census *census)
{
    size_t count = rows(report, census->roots.len);
    while (count > 1 && is_trifling(report, census, census->roots.items[count - 1]->retained.bytes))
        count--;
    goc_end_line(doc);
    goc_begin_table(doc, ">Retained|>|>Objects|Root");
    for (size_t i = 0; i < count; i++) {
        const struct goc_root *root = census->roots.items[i];
        tally_cells(doc, census, root->retained);
        goc_cell(doc, style_of(root), "%s", root->name);
        say_goroutine_count(doc, root);
    }
    goc_end_table(doc);
    say_rest(doc, census->roots.len - count, "root");
}

static void present_shared(const struct goc_report *report, struct goc_doc *doc, const struct goc_census *census)
{
    if (census->shared.objects == 0 || is_trifling(report, census, census->shared.bytes))
        return;
    goc_end_line(doc);
    goc_begin_table(doc, ">Shared|>|>Objects|Between");
    tally_cells(doc, census, census->shared);
    goc_cell(doc, GOC_PLAIN, "any two or more roots; among them:");
    for (size_t i = 0; i < goc_heap_rows(report, census->sharers.len, report->digest ? 1 : SHARER_ROWS); i++) {
        const struct goc_shared_row *row = &census->sharers.items[i];
        if (is_trifling(report, census, row->tally.bytes))
            break;
        tally_cells(doc, census, row->tally);
        goc_cell(doc, style_of(row->roots[0]), "%s", row->roots[0]->name);
        goc_say(doc, GOC_PLAIN, " and ");
        goc_say(doc, style_of(row->roots[1]), "%s", row->roots[1]->name);
    }
    goc_end_table(doc);
}

static void present_types(const struct goc_report *report, struct goc_doc *doc, const struct goc_census *census)
{
    size_t count = rows(report, census->types.len);
    while (count > 1 && is_trifling(report, census, census->types.items[count - 1].tally.bytes))
        count--;
    goc_end_line(doc);
    goc_begin_table(doc, ">Size|>|>Objects|Type");
    for (size_t i = 0; i < count; i++) {
        const struct goc_type_row *row = &census->types.items[i];
        tally_cells(doc, census, row->tally);
        goc_cell(doc, row->untyped ? GOC_DIM : GOC_TYPE, "%s", row->name);
        if (row->guessed.objects == row->tally.objects)
            goc_say(doc, GOC_DIM, "  (guessed)");
        else if (row->guessed.objects > 0)
            goc_say(doc, GOC_DIM, "  (%s guessed)", goc_human_count(row->guessed.objects).text);
    }
    goc_end_table(doc);
    say_rest(doc, census->types.len - count, "type");
}

static void say_step(struct goc_doc *doc, const char *step)
{
    if (*step != '\0')
        goc_say(doc, GOC_PLAIN, "%s -> ", step + strspn(step, ": "));
}

static void present_children(const struct goc_report *report, struct goc_doc *doc, const struct goc_heap_view *view,
                             const struct goc_heap_node *parent, unsigned level)
{
    const struct goc_census *census = view->census;
    size_t count = goc_shown_children(report, census, parent, level);
    for (size_t i = 0; i < count; i++) {
        const struct goc_heap_node *node = parent->children[i];
        goc_say(doc, GOC_STRONG, "%10s", goc_human_size(node->retained).text);
        goc_say(doc, GOC_DIM, " %5.1f%%  %*s", share(census, node->retained), 2 * (int)level, "");
        if (node->type == NULL) {
            goc_say(doc, style_of(node->root), "%s", goc_node_root_name(node));
            if (node->root != NULL)
                say_goroutine_count(doc, node->root);
        } else {
            say_step(doc, node->step);
            if (node->self.objects > 1)
                goc_say(doc, GOC_PLAIN, "%s x ", goc_human_count(node->self.objects).text);
            goc_say(doc, GOC_TYPE, "%s", node->type->bytes);
        }
        int64_t growth = view->tree_growth != NULL ? view->tree_growth[node - view->tree->all.items] : 0;
        if (growth != 0)
            goc_say(doc, growth > 0 ? GOC_ALERT : GOC_GOOD, "  %s", goc_size_change(growth).text);
        goc_end_line(doc);
        present_children(report, doc, view, node, level + 1);
    }
    uint64_t rest = 0;
    for (size_t i = count; i < parent->child_count; i++)
        rest += parent->children[i]->retained;
    if (share(census, rest) >= 1)
        goc_line(doc, GOC_DIM, "%10s %5.1f%%  %*s%s more", goc_human_size(rest).text, share(census, rest),
                 2 * (int)level, "", goc_human_count(parent->child_count - count).text);
}

static void present_path(struct goc_doc *doc, const struct goc_path *path)
{
    goc_end_line(doc);
    goc_begin_group(doc);
    goc_say(doc, GOC_STRONG, "%s", path->expression);
    goc_line(doc, GOC_PLAIN, "  %s object%s, %s%s", goc_human_count(path->tally.objects).text,
             goc_plural(path->tally.objects), goc_human_size(path->tally.bytes).text,
             path->recursive ? ", at this depth and below" : "");
    for (size_t i = 0; i < path->links.len; i++) {
        const struct goc_link *link = &path->links.items[i];
        if (i == path->elided_at && path->elided > 0)
            goc_line(doc, GOC_DIM, "... %s more", goc_human_count(path->elided).text);
        goc_say(doc, GOC_ADDRESS, "0x%" PRIx64 "  ", link->addr);
        say_step(doc, link->step);
        goc_say(doc, GOC_TYPE, "%s", link->type);
        goc_line(doc, GOC_DIM, "  %s", goc_human_size(link->size).text);
    }
    if (path->example != NULL)
        goc_line(doc, GOC_COMMAND, "gocore print '%s'", path->example);
    goc_end_group(doc);
}

static void present_paths(struct goc_doc *doc, const struct goc_paths *paths)
{
    static const char *const outcomes[] = {
        [GOC_PATH_GARBAGE] = "That object is garbage: no root leads to it.",
        [GOC_PATH_FREE] = "That address is in a free slot of the heap.",
        [GOC_PATH_NOT_HEAP] = "That address is not in an object of the heap.",
        [GOC_PATH_NO_SUCH_TYPE] = "No live object has that type; gocore heap --all lists the types.",
    };
    if (paths->outcome != GOC_PATH_FOUND)
        goc_line(doc, GOC_ALERT, "%s", outcomes[paths->outcome]);
    CF_EACH (path, &paths->all)
        present_path(doc, path);
    say_rest(doc, paths->omitted, "path");
}

static void present_changes(const struct goc_report *report, struct goc_doc *doc, const char *columns,
                            const struct goc_changes *changes)
{
    if (changes->all.len == 0)
        return;
    size_t count = rows(report, changes->all.len);
    goc_end_line(doc);
    goc_begin_table(doc, columns);
    for (size_t i = 0; i < count; i++) {
        const struct goc_change *change = &changes->all.items[i];
        goc_cell(doc, GOC_STRONG, "%s", goc_size_change(change->bytes).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_count_change(change->objects).text);
        goc_cell(doc, GOC_DIM, "%s", goc_human_size(change->bytes_now).text);
        goc_cell(doc, GOC_TYPE, "%s", change->name);
    }
    goc_end_table(doc);
    say_rest(doc, changes->all.len - count, "change");
}

static void present_growth(const struct goc_report *report, struct goc_doc *doc, const struct goc_growth *growth)
{
    const struct goc_change *live = &growth->live;
    goc_say(doc, GOC_STRONG, "%s", goc_size_change(live->bytes).text);
    goc_line(doc, GOC_PLAIN, " and %s objects since the older core", goc_count_change(live->objects).text);
    present_changes(report, doc, ">Growth|>Objects|>Now|Root", &growth->roots);
    present_changes(report, doc, ">Growth|>Objects|>Now|Type", &growth->types);
}

/* In `analyze` the suspects are findings, and stand at the top. */
static void present_suspects(const struct goc_report *report, struct goc_doc *doc, const struct goc_heap_view *view)
{
    for (size_t i = 0; !report->digest && i < view->suspects.all.len; i++) {
        goc_begin_group(doc);
        goc_say(doc, GOC_ALERT, "SUSPECT");
        goc_present_suspect(view, &view->suspects.all.items[i], doc);
        goc_end_group(doc);
    }
    size_t count = goc_heap_rows(report, view->waste.all.len, WASTE_ROWS);
    for (size_t i = 0; i < count; i++)
        goc_present_waste(&view->waste.all.items[i], doc);
    say_rest(doc, view->waste.all.len - count, "waste row");
    if ((!report->digest && view->suspects.all.len > 0) || count > 0)
        goc_end_line(doc);
}

static void present_overview(const struct goc_report *report, struct goc_doc *doc, const struct goc_census *census)
{
    bool mostly_shared = census->shared.bytes > census->live.bytes / 2;
    if (mostly_shared)
        present_shared(report, doc, census);
    present_roots(report, doc, census);
    if (!mostly_shared)
        present_shared(report, doc, census);
    present_types(report, doc, census);
    goc_end_line(doc);
    goc_say(doc, GOC_DIM, "What the roots hold and share: ");
    goc_say(doc, GOC_COMMAND, "gocore heap --tree");
    goc_say(doc, GOC_DIM, ". What leads to a type: ");
    goc_line(doc, GOC_COMMAND, "gocore heap --path TYPE");
}

static void present_heap(const struct goc_report *report, struct goc_doc *doc, const struct goc_heap_view *view)
{
    bool tree = report->options->tree;
    if (view->paths == NULL)
        present_suspects(report, doc, view);
    present_totals(report, doc, view);
    if (view->tree != NULL)
        goc_draw_heap(view, doc);
    if (view->growth == NULL && !tree && view->paths == NULL)
        present_overview(report, doc, view->census);
    if (view->growth != NULL)
        present_growth(report, doc, view->growth);
    if (tree) {
        goc_end_line(doc);
        present_children(report, doc, view, view->tree->all.items, 0);
    }
    if (view->paths != NULL)
        present_paths(doc, view->paths);
    else if (view->waste.sampled && !report->digest)
        goc_line(doc, GOC_DIM, "Waste was looked for in a sample of the objects; --all reads them all.");
}

void goc_present_heap(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct goc_heap_view *view = prepared;
    goc_begin_section(doc, "Heap");
    if (view->census == NULL)
        goc_line(doc, GOC_ALERT, "%s",
                 view->shrunk ? "The heap was left out of this core." : "The heap could not be read.");
    else
        present_heap(report, doc, view);
    goc_end_section(doc);
}

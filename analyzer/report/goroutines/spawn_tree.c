/* Who started whom, for scripts and for people. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/goroutines/view.h"

#include <inttypes.h>

enum {
    DIGEST_LINES = 10,
    LINES = 100,
    IDS_SHOWN = 3
};

/* NOLINTBEGIN(misc-no-recursion): GOC_MAX_SPAWN_DEPTH bounds it */
void goc_describe_spawn_tree(struct goc_sink *out, const char *key, const struct goc_spawn_node *parent)
{
    goc_begin_list(out, key);
    CF_EACH (child, &parent->children) {
        const struct goc_spawn_node *node = *child;
        goc_begin_record(out, NULL);
        goc_put_name(out, "function", node->function != NULL ? node->function->location->function : NULL);
        goc_describe_call(out, "created_by", node->members.items[0]->creator);
        goc_put_count(out, "count", node->members.len);
        goc_describe_members(out, node->members.items, node->members.len);
        goc_describe_spawn_tree(out, "children", node);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void present_children(struct goc_doc *doc, const struct goc_spawn_node *parent, size_t most, size_t *lines)
{
    CF_EACH (child, &parent->children) {
        const struct goc_spawn_node *node = *child;
        const struct goc_goroutine *first = node->members.items[0];
        if ((*lines)++ >= most)
            return;
        goc_say(doc, GOC_PLAIN, "%*s", 2 * (int)parent->depth, "");
        goc_say(doc, GOC_STRONG, "%s x ", goc_human_count(node->members.len).text);
        goc_say(doc, GOC_FUNCTION, "%s", node->function != NULL ? node->function->location->function : "(unknown)");
        goc_say(doc, GOC_PLAIN, ", ");
        goc_say_members(doc, node->members.items, node->members.len, IDS_SHOWN);
        if (first->creator->location != NULL) {
            goc_say(doc, GOC_DIM, ", by ");
            goc_say_call(doc, first->creator);
        }
        if (parent->depth == 0 && first->parent_id != 0)
            goc_say(doc, GOC_DIM, " in goroutine %" PRIu64 ", which is not listed", first->parent_id);
        goc_end_line(doc);
        present_children(doc, node, most, lines);
    }
}
/* NOLINTEND(misc-no-recursion) */

void goc_present_spawn_tree(const struct goc_report *report, const struct goc_spawn_node *root, struct goc_doc *doc)
{
    size_t most = report->options->all ? SIZE_MAX : report->digest ? DIGEST_LINES : LINES;
    size_t lines = 0;
    goc_begin_section(doc, "Who started whom");
    present_children(doc, root, most, &lines);
    if (lines > most) {
        goc_say(doc, GOC_DIM, "The whole tree: ");
        goc_line(doc, GOC_COMMAND, "gocore goroutines --tree --all");
    }
    goc_end_section(doc);
}

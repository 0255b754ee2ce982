#include "analyzer/report/heap/view.h"

#include <inttypes.h>

enum {
    USUAL_CHILDREN = 10,
    USUAL_DEPTH = 12,
    SMALLEST_SHARE = 1000, /* the tree leaves out nodes below this part of the live heap */
};

size_t goc_heap_rows(const struct goc_report *report, size_t count, size_t usual)
{
    const struct goc_report_options *options = report->options;
    return CF_MIN(count, options->top >= 0 ? (size_t)options->top : options->all ? count : usual);
}

size_t goc_shown_children(const struct goc_report *report, const struct goc_census *census,
                          const struct goc_heap_node *node, unsigned level)
{
    const struct goc_report_options *options = report->options;
    if (level > (options->depth >= 0 ? options->depth : options->all ? GOC_MAX_TREE_DEPTH : USUAL_DEPTH))
        return 0;
    uint64_t least = options->all ? 0 : census->live.bytes / SMALLEST_SHARE;
    size_t count = goc_heap_rows(report, node->child_count, USUAL_CHILDREN);
    while (count > 0 && node->children[count - 1]->retained < least)
        count--;
    return count;
}

static struct goc_human with_sign(int64_t change, struct goc_human amount)
{
    struct goc_human out;
    snprintf(out.text, sizeof out.text, "%s%.32s", change < 0 ? "-" : change > 0 ? "+" : "", amount.text);
    return out;
}

struct goc_human goc_size_change(int64_t bytes)
{
    return with_sign(bytes, goc_human_size(imaxabs(bytes)));
}

struct goc_human goc_count_change(int64_t count)
{
    return with_sign(count, goc_human_count(imaxabs(count)));
}

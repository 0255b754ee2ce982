/* What the two halves of the `heap` section share. */
#pragma once

#include "analyzer/analysis/heap/paths.h"
#include "analyzer/analysis/heap/tree.h"
#include "analyzer/report/common/section.h"

/* A part that was not asked for is NULL. */
struct goc_heap_view {
    struct goc_census *census; /* NULL if the heap could not be walked */
    struct goc_heap_tree *tree;
    struct goc_paths *paths;
    struct goc_growth *growth;
};

/* Never NULL once the section is prepared. */
const struct goc_heap_view *goc_heap_view(const struct goc_report *report);

/* How many of `count` rows to show: as the user asked, else `usual`. */
size_t goc_heap_rows(const struct goc_report *report, size_t count, size_t usual);

/* How many of a node's children to show. `level` is 0 for the top, whose children are the roots. */
size_t goc_shown_children(const struct goc_report *report, const struct goc_heap_node *node, unsigned level);

void goc_present_heap(const struct goc_report *report, const void *prepared, struct goc_doc *doc);

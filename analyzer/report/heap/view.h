/* What the `heap` section shows. */
#pragma once

#include "analyzer/analysis/heap/growth.h"
#include "analyzer/analysis/heap/paths.h"
#include "analyzer/analysis/heap/suspects.h"
#include "analyzer/analysis/heap/waste.h"
#include "analyzer/report/common/section.h"

/* A part that was not asked for is NULL. */
struct goc_heap_view {
    const struct goc_census *census; /* NULL if the heap could not be walked */
    struct goc_suspects suspects;
    struct goc_wastes waste;
    const struct goc_heap_tree *tree; /* also for the picture alone */
    const int64_t *tree_growth;       /* by node */
    const struct goc_paths *paths;
    const struct goc_growth *growth;
    bool explains_death; /* the process ran out of memory, and the heap was much of that */
    bool shrunk;
    bool has_dwarf;
};

/* How many of `count` rows to show: as the user asked, else `usual`. */
size_t goc_heap_rows(const struct goc_report *report, size_t count, size_t usual);

/* How many of a node's children to show. `level` is 0 for the top, whose children are the roots. */
size_t goc_shown_children(const struct goc_report *report, const struct goc_census *census,
                          const struct goc_heap_node *node, unsigned level);

/* With a sign: "+1.5 MiB", "-3". */
struct goc_human goc_size_change(int64_t bytes);
struct goc_human goc_count_change(int64_t count);

void goc_describe_heap(const struct goc_report *report, const void *prepared, struct goc_sink *out);
void goc_present_heap(const struct goc_report *report, const void *prepared, struct goc_doc *doc);

/* The dominator tree as an icicle chart. */
#pragma once

#include "analyzer/report/heap/view.h"

void goc_draw_heap(const struct goc_heap_view *view, struct goc_doc *doc);

/* The stacks of goroutines as an icicle chart: outermost calls at the top, each as wide as its goroutines are many. */
#pragma once

#include "analyzer/analysis/goroutines/selection.h"
#include "analyzer/write/doc.h"

void goc_draw_stacks(const struct goc_selection *selection, struct goc_doc *doc);

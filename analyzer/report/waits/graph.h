/* The wait graph as a picture. Goroutines that wait alike are one node, and so are the resources that they wait on. */
#pragma once

#include "analyzer/report/waits/view.h"

void goc_present_wait_graph(const struct goc_waits_view *view, struct goc_doc *doc);

/* In the DOT language. */
CF_MUST enum cf_status goc_write_wait_graph(const struct goc_waits_view *view, FILE *stream);

/* Suspects and waste, as the `heap` section and the findings tell them. */
#pragma once

#include "analyzer/report/heap/view.h"

/* Goes on with a title that the caller has begun, such as "SUSPECT", and adds the evidence. */
void goc_present_suspect(const struct goc_heap_view *view, const struct goc_suspect *suspect, struct goc_doc *doc);
void goc_present_waste(const struct goc_waste *waste, struct goc_doc *doc);

void goc_describe_suspects(const struct goc_heap_view *view, struct goc_sink *out);

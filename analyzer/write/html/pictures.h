/* Charts and graphs, as markup without newlines. */
#pragma once

#include "analyzer/write/human.h"
#include "analyzer/write/writer.h"
#include "corefile/base/text.h"

void goc_append_bar_chart(struct cf_text *out, const char *title, const struct goc_bar *bars, size_t count);
void goc_append_icicle(struct cf_text *out, const struct goc_icicle *icicle);
void goc_append_graph(struct cf_text *out, const struct goc_graph *graph);

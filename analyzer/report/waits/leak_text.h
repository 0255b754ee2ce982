/* Leaked goroutines, for people. */
#pragma once

#include "analyzer/report/waits/view.h"

/* What its goroutines wait on, and why that never ends. */
void goc_present_leak_cause(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_leak *leak);

void goc_present_leaks(const struct goc_waits_view *view, struct goc_doc *doc);

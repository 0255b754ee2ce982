#pragma once

#include "analyzer/report/waits/view.h"

void goc_present_leaks(const struct goc_waits_view *view, struct goc_doc *doc);

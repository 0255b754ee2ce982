/* A goroutine's live pointers: by the compiler's stack maps where they hold, else every word that could be one. */
#pragma once

#include "analyzer/runtime/heap/roots.h"

/* Sorts the pointers by `at`. It notes damage, and fails only when out of memory or stopped. */
CF_MUST enum cf_status goc_scan_stack(struct goc_root_scan *scan, const struct goc_g *g);

/*
 * The one walk of the heap. It scans an object's pointers as the collector would, and each passes on both the object's
 * owner and the type that its layout has there. An object is scanned again if either changes.
 */
#pragma once

#include "analyzer/analysis/heap/typer.h"

/* Goes on until nothing waits, or `typer->stopped` is set. */
void goc_walk_heap(struct goc_typer *typer);

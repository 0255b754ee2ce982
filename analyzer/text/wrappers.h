/* Until Go 1.22, the wrapper of a go or defer statement is named like a closure. The highest levels print it. */
#pragma once

#include "analyzer/text/builder.h"

/* Marks those in the builder's goroutines, as a core's line table would. */
void goc_mark_old_wrappers(struct goc_dump_builder *builder);

/* The heap as a graph of objects. */
#pragma once

#include "analyzer/runtime/heap/roots.h"
#include "analyzer/target/target.h"

/*
 * Indexes the objects. Pointers to a goroutine's g are not followed, or runtime.allgs would reach all that any
 * goroutine does. CF_NOT_DUMPED for a shrunk core. A failure is noted as damage.
 */
CF_MUST enum cf_status goc_graph_open(struct goc_target *target, struct cf_arena *arena, struct goc_objects *out);

/* The same in a shrunk core too, which holds the heap if `analyze` needed it. */
CF_MUST enum cf_status goc_graph_index(struct goc_runtime *rt, struct cf_arena *arena, struct goc_objects *out);

/*
 * What a chosen set of goroutines can reach. Marking starts from globals, finalizers, cleanups and whatever a weak
 * pointer leads to. A goroutine's stack and its g (so its sudogs, defers and timer too) count only once it is added: no
 * pointer to a g is ever followed.
 */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"
#include "analyzer/target/target.h"

struct goc_reach;

/*
 * The objects and global pointers at `opaque` are never looked into. Pass the sudogs that wait on semaphores, or the
 * runtime's table of them keeps every contended lock reachable. A failure is noted as damage.
 */
CF_MUST enum cf_status goc_reach_open(struct goc_target *target, const cf_addr *opaque, size_t opaque_count,
                                      struct goc_reach **out);
void goc_reach_close(struct goc_reach *reach);

/*
 * Marks all that `g`, one of goc_goroutines, reaches. `bytes`, which may be NULL, is increased by the heap bytes that
 * were not marked before: add leaked goroutines last, after all questions, to learn what they pin.
 */
CF_MUST enum cf_status goc_reach_add(struct goc_reach *reach, const struct goc_g *g, uint64_t *bytes);

/* Marks all that one more pointer reaches. */
CF_MUST enum cf_status goc_reach_add_pointer(struct goc_reach *reach, cf_addr pointer);

/* Whether the object that holds `addr` is marked. True for any address outside the heap. */
bool goc_reach_has(const struct goc_reach *reach, cf_addr addr);

/* False if a root or a part of the heap could not be read. Then nothing is proven to be unreachable. */
bool goc_reach_is_complete(const struct goc_reach *reach);

/* What the runtime records beside an object: its finalizer, its cleanups, and where it was allocated if it was sampled.
 */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/heap/objects.h"

/* In all of these, a visitor that gives anything but CF_OK ends the walk with that status. */

/* The records of one kind in a span, each with the address of its object. */
CF_MUST enum cf_status goc_each_special(struct goc_runtime *rt, cf_addr mspan, int64_t kind,
                                        enum cf_status (*visit)(void *context, cf_addr record, cf_addr object),
                                        void *context);

/* The functions that are due wait in a list of blocks. */
struct goc_due_queue;
extern const struct goc_due_queue goc_finalizer_queue;
extern const struct goc_due_queue goc_cleanup_queue;

CF_MUST enum cf_status goc_each_due(struct goc_runtime *rt, const struct goc_due_queue *queue,
                                    enum cf_status (*visit)(void *context, struct goc_value entry), void *context);

struct goc_finalizer {
    cf_addr object;
    cf_addr pointer_type; /* the descriptor of *T */
    bool due;             /* the object was found unreachable, and waits in the queue */
};

CF_MUST enum cf_status goc_each_finalizer(struct goc_runtime *rt, const struct goc_objects *objects,
                                          enum cf_status (*visit)(void *context, const struct goc_finalizer *finalizer),
                                          void *context);

/* The objects that the heap profile sampled, each with the runtime.bucket that holds the stack which allocated it. */
CF_MUST enum cf_status goc_each_sampled_object(struct goc_runtime *rt, const struct goc_objects *objects,
                                               enum cf_status (*visit)(void *context, cf_addr object, cf_addr bucket),
                                               void *context);

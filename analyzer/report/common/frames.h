/* Frames and stacks, as every section shows them. */
#pragma once

#include "analyzer/snapshot/goroutine.h"
#include "analyzer/write/doc.h"
#include "analyzer/write/sink.h"

/* A FRAME, or null if `call` or its location is NULL. */
void goc_describe_call(struct goc_sink *out, const char *key, const struct goc_call *call);

/* The keys "frames", "frames_elided" and their kin. */
void goc_describe_stack(struct goc_sink *out, const struct goc_stack *stack);

/* Adds to each frame of a stack: keys to its record, or text to its line. `index` is that of the call. */
struct goc_annotator {
    void (*describe)(const void *context, struct goc_sink *out, size_t index);
    void (*present)(const void *context, struct goc_doc *doc, size_t index);
    const void *context;
};

/* `annotator` may be NULL. */
void goc_describe_annotated_stack(struct goc_sink *out, const struct goc_stack *stack,
                                  const struct goc_annotator *annotator);
void goc_present_annotated_stack(struct goc_doc *doc, const struct goc_stack *stack, bool all, size_t most,
                                 const struct goc_annotator *annotator);

/* Adds "main.worker main.go:32" to the current line. */
void goc_say_call(struct goc_doc *doc, const struct goc_call *call);

/* Adds "goroutines 6, 7, 9 and 12 more", for the runtime's records or the snapshot's. */
void goc_say_goroutines(struct goc_doc *doc, const struct goc_g *const *gs, size_t count, size_t most);
void goc_say_members(struct goc_doc *doc, const struct goc_goroutine *const *goroutines, size_t count, size_t most);
/* The same without the first word. */
void goc_say_ids(struct goc_doc *doc, const struct goc_goroutine *const *goroutines, size_t count, size_t most);

/* One line per frame. Runs of runtime frames are folded unless `all`. After `most` lines, the rest are counted. */
void goc_present_stack_top(struct goc_doc *doc, const struct goc_stack *stack, bool all, size_t most);

/* The line "created by ... in goroutine N"; leave `parent_id` 0 to omit the last part. */
void goc_present_creator(struct goc_doc *doc, const struct goc_call *creator, uint64_t parent_id);

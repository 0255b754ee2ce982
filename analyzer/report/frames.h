/* Frames and stacks, as every section shows them. */
#pragma once

#include "analyzer/analysis/stacks.h"
#include "analyzer/write/doc.h"
#include "analyzer/write/sink.h"

/* A FRAME, or null if `call` or its location is NULL. */
void goc_describe_call(struct goc_sink *out, const char *key, const struct goc_call *call);

/* The keys "frames", "frames_elided" and their kin. */
void goc_describe_stack(struct goc_sink *out, const struct goc_stack *stack);

/* Adds "main.worker main.go:32" to the current line. */
void goc_say_call(struct goc_doc *doc, const struct goc_call *call);

/* One line per frame. Runs of runtime frames are folded unless `all`. */
void goc_present_stack(struct goc_doc *doc, const struct goc_stack *stack, bool all);

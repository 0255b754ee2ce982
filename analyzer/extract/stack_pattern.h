/*
 * Recognises a parked goroutine's stack without unwinding it. One that rests at the same pc and depth as another, with
 * the same return addresses in the same slots, has the same frames. Comparing them waits for memory once, not per
 * frame.
 */
#pragma once

#include "analyzer/runtime/stack/unwind.h"
#include "analyzer/snapshot/stack.h"

enum {
    GOC_PATTERN_FRAMES = 48
};

struct goc_stack_pattern {
    const struct goc_stack *stack;
    const struct goc_stack_pattern *next; /* with the same hash of pc and depth */
    cf_addr pc;
    uint64_t depth; /* in bytes */
    size_t frames;
    bool plain; /* the frames so far follow from their return addresses alone */
    struct {
        uint64_t offset; /* of the slot that held `pc`, from the goroutine's sp */
        cf_addr pc;
    } slots[GOC_PATTERN_FRAMES + 1];
};

/* A zeroed one is empty. */
struct goc_stack_patterns {
    struct cf_map by_position;
};

/* NULL if the goroutine must be unwound. */
const struct goc_stack *goc_recognise_stack(const struct goc_runtime *rt, const struct goc_stack_patterns *known,
                                            const struct goc_g *g);

/* Learning a stack: begin, add each frame, and keep the pattern with the stack that the frames made. */
void goc_pattern_begin(struct goc_stack_pattern *pattern, const struct goc_g *g);
void goc_pattern_add(struct goc_stack_pattern *pattern, const struct goc_unwinder *u);
CF_MUST enum cf_status goc_pattern_keep(struct goc_runtime *rt, struct goc_stack_patterns *known, const struct goc_g *g,
                                        const struct goc_stack_pattern *pattern, const struct goc_stack *stack);

/*
 * Recognises a parked goroutine's stack without unwinding it. One that rests at the same pc and depth as another, with
 * the same return addresses in the same slots, has the same frames. The known stacks form a trie of return addresses,
 * whose nodes say where the next one is.
 */
#pragma once

#include "analyzer/extract/stack_builder.h"

enum {
    GOC_TRIE_FRAMES = 2 * GOC_STACK_END_FRAMES
};

/* A zeroed one is empty. */
struct goc_stack_trie {
    struct cf_map nodes;
};

/* The frames of one walk, as the trie needs them. */
struct goc_trie_path {
    size_t len;
    bool plain; /* they follow from their return addresses alone */
    struct {
        cf_addr pc;
        uint64_t return_slot; /* from the goroutine's sp */
    } frames[GOC_TRIE_FRAMES];
};

/* NULL if the goroutine must be unwound. It changes nothing, so threads may share the trie. */
const struct goc_stack *goc_recognise_stack(const struct cf_mem *mem, const struct goc_stack_trie *trie,
                                            const struct goc_g *g);

/* Learning a stack: begin, add each frame, and insert the path with the stack that the frames made. */
void goc_path_begin(struct goc_trie_path *path, const struct goc_g *g);
void goc_path_add(struct goc_trie_path *path, const struct goc_unwinder *u);
CF_MUST enum cf_status goc_trie_insert(struct cf_arena *arena, struct goc_stack_trie *trie, const struct goc_g *g,
                                       const struct goc_trie_path *path, const struct goc_stack *stack);

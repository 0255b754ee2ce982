/* What the keys of a map have in common. All of it is the program's data. */
#pragma once

#include "analyzer/analysis/heap/spanning.h"

enum {
    GOC_MAX_KEY_PREFIXES = 3
};

struct goc_key_prefix {
    const char *text;
    uint64_t count;
};

struct goc_keys {
    uint64_t sampled;
    struct goc_key_prefix prefixes[GOC_MAX_KEY_PREFIXES]; /* the most common first */
    size_t prefix_count;
    const char *example; /* of strings that share no prefix */
    const char *range;   /* of integers, if all were read: "0 to 99999" */
};

/* Reads up to a fixed number of keys of the maps of `node`. They come in the order of their hashes, so at random. */
CF_MUST enum cf_status goc_summarize_keys(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                          struct cf_arena *arena, struct goc_keys *out);

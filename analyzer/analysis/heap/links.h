/*
 * For each live object, the pointer by which marking first came to it. Together they span the heap, so the way from a
 * root to any object can be read off without a search.
 */
#pragma once

#include "analyzer/runtime/heap/objects.h"

enum {
    GOC_FAR_WORD = 63 /* stands for this word of an object and all later ones */
};

#define GOC_FROM_ROOT (1U << 31)

/* Packed, since there is one for every slot of the heap. */
struct __attribute__((packed)) goc_back_link {
    uint32_t from;      /* 0 unless live; the holder's id + 1, or GOC_FROM_ROOT + the index of a root's reference */
    uint8_t word : 6;   /* of the holder */
    bool joined : 1;    /* another object or a root points here too */
    bool crosslink : 1; /* this object points to one that is neither its holder nor held by it */
};

static inline bool goc_held_by_root(struct goc_back_link link)
{
    return link.from >= GOC_FROM_ROOT;
}

/* Notes a pointer from `word` of object `from` to object `to`. */
static inline void goc_link_objects(struct goc_back_link *links, uint32_t from, uint32_t word, uint32_t to, bool first)
{
    if (first) {
        links[to] = (struct goc_back_link){ from + 1, CF_MIN(word, GOC_FAR_WORD) };
    } else if (links[to].from != from + 1) {
        links[to].joined = true;
        links[from].crosslink |= links[from].from != to + 1;
    }
}

/* The kinds of waste, and what is known of each. */
#pragma once

#include "analyzer/analysis/heap/spanning.h"

enum goc_waste_kind {
    GOC_WASTE_PINNED,     /* short strings or slices keep large buffers */
    GOC_WASTE_CAPACITY,   /* slices have room beyond their length */
    GOC_WASTE_MAP,        /* maps keep the room of their deleted entries */
    GOC_WASTE_DUPLICATES, /* strings repeat others */
    GOC_WASTE_CONTEXTS,   /* a context keeps children that were never cancelled */
    GOC_WASTE_FINALIZERS, /* objects reach themselves, so their finalizers never run */
    GOC_WASTE_KINDS
};

struct goc_waste {
    enum goc_waste_kind kind;
    const struct goc_heap_node *node;
    const char *path; /* for finalizers, the type of the objects */
    uint64_t bytes;
    uint64_t count;      /* of buffers, slices, maps, strings, contexts or objects */
    uint64_t used;       /* the bytes of those buffers and slices that are in use; the entries of those maps */
    const char *example; /* the string whose copies waste the most; the program's data */
    uint64_t copies;
    bool estimated;
};

struct goc_wastes {
    CF_VEC(struct goc_waste) all; /* the most bytes first, without those that are trifling */
    bool sampled;                 /* large groups of objects were judged by a part of them */
};

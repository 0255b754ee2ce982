/* Where the collector starts: globals, stacks, registers, finalizers and cleanups. */
#pragma once

#include "analyzer/runtime/heap/objects.h"
#include "analyzer/runtime/sched/goroutine.h"

struct goc_root_pointer {
    cf_addr at; /* where it is stored; 0 for a register */
    cf_addr value;
    uint32_t frame; /* of a stack: the index of the frame that holds it */
    bool unsure;    /* no map says that it is a live pointer: it may be a stale one, or a number */
};

struct goc_root_frame {
    const struct goc_site *site;
    cf_addr cfa;
};

/* A zeroed one with `rt` and `objects` set is ready. Each scan replaces the results of the last. */
struct goc_root_scan {
    struct goc_runtime *rt;
    const struct goc_objects *objects;
    bool unfiltered; /* every pointer is kept, so `objects` needs only the word size and byte order */
    struct cf_arena arena;
    CF_VEC(struct goc_root_pointer) pointers; /* those into the heap, and those into what was scanned */
    CF_VEC(struct goc_root_frame) frames;     /* innermost first */
    bool incomplete;                          /* in any scan so far; the damage has been noted */

    /* The stack scan's own. */
    CF_VEC(struct goc_stack_object) stack_objects;
};

/* These note damage, and fail only when out of memory or stopped. The first sorts the pointers by `at`. */
CF_MUST enum cf_status goc_scan_globals(struct goc_root_scan *scan);

enum goc_special_root {
    GOC_FINALIZERS,   /* their functions, what the objects that have one point to, and the queue of those due */
    GOC_CLEANUPS,     /* their functions and arguments */
    GOC_WEAK_HANDLES, /* the runtime's cell for each weakly held object; it does not point back */
    GOC_WEAKLY_HELD,  /* no roots: the objects that a weak pointer can still give out */
    GOC_FINALIZABLE,  /* no roots: the objects that a finalizer would bring back to life */
};

CF_MUST enum cf_status goc_scan_specials(struct goc_root_scan *scan, enum goc_special_root kind);

/* For the scans themselves, here and in stack_roots.c. */

/* Adds the words from `start` that `mask` marks, or all without one, if they point into the heap or into `own`. */
CF_MUST enum cf_status goc_scan_block(struct goc_root_scan *scan, cf_addr start, uint64_t words, const uint8_t *mask,
                                      struct goc_range own, uint32_t frame);
CF_MUST enum cf_status goc_scan_value(struct goc_root_scan *scan, struct goc_root_pointer pointer,
                                      struct goc_range own);
CF_MUST enum cf_status goc_scan_note(struct goc_root_scan *scan, enum cf_status status, cf_addr addr, const char *what);
void goc_scan_sort(struct goc_root_scan *scan);

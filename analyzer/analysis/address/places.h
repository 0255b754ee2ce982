/* Names a place in memory in source terms: a global, a variable of a frame, or a part of a heap object. */
#pragma once

#include "analyzer/analysis/heap/lookup.h"

/* A zeroed one with `rt` set is ready, once `globals` has been scanned. */
struct goc_namer {
    struct goc_runtime *rt;
    const struct goc_census *census; /* NULL if the heap cannot be walked */
    struct goc_root_scan globals;    /* all their pointers, which lead to static data that has no name */
};

/* Members are NULL where they are unknown. */
struct goc_place {
    const char *whole;             /* the expression of the variable or object that it is in */
    const char *whole_type;        /* the name of that one's type */
    const char *field;             /* the way from there, which may be empty */
    const struct goc_type *type;   /* of the innermost field or element */
    uint64_t offset;               /* within that */
    const struct goc_site *site;   /* of the frame that it is in */
    const struct goc_location *in; /* the call whose variable it is */
    bool past_end;
};

struct goc_place goc_place_in_data(const struct goc_namer *namer, cf_addr addr);
struct goc_place goc_place_in_stack(struct goc_runtime *rt, const struct goc_g *g, cf_addr addr);

/* It leaves out `whole`, which takes a search of the heap. */
struct goc_place goc_place_in_object(const struct goc_namer *namer, cf_addr addr);
const char *goc_name_object(const struct goc_namer *namer, cf_addr addr);

/* The expression of the place itself. */
const char *goc_place_name(struct cf_arena *arena, const struct goc_place *place);

/* How many bytes the pointer, slice or string that starts at `at` leads to; 0 if that place holds none. */
uint64_t goc_bytes_covered(struct goc_runtime *rt, const struct goc_place *place, cf_addr at);

/* A map that was raced for, and the goroutines that use it. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"

struct goc_map_user {
    uint64_t goroutine_id;
    const struct goc_call *call; /* that uses the map */
    const char *operation;       /* "write", "read" or "iterate" */
    bool same_map;               /* else its map is unknown; those in another map are left out */
    bool has_left;               /* it is not in the map code, but its function writes the map at `call` */
};

struct goc_map_race {
    cf_addr map;                 /* 0 if unknown */
    const char *name;            /* NULL if unknown */
    const struct goc_type *type; /* NULL if unknown */
    CF_VEC(struct goc_map_user) others;
};

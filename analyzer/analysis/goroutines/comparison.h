/* Two lists of goroutines, from any two sources. Stacks are compared by the calls that every source shows. */
#pragma once

#include "analyzer/snapshot/goroutine.h"

struct goc_change {
    const struct goc_goroutine *example; /* of the newer list, if that has one */
    size_t before;
    size_t after;
    CF_VEC(const struct goc_goroutine *) unmoved; /* waiting at this place in both */
};

struct goc_comparison {
    size_t before; /* the program's goroutines */
    size_t after;
    bool has_ids;                        /* without them, nobody can be told to be unmoved */
    CF_VEC(struct goc_change *) changes; /* the largest growth first */
};

/* `same_process` is false if ids cannot match. */
CF_MUST enum cf_status goc_compare_goroutines(struct cf_arena *arena, const struct goc_goroutine_list *older,
                                              const struct goc_goroutine_list *newer, bool same_process,
                                              struct goc_comparison *out);

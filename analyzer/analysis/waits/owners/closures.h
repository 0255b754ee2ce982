/* What a closure in memory, such as a deferred call, is going to release. */
#pragma once

#include "analyzer/analysis/waits/code/reader.h"

struct goc_closure_release {
    enum goc_release_op release;
    cf_addr addr;
    bool uncertain;
};

struct goc_closure_releases {
    CF_VEC(struct goc_closure_release) all;
};

/* Replaces what `out` holds. */
CF_MUST enum cf_status goc_closure_releases_of(struct goc_runtime *rt, struct goc_code_reader *code, cf_addr closure,
                                               struct cf_arena *arena, struct goc_closure_releases *out);

/* Appends what the pending calls of time.AfterFunc are going to release. */
CF_MUST enum cf_status goc_timer_releases(struct goc_runtime *rt, struct goc_code_reader *code, struct cf_arena *arena,
                                          struct goc_closure_releases *out);

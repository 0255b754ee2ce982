/* The Go runtime of one process: what every reader of its structures needs. */
#pragma once

#include "analyzer/binary/release.h"
#include "analyzer/native/native.h"
#include "analyzer/query/memo.h"
#include "analyzer/types/types.h"

struct goc_runtime {
    const struct cf_process *process;
    const struct cf_mem *mem;
    const struct cf_arch *arch;
    const struct goc_cpu *cpu;
    struct goc_program *program;
    struct goc_native *native;
    struct goc_types *types;
    struct goc_release release;
    struct goc_query *query;
    struct cf_map bound_paths; /* belongs to data/follow.c, and lies in `query->kept` */
};

/* A constant of the runtime. Here and in all names of types, globals and fields, "a|b" tries a, then b. */
CF_MUST enum cf_status goc_constant(struct goc_runtime *rt, const char *names, int64_t *out);

/* NULL if no source knows it. */
const struct goc_type *goc_runtime_type(struct goc_runtime *rt, const char *names);

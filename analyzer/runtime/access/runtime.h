/* The Go runtime of one process: what every reader of its structures needs. */
#pragma once

#include "analyzer/binary/release.h"
#include "analyzer/native/native.h"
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
    struct cf_damage *damage;
    struct cf_arena arena; /* holds all that is read from this runtime */
    struct cf_map memo;
};

/* `program` has its modules' binary and bias set. All arguments are borrowed. */
CF_MUST enum cf_status goc_runtime_open(const struct cf_process *process, struct goc_program *program,
                                        struct goc_native *native, struct goc_types *types, struct cf_damage *damage,
                                        struct cf_error *error, struct goc_runtime **out);
void goc_runtime_close(struct goc_runtime *rt);

/* A result that is computed on first use and then kept. Define one as a static constant. */
struct goc_memo {
    size_t size;
    enum cf_status (*compute)(struct goc_runtime *rt, void *zeroed_result);
};

/* The computation of a cache, which starts zeroed. */
static inline enum cf_status goc_memo_empty(struct goc_runtime *rt, void *zeroed_result)
{
    (void)rt;
    (void)zeroed_result;
    return CF_OK;
}

/* Gives the result, or NULL if computing it failed; `status`, which may be NULL, then says why. */
void *goc_memo_get(struct goc_runtime *rt, const struct goc_memo *memo, enum cf_status *status);

/* A constant of the runtime. Here and in all names of types, globals and fields, "a|b" tries a, then b. */
CF_MUST enum cf_status goc_constant(struct goc_runtime *rt, const char *names, int64_t *out);

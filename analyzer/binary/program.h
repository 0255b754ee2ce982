/* The Go code of one process: its modules, functions and source locations, from pclntab alone. */
#pragma once

#include "analyzer/binary/frame_role.h"
#include "analyzer/binary/func.h"
#include "analyzer/binary/package.h"
#include "corefile/base/map.h"

struct goc_program {
    CF_VEC(struct goc_module) modules; /* the one that holds the runtime comes first */
    int wrapper_id;                    /* the function id of compiler-made wrappers; -1 if unknown */
    bool generic_methods;              /* a name can have two lists of type arguments */
    struct cf_map sites;
    struct goc_func_index *func_indexes; /* by module */
    struct cf_arena arena;
};

/* All that is known of one instruction. */
struct goc_site {
    cf_addr pc;
    struct goc_func func;    /* `module` is NULL in C code, where only name, entry and end may be set */
    int32_t sp_delta;        /* -1 if unknown */
    int32_t return_sp_delta; /* at pc + 1, which is what holds for a return address */
    enum goc_frame_role role;
    size_t depth;                    /* at least 1 */
    struct goc_location locations[]; /* innermost first; only the last is not inlined */
};

void goc_program_fini(struct goc_program *program);

/* The Go code at `pc`, computed once; NULL if there is none. For a return address, pass pc - 1. */
const struct goc_site *goc_site_at(struct goc_program *program, cf_addr pc);

bool goc_func_at(const struct goc_program *program, cf_addr pc, struct goc_func *out);
/* It passes over ABI wrappers of the same name. No module may be added after the first call. */
bool goc_func_named(struct goc_program *program, const char *name, struct goc_func *out);

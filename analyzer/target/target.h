/* A core or a live process together with its binaries, ready for analysis. */
#pragma once

#include "analyzer/runtime/access/runtime.h"
#include "corefile/mem/recorder.h"

/* Binaries that have been parsed, kept for the next core that needs them. For one thread at a time. */
struct goc_binary_cache;

struct goc_target_options {
    const char *paths[2]; /* the core and the binary, in either order; NULL where left out */
    struct cf_file *core; /* a core that is open already; it is taken over, also on failure */
    int64_t pid;          /* a live process instead, if not 0 */
    bool no_stop;
    struct cf_process *process; /* one that is already open, instead; it is taken over only on success */
    bool records_pages;
    const char *sysroot;
    const char *debug_file;
    const char *binaries; /* a directory to search by build ID */
    bool debuginfod;
    bool force;
    struct goc_binary_cache *cache; /* may be NULL */
    struct cf_progress progress;
};

struct goc_target {
    const char *core_path;   /* NULL for a live process */
    const char *binary_path; /* NULL if none was found */
    const char *go_build_id; /* NULL if unknown, as is the next */
    const char *gnu_build_id;
    bool forced; /* the binary is not the core's, and --force was given */
    struct cf_process *process;
    struct cf_recorder *recorder; /* the pages read so far; NULL unless asked for */
    struct goc_native *native;
    const struct goc_binary *binary;  /* NULL unless a supported Go binary was found */
    struct goc_build_info core_build; /* without `binary`, what the process itself holds of it */
    struct goc_runtime *rt;           /* NULL unless its runtime could be read; a warning then says why */
    struct goc_loaded_files loaded;
    struct cf_progress progress;
    struct cf_map memo;
    struct goc_query *query; /* the same as the runtime's */

    /* The rest is the target's own. */
    struct goc_query own_query;
    struct goc_search search;
    struct goc_binary_cache *own_cache;
    struct goc_program program;
    CF_VEC(struct goc_dwarf *) dwarf; /* parallel to program.modules */
    struct goc_types *types;
};

CF_MUST enum cf_status goc_target_open(const struct goc_target_options *options, struct cf_error *error,
                                       struct goc_target **out);
void goc_target_close(struct goc_target *target);

/* `path`, the value of `option`, may be NULL. */
CF_MUST enum cf_status goc_check_directory(const char *option, const char *path, struct cf_error *error);

CF_MUST enum cf_status goc_binary_cache_open(struct goc_binary_cache **out);
void goc_binary_cache_close(struct goc_binary_cache *cache);

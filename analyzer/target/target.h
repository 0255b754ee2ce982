/* A core or a live process together with its binaries, ready for analysis. */
#pragma once

#include "analyzer/runtime/access/runtime.h"
#include "corefile/mem/recorder.h"

struct goc_target {
    const char *core_path;   /* NULL for a live process */
    const char *binary_path; /* NULL if none was found */
    const char *go_build_id; /* NULL if unknown, as is the next */
    const char *gnu_build_id;
    bool forced;          /* the binary is not the core's, and --force was given */
    struct goc_log *text; /* if it is a text; then `process`, `native` and `rt` are NULL */
    struct cf_process *process;
    struct cf_recorder *recorder; /* the pages read so far; NULL unless asked for */
    struct goc_native *native;
    const struct goc_binary *binary;  /* NULL unless a supported Go binary was found */
    struct goc_build_info core_build; /* without `binary`, what the process itself holds of it */
    struct goc_runtime *rt;           /* NULL unless its runtime could be read; a warning then says why */
    struct goc_loaded_files loaded;
    struct cf_progress progress;
    size_t jobs; /* for a question that names no number of its own */
    struct cf_map memo;
    struct goc_query *query; /* the same as the runtime's */

    /* The rest is the target's own. */
    struct goc_query own_query;
    struct goc_search search;
    struct goc_binary_cache *own_cache;
    struct goc_program program;
    CF_VEC(struct goc_dwarf *) dwarf; /* parallel to program.modules */
    struct goc_types *types;
    /* With a text and its binary: the file's own segments, and a runtime on them that serves only to read code. */
    struct cf_process file_image;
    struct goc_runtime *code;
};

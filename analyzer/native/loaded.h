/* The executable and libraries that a process had loaded, as far as the process itself tells. */
#pragma once

#include "analyzer/native/build_id.h"
#include "corefile/os/process.h"

struct goc_loaded {
    const char *path; /* as the process saw it; NULL if unknown */
    cf_addr start;    /* of its header */
    cf_addr end;
    cf_addr bias;    /* valid with `image`, or if the core holds its program headers */
    cf_addr dynamic; /* its dynamic section; 0 if unknown or absent */
    bool has_header; /* the core holds its first page, and so its IDs */
    struct cf_build_ids ids;
    const struct cf_image *image;              /* its file, if that was opened with the target */
    const struct cf_image *debug_image;        /* likewise its separate debug file */
    struct goc_debug_sections *debug_sections; /* and its DWARF, if that was read for its Go code */
};

/* A function of such a file. */
struct goc_native_symbol {
    const char *name;
    cf_addr start;
    cf_addr end;
};

struct goc_loaded_files {
    struct goc_loaded *executable; /* never NULL, though nothing may be known of it */
    CF_VEC(struct goc_loaded *) all;
};

/* From the list of mapped files, or else from the ELF headers in memory. Call it before any file backs the memory. */
CF_MUST enum cf_status goc_loaded_list(const struct cf_process *process, struct cf_arena *arena,
                                       struct goc_loaded_files *out);

/* Adds what the dynamic loader's list knows, for cores that name no files. It needs the executable's `dynamic`. */
CF_MUST enum cf_status goc_loaded_add_link_map(const struct cf_process *process, struct cf_arena *arena,
                                               struct goc_loaded_files *files);

/* NULL if none holds `addr`. */
struct goc_loaded *goc_loaded_at(const struct goc_loaded_files *files, cf_addr addr);

/* Sets its extent, bias and dynamic section from its file. */
void goc_loaded_place(struct goc_loaded *loaded, const struct cf_image *image, cf_addr bias);

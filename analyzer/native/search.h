/* Where the files of a process may be on this machine. */
#pragma once

#include "analyzer/native/loaded.h"

struct goc_indexed_file {
    const char *path;
    bool packed;   /* of no known format, so perhaps compressed */
    bool examined; /* `ids` is filled */
    struct cf_build_ids ids;
};

/* The files under a directory, each examined at most once. A zeroed index is empty. */
struct goc_file_index {
    const char *directory;
    CF_VEC(struct goc_indexed_file) files;
    struct cf_arena arena;
};

/* Strings are NULL where not given. */
struct goc_search {
    const char *sysroot;
    const char *binaries;
    const char *core_path;
    const struct cf_member *members; /* what came in one archive with the core */
    bool debuginfod;
    struct goc_file_index *index;
};

/* Takes or turns down a candidate. One that is not `named` by the process is a guess, and needs proof. */
struct goc_chooser {
    bool (*take)(void *context, const char *path, bool named);
    void *context;
};

/* Offers candidates for a loaded file, the likeliest first, until one is taken. */
bool goc_search_file(const struct goc_search *search, const struct goc_loaded *loaded, struct goc_chooser chooser);

/* The checked separate debug file of `image`, by build ID or debuglink; NULL if there is none. The caller closes it. */
struct cf_image *goc_search_debug_file(const struct goc_search *search, const struct cf_image *image,
                                       const char *loaded_path);

/* NULL unless it is a regular file or a member that holds an executable or library. */
struct cf_image *goc_open_candidate(const struct goc_search *search, const char *path);

bool goc_has_debug_info(const struct cf_image *image);

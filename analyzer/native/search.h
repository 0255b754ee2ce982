/* Where the files of a process may be on this machine. */
#pragma once

#include "analyzer/native/loaded.h"

struct goc_indexed_file {
    const char *path;
    bool packed;   /* not plain ELF, so perhaps compressed */
    bool examined; /* `ids` is filled */
    struct goc_build_ids ids;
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

/* The checked separate debug file of `elf`, by build ID or debuglink; NULL if there is none. The caller closes it. */
struct cf_elf *goc_search_debug_file(const struct goc_search *search, const struct cf_elf *elf,
                                     const char *loaded_path);

/* NULL unless it is a regular file that holds an ELF executable or library. */
struct cf_elf *goc_open_candidate(const char *path);

bool goc_has_debug_info(const struct cf_elf *elf);

/* False for a separate debug file, which has its binary's IDs but none of its code. */
bool goc_holds_code(const struct cf_elf *elf);

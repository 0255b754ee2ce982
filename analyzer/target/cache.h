/* Executables and libraries, each opened and parsed once however many cores need it. */
#pragma once

#include "analyzer/binary/binary.h"
#include "analyzer/native/search.h"

#include <sys/stat.h>

struct goc_cached_file {
    struct cf_image *image;

    /* Set by goc_cached_binary. */
    struct goc_binary *binary;
    enum cf_status binary_status;
    const char *binary_error;

    /* Set by goc_cached_read_dwarf. */
    bool dwarf_read;
    bool dwarf_damaged;
    struct goc_dwarf *dwarf;
    struct cf_image *debug_image;

    struct stat identity;
};

/* For one thread at a time. */
struct goc_binary_cache {
    CF_VEC(struct goc_cached_file *) files;
    struct goc_file_index index;
    struct cf_arena arena;
};

CF_MUST enum cf_status goc_binary_cache_open(struct goc_binary_cache **out);
void goc_binary_cache_close(struct goc_binary_cache *cache);

/* NULL unless that very file, unchanged, is in the cache. */
struct goc_cached_file *goc_cache_find(const struct goc_binary_cache *cache, const char *path);

/* Takes over `image`, also on failure. NULL when out of memory. */
struct goc_cached_file *goc_cache_add(struct goc_binary_cache *cache, struct cf_image *image);

/* For a path that the user did not give. NULL if it is no executable or library. */
struct goc_cached_file *goc_cache_candidate(struct goc_binary_cache *cache, const struct goc_search *search,
                                            const char *path);

/* NULL unless it is a supported Go binary. */
const struct goc_binary *goc_cached_binary(struct goc_binary_cache *cache, struct goc_cached_file *cached);

/* From the file itself, or else from a separate debug file that the search finds. */
CF_MUST enum cf_status goc_cached_read_dwarf(struct goc_cached_file *cached, const struct goc_search *search,
                                             const char *loaded_path);

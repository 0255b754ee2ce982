#include "analyzer/target/cache.h"
#include "analyzer/types/dwarf/index.h"

enum cf_status goc_binary_cache_open(struct goc_binary_cache **out)
{
    struct goc_binary_cache *cache = calloc(1, sizeof *cache);
    if (cache == NULL)
        return CF_NO_MEMORY;
    *out = cache;
    return CF_OK;
}

static void close_file(struct goc_cached_file *cached)
{
    if (cached->dwarf != NULL)
        goc_dwarf_close(cached->dwarf);
    if (cached->binary != NULL)
        goc_binary_close(cached->binary);
    cf_image_close(cached->debug_image);
    cf_image_close(cached->image);
}

void goc_binary_cache_close(struct goc_binary_cache *cache)
{
    if (cache == NULL)
        return;
    CF_EACH (cached, &cache->files)
        close_file(*cached);
    cf_arena_fini(&cache->index.arena);
    cf_arena_fini(&cache->arena);
    free(cache);
}

static bool identify(const char *path, struct stat *out)
{
    return strcmp(path, "-") != 0 && stat(path, out) == 0 && S_ISREG(out->st_mode);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

struct goc_cached_file *goc_cache_find(const struct goc_binary_cache *cache, const char *path)
{
    struct stat identity;
    if (!identify(path, &identity))
        return NULL;
    CF_EACH (cached, &cache->files)
        if (same_file(&(*cached)->identity, &identity))
            return *cached;
    return NULL;
}

struct goc_cached_file *goc_cache_add(struct goc_binary_cache *cache, struct cf_image *image)
{
    struct goc_cached_file *cached = CF_NEW(&cache->arena, struct goc_cached_file, 1);
    if (cached == NULL || CF_PUSH(&cache->arena, &cache->files, cached) != CF_OK) {
        cf_image_close(image);
        return NULL;
    }
    cached->image = image;
    if (!identify(image->file->path, &cached->identity))
        cached->identity = (struct stat){ 0 };
    return cached;
}

struct goc_cached_file *goc_cache_candidate(struct goc_binary_cache *cache, const struct goc_search *search,
                                            const char *path)
{
    struct goc_cached_file *cached = goc_cache_find(cache, path);
    if (cached != NULL)
        return cached;
    struct cf_image *image = goc_open_candidate(search, path);
    return image != NULL ? goc_cache_add(cache, image) : NULL;
}

const struct goc_binary *goc_cached_binary(struct goc_binary_cache *cache, struct goc_cached_file *cached)
{
    if (cached->binary == NULL && cached->binary_status == CF_OK) {
        struct cf_error error = { "" };
        cached->binary_status = goc_binary_open(cached->image, &error, &cached->binary);
        bool is_go_library = cached->image->ids.go[0] != '\0' && cached->image->kind == CF_IMAGE_LIBRARY;
        if (cached->binary_status == CF_NOT_FOUND && is_go_library)
            cached->binary_status = goc_binary_open_plugin(cached->image, &cached->binary);
        const char *text = cf_arena_copy(&cache->arena, error.text, strlen(error.text));
        cached->binary_error = text != NULL && text[0] != '\0' ? text : cf_status_text(cached->binary_status);
    }
    return cached->binary;
}

enum cf_status goc_cached_read_dwarf(struct goc_cached_file *cached, const struct goc_search *search,
                                     const char *loaded_path)
{
    if (cached->dwarf_read)
        return CF_OK;
    cached->dwarf_read = true;
    enum cf_status status = goc_dwarf_open(cached->image, &cached->dwarf);
    if (status != CF_OK && status != CF_NO_MEMORY)
        cached->debug_image = goc_search_debug_file(search, cached->image, loaded_path);
    if (cached->debug_image != NULL)
        status = goc_dwarf_open(cached->debug_image, &cached->dwarf);
    cached->dwarf_damaged = status != CF_OK && status != CF_NOT_FOUND;
    return status == CF_NO_MEMORY ? status : CF_OK;
}

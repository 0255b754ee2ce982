#include "analyzer/target/cache.h"

#include <elf.h>

enum cf_status goc_binary_cache_open(struct goc_binary_cache **out)
{
    struct goc_binary_cache *cache = calloc(1, sizeof *cache);
    if (cache == NULL)
        return CF_NO_MEMORY;
    *out = cache;
    return CF_OK;
}

static void close_image(struct goc_image *image)
{
    if (image->dwarf != NULL)
        goc_dwarf_close(image->dwarf);
    if (image->binary != NULL)
        goc_binary_close(image->binary);
    if (image->debug_elf != NULL)
        cf_elf_close(image->debug_elf);
    cf_elf_close(image->elf);
}

void goc_binary_cache_close(struct goc_binary_cache *cache)
{
    if (cache == NULL)
        return;
    CF_EACH (image, &cache->images)
        close_image(*image);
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

struct goc_image *goc_image_find(const struct goc_binary_cache *cache, const char *path)
{
    struct stat identity;
    if (!identify(path, &identity))
        return NULL;
    CF_EACH (image, &cache->images)
        if (same_file(&(*image)->identity, &identity))
            return *image;
    return NULL;
}

struct goc_image *goc_image_add(struct goc_binary_cache *cache, struct cf_elf *elf)
{
    struct goc_image *image = CF_NEW(&cache->arena, struct goc_image, 1);
    if (image == NULL || CF_PUSH(&cache->arena, &cache->images, image) != CF_OK) {
        cf_elf_close(elf);
        return NULL;
    }
    image->elf = elf;
    goc_build_ids_of_file(elf, &image->ids);
    if (!identify(elf->file->path, &image->identity))
        image->identity = (struct stat){ 0 };
    return image;
}

struct goc_image *goc_image_candidate(struct goc_binary_cache *cache, const char *path)
{
    struct goc_image *image = goc_image_find(cache, path);
    if (image != NULL)
        return image;
    struct cf_elf *elf = goc_open_candidate(path);
    return elf != NULL ? goc_image_add(cache, elf) : NULL;
}

const struct goc_binary *goc_image_binary(struct goc_binary_cache *cache, struct goc_image *image)
{
    if (image->binary == NULL && image->binary_status == CF_OK) {
        struct cf_error error = { "" };
        image->binary_status = goc_binary_open(image->elf, &error, &image->binary);
        bool is_go_library =
            image->ids.go[0] != '\0' && image->elf->type == ET_DYN && cf_elf_section(image->elf, ".interp") == NULL;
        if (image->binary_status == CF_NOT_FOUND && is_go_library)
            image->binary_status = goc_binary_open_plugin(image->elf, &image->binary);
        const char *text = cf_arena_copy(&cache->arena, error.text, strlen(error.text));
        image->binary_error = text != NULL && text[0] != '\0' ? text : cf_status_text(image->binary_status);
    }
    return image->binary;
}

enum cf_status goc_image_read_dwarf(struct goc_image *image, const struct goc_search *search, const char *loaded_path)
{
    if (image->dwarf_read)
        return CF_OK;
    image->dwarf_read = true;
    enum cf_status status = goc_dwarf_open(image->elf, &image->dwarf);
    if (status == CF_OK || status == CF_NO_MEMORY)
        return status;
    image->debug_elf = goc_search_debug_file(search, image->elf, loaded_path);
    if (image->debug_elf != NULL && goc_dwarf_open(image->debug_elf, &image->dwarf) == CF_NO_MEMORY)
        return CF_NO_MEMORY;
    return CF_OK;
}

#include "analyzer/binary/binary.h"

#include "analyzer/binary/release.h"

static enum cf_status read_binary(struct goc_binary *binary, struct cf_error *error)
{
    const char *path = binary->image->file->path;
    enum cf_status status = goc_build_info_read(binary->image, &binary->arena, &binary->build);
    if (status == CF_NOT_FOUND && cf_image_section(binary->image, ".gopclntab") == NULL)
        return cf_fail(error, status, "%s is not a Go program", path);
    if (status == CF_NO_MEMORY)
        return cf_fail(error, status, "out of memory while reading %s", path);

    const char *version = binary->build.go_version;
    struct goc_release release;
    if (version == NULL || goc_release_of(&binary->build, &release) != CF_OK)
        return cf_fail(error, CF_UNSUPPORTED, "%s was built with %s, and gocore reads Go 1.%d and later", path,
                       version != NULL ? version : "a Go release that it does not name", GOC_OLDEST_MINOR);
    if (goc_pclntab_find(binary->image, &binary->pclntab) != CF_OK)
        return cf_fail(
            error, CF_UNSUPPORTED,
            "%s (%s) has no line table that gocore can read: it is cut short, obfuscated, or only a debug file", path,
            version);
    return CF_OK;
}

enum cf_status goc_binary_open(const struct cf_image *image, struct cf_error *error, struct goc_binary **out)
{
    struct goc_binary *binary = calloc(1, sizeof *binary);
    if (binary == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    binary->image = image;
    enum cf_status status = read_binary(binary, error);
    if (status == CF_OK)
        *out = binary;
    else
        goc_binary_close(binary);
    return status;
}

enum cf_status goc_binary_open_plugin(const struct cf_image *image, struct goc_binary **out)
{
    struct goc_pclntab pclntab;
    CF_TRY(goc_pclntab_find(image, &pclntab));
    struct goc_binary *binary = calloc(1, sizeof *binary);
    if (binary == NULL)
        return CF_NO_MEMORY;
    *binary = (struct goc_binary){ .image = image, .pclntab = pclntab };
    *out = binary;
    return CF_OK;
}

void goc_binary_close(struct goc_binary *binary)
{
    if (binary == NULL)
        return;
    cf_arena_fini(&binary->arena);
    free(binary);
}

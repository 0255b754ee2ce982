#include "analyzer/shrink/bundle.h"

#include "corefile/elf/writer.h"
#include "corefile/input/archive.h"

struct contents {
    CF_VEC(struct cf_archive_entry) entries;
    struct cf_arena *arena;
};

/* Under the name that the process knew, by which a file without a build ID is found again. */
static enum cf_status add_image(struct contents *contents, const struct cf_image *image, const char *path,
                                const char *ending)
{
    if (image == NULL)
        return CF_OK;
    const char *name =
        cf_arena_printf(contents->arena, "%s%s", cf_base_name(path != NULL ? path : image->file->path), ending);
    CF_EACH (entry, &contents->entries) {
        if (entry->bytes.data == image->file->bytes.data)
            return CF_OK;
        if (name != NULL && strcmp(entry->name, name) == 0)
            name = cf_arena_printf(contents->arena, "%zu/%s", contents->entries.len, name);
    }
    return name != NULL ? CF_PUSH(contents->arena, &contents->entries,
                                  (struct cf_archive_entry){ name, image->file->bytes, true })
                        : CF_NO_MEMORY;
}

static enum cf_status list_contents(struct goc_target *target, struct cf_bytes core, struct contents *contents)
{
    CF_TRY(CF_PUSH(contents->arena, &contents->entries, (struct cf_archive_entry){ "core.zst", core }));
    CF_EACH (loaded, &target->loaded.all) {
        if ((*loaded)->ids.go[0] == '\0' && *loaded != target->loaded.executable)
            continue;
        CF_TRY(add_image(contents, (*loaded)->image, (*loaded)->path, ""));
        CF_TRY(add_image(contents, (*loaded)->debug_image, (*loaded)->path, ".debug"));
    }
    const struct cf_image *image;
    for (size_t i = 0; (image = goc_native_image_at(target->native, i)) != NULL; i++)
        CF_TRY(add_image(contents, image, NULL, ""));
    return CF_OK;
}

enum cf_status goc_write_bundle(struct goc_target *target, const struct cf_extents *pages, const char *path,
                                struct cf_output *output, struct cf_error *error)
{
    char *core = NULL;
    size_t size = 0;
    struct cf_output in_memory = { open_memstream(&core, &size) };
    if (in_memory.stream == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = cf_write_core(target->process, pages, CF_CORE_SHRUNK, &target->progress, &in_memory, error);
    if (fclose(in_memory.stream) != 0 && status == CF_OK)
        status = CF_NO_MEMORY;
    struct contents contents = { .arena = target->query->arena };
    if (status == CF_OK)
        status = list_contents(target, (struct cf_bytes){ (const uint8_t *)core, size }, &contents);
    if (status == CF_OK)
        status = cf_archive_write(path, contents.entries.items, contents.entries.len, output, error);
    free(core);
    return status;
}

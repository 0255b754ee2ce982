#include "corefile/image/image.h"

enum {
    MAX_BACKING_SEGMENTS = 64 /* each costs a pass over all regions */
};

enum cf_status cf_image_open_as(const struct cf_image_format *format, struct cf_file *file, struct cf_error *error,
                                struct cf_image **out)
{
    struct cf_image *image = calloc(1, sizeof *image);
    if (image == NULL) {
        cf_file_close(file);
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    }
    image->format = format;
    image->file = file;
    enum cf_status status = format->read(image, error);
    if (status == CF_OK)
        *out = image;
    else
        cf_image_close(image);
    return status;
}

void cf_image_close(struct cf_image *image)
{
    if (image == NULL)
        return;
    cf_file_close(image->file);
    cf_arena_fini(&image->arena);
    free(image);
}

const struct cf_section *cf_image_section(const struct cf_image *image, const char *name)
{
    CF_EACH (section, &image->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

struct cf_bytes cf_image_bytes_at(const struct cf_image *image, cf_addr address)
{
    CF_EACH (segment, &image->segments) {
        uint64_t offset = address - segment->address;
        if (offset < segment->bytes.size)
            return cf_bytes_slice(segment->bytes, offset, segment->bytes.size - offset);
    }
    return (struct cf_bytes){ 0 };
}

enum cf_status cf_process_back_with(struct cf_process *process, const struct cf_image *image, cf_addr bias)
{
    const struct cf_abi *abi = image->os != NULL ? cf_abi_of(image->os, process->abi->arch) : NULL;
    if (process->os_guessed && abi != NULL)
        process->abi = abi;
    size_t count = 0;
    CF_EACH (segment, &image->segments) {
        if (segment->writable || ++count > MAX_BACKING_SEGMENTS)
            continue;
        struct cf_region region = {
            .start = segment->address + bias,
            .end = segment->address + bias + CF_MIN(segment->bytes.size, segment->memory_size),
            .readable = segment->readable,
            .executable = segment->executable,
            .from_file = true,
            .bytes = segment->bytes.data,
        };
        if (region.start < region.end)
            CF_TRY(cf_mem_underlay(process->mem, region));
    }
    return CF_OK;
}

#include "corefile/input/formats.h"

#include "corefile/elf/image.h"
#include "corefile/elf/process.h"
#include "corefile/minidump/process.h"
#include "corefile/pe/image.h"

static const struct cf_core_format *const core_formats[] = { &cf_elf_core_format, &cf_minidump_format };
static const struct cf_image_format *const image_formats[] = { &cf_elf_image_format, &cf_pe_image_format };

const struct cf_core_format *cf_core_format_of(struct cf_bytes start)
{
    for (size_t i = 0; i < CF_COUNT(core_formats); i++)
        if (core_formats[i]->probe(start))
            return core_formats[i];
    return NULL;
}

const struct cf_image_format *cf_image_format_of(struct cf_bytes start)
{
    for (size_t i = 0; i < CF_COUNT(image_formats); i++)
        if (image_formats[i]->probe(start))
            return image_formats[i];
    return NULL;
}

/* Closes the file. */
static enum cf_status refuse(struct cf_file *file, struct cf_error *error)
{
    const char *reason = "is not an ELF file; give a core and the executable that left it";
    if (file->bytes.size == 0)
        reason = "is empty; if it should be a core, check `ulimit -c` and the free disk space where it was written";
    else if (cf_image_format_of(file->bytes) != NULL)
        reason = "is not a core file; a Go program leaves one when it dies with GOTRACEBACK=crash and `ulimit -c "
                 "unlimited`";
    enum cf_status status = cf_fail(error, CF_INVALID, "%s %s", file->path, reason);
    cf_file_close(file);
    return status;
}

enum cf_status cf_core_open(struct cf_file *file, struct cf_damage *damage, struct cf_error *error,
                            struct cf_process **out)
{
    const struct cf_core_format *format = cf_core_format_of(file->bytes);
    if (format == NULL)
        return refuse(file, error);
    struct cf_process *process = calloc(1, sizeof *process);
    if (process == NULL) {
        cf_file_close(file);
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    }
    process->file = file;
    process->close_file = cf_file_close;
    enum cf_status status = format->read(process, file, damage, error);
    if (status == CF_OK)
        *out = process;
    else
        cf_process_close(process);
    return status;
}

enum cf_status cf_image_open(struct cf_file *file, struct cf_error *error, struct cf_image **out)
{
    const struct cf_image_format *format = cf_image_format_of(file->bytes);
    return format != NULL ? cf_image_open_as(format, file, error, out) : refuse(file, error);
}

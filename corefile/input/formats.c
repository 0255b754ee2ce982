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

static bool holds(struct cf_bytes bytes, size_t offset, const char *magic)
{
    const uint8_t *found = cf_bytes_slice(bytes, offset, strlen(magic)).data;
    return found != NULL && memcmp(found, magic, strlen(magic)) == 0;
}

bool cf_is_archive(struct cf_bytes start)
{
    /* An old tar file has no magic, but its first header ends the octal checksum with a NUL and a space. */
    bool old_tar = holds(start, 155, " ") && start.data[154] == 0 && holds(start, 148, "0") && holds(start, 100, "0");
    return cf_core_format_of(start) == NULL && (holds(start, 0, "PK\3\4") || holds(start, 257, "ustar") || old_tar);
}

const char *cf_describe_foreign(struct cf_bytes start)
{
    static const struct {
        const char *magic;
        const char *description;
    } kinds[] = {
        { "\xcf\xfa\xed\xfe", "a Mach-O executable or library, for macOS, which gocore does not read" },
        { "\xca\xfe\xba\xbe", "a universal binary for macOS or a Java class, which gocore does not read" },
        { "{\"schema\"", "a saved report of gocore, not a core; `gocore triage` reads those" },
        { "{\n  \"schema\"", "a saved report of gocore, not a core; `gocore triage` reads those" },
        { "7z\xbc\xaf", "a 7-Zip archive; unpack it first, since gocore opens only tar and zip" },
        { "Rar!", "a RAR archive; unpack it first, since gocore opens only tar and zip" },
        { "MSCF", "a Windows cabinet; unpack it first, since gocore opens only tar and zip" },
        { "PK\5\6", "an empty zip archive" },
        { "!<arch>", "an ar archive, such as a Debian package or a static library; unpack it first" },
        { "PAGEDU", "a dump of the Windows kernel; gocore reads minidumps of one process" },
        { "KDUMP   ", "a dump of the Linux kernel; gocore reads cores of one process" },
        { "go1.7 heap dump",
          "a heap dump from debug.WriteHeapDump; gocore needs a core, which `gocore dump` can take" },
        { "PERFILE2", "a recording of perf, not a core" },
        { "\1\xf7", "an XCOFF file, for AIX, which gocore does not read" },
    };
    if (holds(start, 0, kinds[0].magic) && holds(start, 12, "\4"))
        return "a Mach-O core, from macOS, which gocore does not read; try lldb";
    if (holds(start, 0, "go 1.") && holds(start, 7, " trace"))
        return "an execution trace, not a core; open it with `go tool trace`";
    for (size_t i = 0; i < CF_COUNT(kinds); i++)
        if (holds(start, 0, kinds[i].magic))
            return kinds[i].description;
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
    const char *foreign = cf_describe_foreign(file->bytes);
    enum cf_status status = foreign != NULL ? cf_fail(error, CF_INVALID, "%s is %s", file->path, foreign)
                                            : cf_fail(error, CF_INVALID, "%s %s", file->path, reason);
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

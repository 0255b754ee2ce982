/* Members are unpacked into files without names, so their own paths decide nothing. */
#include "corefile/input/archive.h"

#include "corefile/base/limits.h"
#include "corefile/input/formats.h"
#include "corefile/input/libarchive.h"
#include "corefile/input/unpack.h"

#include <limits.h>
#include <time.h>
#include <unistd.h>

struct reader {
    struct cf_libarchive lib;
    struct archive *handle;
    const struct cf_file *archive;
    const struct cf_progress *progress;
    struct cf_error *error;
    struct cf_file *core;
    struct cf_file *others; /* has only the members */
    size_t member_count;
    bool damaged;      /* in the current member */
    char problem[256]; /* libarchive's last complaint; empty if none */
};

static void note_problem(struct reader *r)
{
    const char *text = r->lib.error_string(r->handle);
    snprintf(r->problem, sizeof r->problem, " that can be read (%s)", text != NULL ? text : "it is damaged");
}

/* What comes before any damage is still worth having. */
static ssize_t read_member(void *context, void *buffer, size_t size)
{
    enum {
        PIECE = 4096 /* libarchive drops what it had gathered when a read fails */
    };
    struct reader *r = context;
    ssize_t got = r->damaged ? 0 : r->lib.read_data(r->handle, buffer, CF_MIN(size, PIECE));
    if (got < 0) {
        r->damaged = true;
        note_problem(r);
    }
    return CF_MAX(got, 0);
}

static bool is_core_or_image(struct cf_bytes start)
{
    return cf_core_format_of(start) != NULL || cf_image_format_of(start) != NULL;
}

/* Takes over `fd`, also on failure. */
static enum cf_status keep_member(struct reader *r, const char *path, int fd)
{
    struct cf_member *member = r->member_count < CF_MAX_MEMBERS ? malloc(sizeof *member + strlen(path) + 1) : NULL;
    if (member == NULL) {
        close(fd);
        return cf_fail(r->error, CF_LIMIT,
                       "%s holds more than %d executables and libraries; unpack it and use --sysroot", r->archive->path,
                       CF_MAX_MEMBERS);
    }
    r->member_count++;
    member->next = r->others->members;
    member->fd = fd;
    memcpy(member->path, path, strlen(path) + 1);
    r->others->members = member;
    return CF_OK;
}

/* Sets `r->core` to `file`, or else leaves that to the caller. */
static enum cf_status unpack_member(struct reader *r, struct cf_file *file, uint64_t size)
{
    int fd;
    struct cf_source source = { read_member, r, size, is_core_or_image, r->progress };
    r->damaged = false;
    enum cf_status status = cf_unpack(file, &source, r->error, &fd);
    if (status != CF_OK)
        return status == CF_NOT_FOUND || status == CF_INVALID ? CF_OK : status;
    file->cut_short |= r->damaged;
    status = cf_file_map(file, fd, r->error);
    if (status == CF_OK && cf_core_format_of(file->bytes) == NULL && file->bytes.size > 0)
        return keep_member(r, file->path, fd);
    close(fd);
    if (status != CF_OK || file->bytes.size == 0)
        return status;
    if (r->core != NULL)
        return cf_fail(r->error, CF_INVALID,
                       "%s and %s are both cores; unpack the archive and pass one, or use gocore triage on the folder",
                       r->core->path, file->path);
    r->core = file;
    return CF_OK;
}

static enum cf_status read_entry(struct reader *r, struct archive_entry *entry)
{
    const char *name = r->lib.entry_pathname(entry);
    name = name != NULL ? name : r->lib.entry_pathname_utf8(entry);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", r->archive->path,
             name == NULL                ? "?"
             : cf_has_prefix(name, "./") ? name + 2
                                         : name);
    struct cf_file *file = cf_file_of_bytes(path, (struct cf_bytes){ 0 });
    if (file == NULL)
        return cf_fail(r->error, CF_NO_MEMORY, "out of memory");
    file->modified = r->lib.entry_mtime(entry);
    enum cf_status status = unpack_member(r, file, CF_MAX(r->lib.entry_size(entry), 0));
    if (file != r->core)
        cf_file_close(file);
    return status;
}

static enum cf_status read_entries(struct reader *r)
{
    if (r->handle == NULL || r->others == NULL)
        return cf_fail(r->error, CF_NO_MEMORY, "out of memory");
    r->lib.read_support_format_tar(r->handle);
    r->lib.read_support_format_zip(r->handle);
    int result = r->lib.read_open_memory(r->handle, r->archive->bytes.data, r->archive->bytes.size);
    struct archive_entry *entry;
    while (result >= ARCHIVE_WARN && (result = r->lib.read_next_header(r->handle, &entry)) != ARCHIVE_EOF)
        if ((result == ARCHIVE_OK || result == ARCHIVE_WARN) && r->lib.entry_filetype(entry) == AE_IFREG)
            CF_TRY(read_entry(r, entry));
    if (result != ARCHIVE_EOF)
        note_problem(r);
    if (r->core == NULL)
        return cf_fail(r->error, CF_INVALID, "%s is an archive, but holds no core%s", r->archive->path, r->problem);
    return CF_OK;
}

enum cf_status cf_archive_open_core(const struct cf_file *archive, const struct cf_progress *progress,
                                    struct cf_error *error, struct cf_file **out)
{
    struct cf_error cause = { "" }; /* a member that is passed over may leave one */
    struct reader r = { .archive = archive, .progress = progress, .error = &cause };
    CF_TRY(cf_libarchive_load(archive->path, error, &r.lib));
    r.handle = r.lib.read_new();
    r.others = cf_file_of_bytes("", (struct cf_bytes){ 0 });
    enum cf_status status = read_entries(&r);
    r.lib.read_free(r.handle);
    if (status == CF_OK) {
        r.core->members = r.others->members;
        r.others->members = NULL;
        *out = r.core;
    } else {
        cf_fail(error, status, "%s", cause.text);
        cf_file_close(r.core);
    }
    cf_file_close(r.others);
    return status;
}

enum archive_kind {
    ZIP,
    TAR,
    TAR_GZIP,
    TAR_ZSTD,
    TAR_XZ,
    NO_ARCHIVE
};

static enum archive_kind kind_named(const char *path)
{
    static const char *const endings[] = {
        [ZIP] = ".zip", [TAR] = ".tar", [TAR_GZIP] = ".tar.gz", [TAR_ZSTD] = ".tar.zst", [TAR_XZ] = ".tar.xz"
    };
    for (size_t kind = 0; kind < CF_COUNT(endings); kind++)
        if (cf_has_suffix(path, endings[kind]))
            return kind;
    return cf_has_suffix(path, ".tgz") ? TAR_GZIP : NO_ARCHIVE;
}

bool cf_names_archive(const char *path)
{
    return path != NULL && kind_named(path) != NO_ARCHIVE;
}

static bool begin_archive(const struct cf_libarchive *lib, struct archive *handle, enum archive_kind kind, FILE *stream)
{
    int (*const filters[NO_ARCHIVE + 1])(struct archive *) = { [TAR_GZIP] = lib->write_add_filter_gzip,
                                                               [TAR_ZSTD] = lib->write_add_filter_zstd,
                                                               [TAR_XZ] = lib->write_add_filter_xz };
    return (kind == ZIP ? lib->write_set_format_zip : lib->write_set_format_pax_restricted)(handle) == ARCHIVE_OK &&
           (filters[kind] == NULL || filters[kind](handle) == ARCHIVE_OK) &&
           lib->write_set_bytes_in_last_block(handle, 1) == ARCHIVE_OK &&
           lib->write_open_FILE(handle, stream) == ARCHIVE_OK;
}

static bool write_entry(const struct cf_libarchive *lib, struct archive *handle, const struct cf_archive_entry *source)
{
    enum {
        PIECE = 1 << 20
    };
    struct archive_entry *entry = lib->entry_new();
    if (entry == NULL)
        return false;
    lib->entry_set_pathname(entry, source->name);
    lib->entry_set_size(entry, (int64_t)source->bytes.size);
    lib->entry_set_mode(entry, AE_IFREG | (source->executable ? 0755 : 0600));
    lib->entry_set_mtime(entry, time(NULL), 0);
    bool written = lib->write_header(handle, entry) >= ARCHIVE_WARN;
    lib->entry_free(entry);
    for (size_t at = 0; written && at < source->bytes.size; at += PIECE) {
        size_t size = CF_MIN(source->bytes.size - at, PIECE);
        written = lib->write_data(handle, source->bytes.data + at, size) == (ssize_t)size;
    }
    return written;
}

enum cf_status cf_archive_write(const char *path, const struct cf_archive_entry *entries, size_t count,
                                struct cf_output *output, struct cf_error *error)
{
    struct cf_libarchive lib;
    CF_TRY(cf_libarchive_load(path, error, &lib));
    struct archive *handle = lib.write_new();
    if (handle == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    bool written = begin_archive(&lib, handle, kind_named(path), output->stream);
    for (size_t i = 0; written && i < count; i++)
        written = write_entry(&lib, handle, &entries[i]);
    enum cf_status status = CF_OK;
    if (!written || lib.write_close(handle) != ARCHIVE_OK) {
        const char *cause = lib.error_string(handle);
        status = cf_fail(error, CF_IO, "cannot write %s: %s", path, cause != NULL ? cause : "out of memory");
    }
    lib.write_free(handle);
    return status;
}

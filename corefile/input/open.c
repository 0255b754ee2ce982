#include "corefile/input/open.h"

#include "corefile/input/apport.h"
#include "corefile/input/archive.h"
#include "corefile/input/formats.h"
#include "corefile/input/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static enum cf_status fail_errno(struct cf_error *error, const char *action, const char *path)
{
    return cf_fail(error, errno == ENOENT ? CF_NOT_FOUND : CF_IO, "cannot %s %s: %s", action, path, strerror(errno));
}

static bool is_packed(int fd)
{
    uint8_t start[CF_MAGIC_SIZE] = { 0 };
    struct cf_bytes bytes = { start, sizeof start };
    return pread(fd, start, sizeof start, 0) < 0 || cf_codec_of(bytes) != NULL || cf_skippable_size(bytes) != 0;
}

/* How the caller wants a file opened. A zeroed one gives it whole, without reports of progress. */
struct request {
    const struct cf_progress *progress;
    size_t jobs;
    bool (*can_stream)(struct cf_bytes start);
    struct cf_stream *stream; /* the result, if it does */
};

static bool is_container(struct cf_bytes start)
{
    return cf_is_archive(start) || cf_is_apport_report(start);
}

static enum cf_status load_stream(struct cf_file *file, struct cf_source source, struct request *request,
                                  struct cf_error *error)
{
    struct cf_stream *stream;
    source.fd = fcntl(source.fd, F_DUPFD_CLOEXEC, 0);
    if (source.fd < 0)
        return fail_errno(error, "read", file->path);
    CF_TRY(cf_stream_open(file->path, &source, error, &stream));
    if (request->can_stream != NULL && !is_container(stream->first) && request->can_stream(stream->first)) {
        file->bytes = stream->first;
        request->stream = stream;
        return CF_OK;
    }
    int unpacked;
    enum cf_status status = cf_unpack_stream(file, stream, error, &unpacked);
    cf_stream_close(stream);
    CF_TRY(status);
    status = cf_file_map(file, unpacked, error);
    close(unpacked);
    return status;
}

static enum cf_status load(struct cf_file *file, int fd, struct request *request, struct cf_error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_errno(error, "read", file->path);
    if (S_ISDIR(status.st_mode))
        return cf_fail(error, CF_INVALID, "%s is a directory; name a file in it, or use `gocore triage`", file->path);
    if (isatty(fd))
        return cf_fail(error, CF_INVALID, "%s is a terminal; pipe a core in, or name its file", file->path);
    if (S_ISREG(status.st_mode))
        file->modified = status.st_mtime;
    struct cf_source source = {
        .size = S_ISREG(status.st_mode) ? status.st_size : 0,
        .progress = request->progress,
        .fd = fd,
        .is_whole_file = S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0,
        .jobs = request->jobs,
    };
    if (source.is_whole_file && !is_packed(fd))
        return cf_file_map(file, fd, error);
    return load_stream(file, source, request, error);
}

static enum cf_status open_descriptor(int fd, const char *path, struct request *request, struct cf_error *error,
                                      struct cf_file **out)
{
    struct cf_file *file = cf_file_of_bytes(path, (struct cf_bytes){ 0 });
    if (file == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    enum cf_status status = load(file, fd, request, error);
    if (status == CF_OK)
        *out = file;
    else
        cf_file_close(file);
    return status;
}

static enum cf_status open_path(const char *path, int flags, struct request *request, struct cf_error *error,
                                struct cf_file **out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | flags);
    if (fd < 0)
        return fail_errno(error, "open", path);
    enum cf_status status = open_descriptor(fd, path, request, error, out);
    close(fd);
    return status;
}

enum cf_status cf_file_open(const char *path, const struct cf_progress *progress, struct cf_error *error,
                            struct cf_file **out)
{
    struct cf_stream *none;
    return cf_file_open_or_stream(path, progress, 1, NULL, error, out, &none);
}

enum cf_status cf_file_open_or_stream(const char *path, const struct cf_progress *progress, size_t jobs,
                                      bool (*can_stream)(struct cf_bytes start), struct cf_error *error,
                                      struct cf_file **out, struct cf_stream **stream)
{
    struct cf_file *file = NULL;
    struct request request = { progress, jobs, can_stream };
    CF_TRY(strcmp(path, "-") == 0 ? open_descriptor(STDIN_FILENO, "standard input", &request, error, &file)
                                  : open_path(path, 0, &request, error, &file));
    *stream = request.stream;
    if (!is_container(file->bytes)) {
        *out = file;
        return CF_OK;
    }
    enum cf_status status = cf_is_archive(file->bytes) ? cf_archive_open_core(file, progress, error, out)
                                                       : cf_apport_open_core(file, progress, error, out);
    cf_file_close(file);
    return status;
}

enum cf_status cf_file_open_member(const struct cf_member *member, struct cf_file **out)
{
    struct cf_file *file = cf_file_of_bytes(member->path, (struct cf_bytes){ 0 });
    enum cf_status status = file != NULL ? cf_file_map(file, member->fd, NULL) : CF_NO_MEMORY;
    if (status == CF_OK)
        *out = file;
    else
        cf_file_close(file);
    return status;
}

enum cf_status cf_file_open_regular(const char *path, struct cf_error *error, struct cf_file **out)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(error, "open", path);
    if (!S_ISREG(status.st_mode))
        return cf_fail(error, CF_INVALID, "%s is not a regular file", path);
    /* Files in /proc pass for regular and empty, and reading some of them has effects. */
    if (status.st_size == 0)
        return cf_fail(error, CF_INVALID, "%s is empty", path);
    return open_path(path, O_NONBLOCK, &(struct request){ 0 }, error, out);
}

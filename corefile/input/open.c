#include "corefile/input/open.h"

#include "corefile/input/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static enum cf_status fail_errno(struct cf_error *error, const char *action, const char *path)
{
    return cf_fail(error, errno == ENOENT ? CF_NOT_FOUND : CF_IO, "cannot %s %s: %s", action, path, strerror(errno));
}

static enum cf_status map(struct cf_file *file, int fd, struct cf_error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_errno(error, "read", file->path);
    if (status.st_size == 0)
        return CF_OK;
    if ((uint64_t)status.st_size > SIZE_MAX / 2)
        return cf_fail(error, CF_LIMIT, "%s is too large for this host; use a 64-bit one", file->path);
    void *data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return fail_errno(error, "map", file->path);
    file->mapping = data;
    file->bytes = (struct cf_bytes){ data, status.st_size };
    return CF_OK;
}

static bool can_map(int fd, const struct stat *status)
{
    uint8_t start[CF_MAGIC_SIZE] = { 0 };
    return S_ISREG(status->st_mode) && lseek(fd, 0, SEEK_CUR) == 0 && pread(fd, start, sizeof start, 0) >= 0 &&
           cf_codec_of(start) == NULL;
}

static enum cf_status load(struct cf_file *file, int fd, const struct cf_progress *progress, struct cf_error *error)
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
    if (can_map(fd, &status))
        return map(file, fd, error);
    int unpacked;
    CF_TRY(cf_unpack(file, fd, S_ISREG(status.st_mode) ? status.st_size : 0, progress, error, &unpacked));
    enum cf_status result = map(file, unpacked, error);
    close(unpacked);
    return result;
}

static enum cf_status open_descriptor(int fd, const char *path, const struct cf_progress *progress,
                                      struct cf_error *error, struct cf_file **out)
{
    struct cf_file *file = cf_file_of_bytes(path, (struct cf_bytes){ 0 });
    if (file == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    enum cf_status status = load(file, fd, progress, error);
    if (status == CF_OK)
        *out = file;
    else
        cf_file_close(file);
    return status;
}

static enum cf_status open_path(const char *path, int flags, const struct cf_progress *progress, struct cf_error *error,
                                struct cf_file **out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | flags);
    if (fd < 0)
        return fail_errno(error, "open", path);
    enum cf_status status = open_descriptor(fd, path, progress, error, out);
    close(fd);
    return status;
}

enum cf_status cf_file_open(const char *path, const struct cf_progress *progress, struct cf_error *error,
                            struct cf_file **out)
{
    if (strcmp(path, "-") == 0)
        return open_descriptor(STDIN_FILENO, "standard input", progress, error, out);
    return open_path(path, 0, progress, error, out);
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
    return open_path(path, O_NONBLOCK, NULL, error, out);
}

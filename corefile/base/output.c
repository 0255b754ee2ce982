#include "corefile/base/output.h"

#include "corefile/base/bytes.h"
#include "corefile/base/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_ATTEMPTS = 100
};

struct file_output {
    struct cf_output public;
    char path[PATH_MAX];
    char draft[PATH_MAX + 48]; /* the name that it has until it is whole; empty while it has none */
};

static enum cf_status fail_to_write(struct cf_error *error, const char *path)
{
    return cf_fail(error, CF_IO, "cannot write %s: %s", path, strerror(errno));
}

/* Creates the draft, or with a descriptor gives that its name. */
static int name_draft(struct file_output *output, int nameless, mode_t mode)
{
    char source[40];
    snprintf(source, sizeof source, "/proc/self/fd/%d", nameless);
    int directory_length = (int)(cf_base_name(output->path) - output->path);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        snprintf(output->draft, sizeof output->draft, "%.*s.gocore-%d-%d", directory_length, output->path, getpid(),
                 attempt);
        int result = nameless >= 0 ? linkat(AT_FDCWD, source, AT_FDCWD, output->draft, AT_SYMLINK_FOLLOW)
                                   : open(output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (result >= 0)
            return result;
        if (errno != EEXIST)
            break;
    }
    output->draft[0] = '\0';
    return -1;
}

/* A file without a name vanishes however the process ends. */
static int open_draft(struct file_output *output, mode_t mode)
{
    char directory[PATH_MAX + 1];
    snprintf(directory, sizeof directory, "%.*s.", (int)(cf_base_name(output->path) - output->path), output->path);
    int fd = access("/proc/self/fd", X_OK) == 0 ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
    return fd >= 0 ? fd : name_draft(output, -1, mode);
}

static int open_file(struct file_output *output, const char *path, bool private)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if ((exists && !S_ISREG(old.st_mode)) || strcmp(path, "/dev/stdout") == 0)
        return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    if (exists && (realpath(path, output->path) == NULL || access(path, W_OK) != 0))
        return -1;
    output->public.is_new_file = true;
    mode_t mode = exists ? old.st_mode & 0666 : 0666;
    return open_draft(output, private ? 0600 : mode);
}

enum cf_status cf_output_open(const char *path, bool private, struct cf_error *error, struct cf_output **out)
{
    bool to_stdout = path == NULL || strcmp(path, "-") == 0;
    if (!to_stdout && (path[0] == '\0' || strlen(path) >= PATH_MAX))
        return cf_fail(error, CF_IO, "cannot write \"%s\": not a usable file name", path);
    struct file_output *output = calloc(1, sizeof *output);
    if (output == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    snprintf(output->path, sizeof output->path, "%s", to_stdout ? "standard output" : path);
    int fd = to_stdout ? -1 : open_file(output, path, private);
    output->public.stream = fd >= 0 ? fdopen(fd, "w") : to_stdout ? stdout : NULL;
    if (output->public.stream == NULL) {
        enum cf_status status = fail_to_write(error, path);
        if (fd >= 0)
            close(fd);
        cf_output_discard(&output->public);
        return status;
    }
    *out = &output->public;
    return CF_OK;
}

enum cf_status cf_output_spares(const char *path, const char *input, struct cf_error *error)
{
    struct stat written;
    struct stat read;
    if (path == NULL || input == NULL || strcmp(path, "-") == 0 || stat(path, &written) != 0 ||
        !S_ISREG(written.st_mode))
        return CF_OK;
    bool exists = (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &read) : stat(input, &read)) == 0;
    if (exists && written.st_dev == read.st_dev && written.st_ino == read.st_ino)
        return cf_fail(error, CF_USAGE, "%s is one of the inputs; give -o another name", path);
    return CF_OK;
}

static bool publish(struct file_output *output)
{
    if (output->draft[0] == '\0' && name_draft(output, fileno(output->public.stream), 0) < 0)
        return false;
    FILE *stream = output->public.stream;
    output->public.stream = NULL;
    if (fclose(stream) != 0 || rename(output->draft, output->path) != 0)
        return false;
    output->draft[0] = '\0';
    return true;
}

enum cf_status cf_output_commit(struct cf_output *output, struct cf_error *error)
{
    struct file_output *file = (struct file_output *)output;
    bool written = fflush(output->stream) == 0 && !ferror(output->stream);
    /* What was copied from a lost input is zeros. */
    enum cf_status status = cf_guard_check(cf_guard_owner(), error);
    if (status == CF_OK && !(written && (!output->is_new_file || publish(file))))
        status = fail_to_write(error, file->path);
    cf_output_discard(output);
    return status;
}

void cf_output_discard(struct cf_output *output)
{
    struct file_output *file = (struct file_output *)output;
    if (output == NULL)
        return;
    if (output->stream != NULL && output->stream != stdout)
        fclose(output->stream);
    if (file->draft[0] != '\0')
        unlink(file->draft);
    free(file);
}

#include "corefile/base/sparse.h"

#include "corefile/base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

bool cf_write_sparse(int fd, uint64_t offset, struct cf_bytes bytes)
{
    for (size_t at = 0; at < bytes.size; at += PAGE) {
        size_t end = at;
        while (end < bytes.size && !cf_is_zeros(bytes.data + end, CF_MIN(PAGE, bytes.size - end)))
            end += CF_MIN(PAGE, bytes.size - end);
        while (at < end) {
            ssize_t written = pwrite(fd, bytes.data + at, end - at, (off_t)(offset + at));
            if (written < 0 && errno != EINTR)
                return false;
            at += CF_MAX(written, 0);
        }
    }
    return true;
}

static int open_nameless(const char *directory)
{
    int fd = open(directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gocore-XXXXXX", directory);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

/* /var/tmp comes before /tmp, which is often held in memory. */
int cf_open_temporary(const char **directory)
{
    const char *chosen = getenv("TMPDIR");
    bool is_chosen = chosen != NULL && chosen[0] != '\0';
    int fd = open_nameless(*directory = is_chosen ? chosen : "/var/tmp");
    return fd >= 0 || is_chosen ? fd : open_nameless(*directory = "/tmp");
}

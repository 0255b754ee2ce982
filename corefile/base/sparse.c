#include "corefile/base/sparse.h"

#include "corefile/base/vec.h"

#include <errno.h>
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

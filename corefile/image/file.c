#include "corefile/image/file.h"

#include "corefile/base/guard.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct cf_file *cf_file_of_bytes(const char *path, struct cf_bytes bytes)
{
    size_t path_size = strlen(path) + 1;
    struct cf_file *file = calloc(1, sizeof *file + path_size);
    if (file == NULL)
        return NULL;
    file->path = memcpy(file + 1, path, path_size);
    file->bytes = bytes;
    return file;
}

void cf_file_close(struct cf_file *file)
{
    if (file != NULL && file->mapping != NULL) {
        cf_guard_remove(file->mapping);
        munmap(file->mapping, file->bytes.size);
    }
    while (file != NULL && file->members != NULL) {
        struct cf_member *member = file->members;
        file->members = member->next;
        close(member->fd);
        free(member);
    }
    free(file);
}

enum cf_status cf_file_map(struct cf_file *file, int fd, struct cf_error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return cf_fail(error, CF_IO, "cannot read %s: %s", file->path, strerror(errno));
    if (status.st_size == 0)
        return CF_OK;
    if ((uint64_t)status.st_size > SIZE_MAX / 2)
        return cf_fail(error, CF_LIMIT, "%s is too large for this host; use a 64-bit one", file->path);
    void *data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return cf_fail(error, CF_IO, "cannot map %s: %s", file->path, strerror(errno));
    file->mapping = data;
    file->bytes = (struct cf_bytes){ data, status.st_size };
    return cf_guard_add(data, status.st_size) ? CF_OK : cf_fail(error, CF_NO_MEMORY, "out of memory");
}

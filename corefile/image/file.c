#include "corefile/image/file.h"

#include <stdlib.h>
#include <sys/mman.h>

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
    if (file != NULL && file->mapping != NULL)
        munmap(file->mapping, file->bytes.size);
    free(file);
}

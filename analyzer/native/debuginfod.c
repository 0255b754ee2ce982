#include "analyzer/native/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It stays loaded, since curl does not survive being unloaded. */
static void *open_client_library(void)
{
    return dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
}

const char *goc_debuginfod_obstacle(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (servers == NULL || servers[0] == '\0')
        return "DEBUGINFOD_URLS names no server";
    void *library = open_client_library();
    if (library == NULL)
        return "libdebuginfod.so.1 is not installed";
    dlclose(library);
    return NULL;
}

char *goc_debuginfod_fetch(enum goc_download kind, const char *gnu_build_id)
{
    void *library = open_client_library();
    if (library == NULL)
        return NULL;
    __typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
    __typeof__(debuginfod_end) *end = dlsym(library, "debuginfod_end");
    __typeof__(debuginfod_find_executable) *find =
        dlsym(library, kind == GOC_DOWNLOAD_EXECUTABLE ? "debuginfod_find_executable" : "debuginfod_find_debuginfo");

    char *path = NULL;
    debuginfod_client *client = begin != NULL && end != NULL && find != NULL ? begin() : NULL;
    if (client != NULL) {
        int fd = find(client, (const unsigned char *)gnu_build_id, 0, &path);
        if (fd >= 0)
            close(fd);
        end(client);
    }
    dlclose(library);
    return path;
}

#include "corefile/input/libarchive.h"

#include <dlfcn.h>

static void *find(void *library, const char *name, bool *missing)
{
    void *function = library != NULL ? dlsym(library, name) : NULL;
    *missing |= function == NULL;
    return function;
}

enum cf_status cf_libarchive_load(const char *path, struct cf_error *error, struct cf_libarchive *out)
{
    void *library = dlopen("libarchive.so.13", RTLD_NOW | RTLD_NODELETE);
    bool missing = false;
#define FIND(name) out->name = find(library, "archive_" #name, &missing);
    CF_LIBARCHIVE_FUNCTIONS(FIND)
    if (library != NULL)
        dlclose(library);
    if (missing)
        return cf_fail(error, CF_UNSUPPORTED,
                       "%s is an archive, and libarchive.so.13 cannot be loaded; install it, or use tar or zip by hand",
                       path);
    return CF_OK;
}

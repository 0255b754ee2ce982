#include "analyzer/snapshot/authorship.h"

static const char *const runtime_packages[] = { "runtime", "runtime/cgo", "sync", "sync/atomic" };
static const char *const runtime_folders[] = { "runtime/internal/", "internal/" };
static const char *const generated_prefixes[] = { "type:", "type..", "go:", "go.(", "go.struct {", "go.shape." };
static const char *const cgo_glue_prefixes[] = { "_cgo_", "_cgoexp_", "x_cgo_", "crosscall" };

/* The runtime implements functions of other packages, such as time.Sleep. */
static bool is_runtime_file(const char *file)
{
    static const char folder[] = "/src/runtime/";
    size_t length = (size_t)(cf_base_name(file) - file);
    return (length == strlen("runtime/") && cf_has_prefix(file, "runtime/")) ||
           (length >= strlen(folder) && cf_has_prefix(file + length - strlen(folder), folder));
}

/* A closure takes the name of whatever its maker was inlined into, as in main.main.OnceFunc.func1. */
static bool is_standard_closure_file(const char *file)
{
    static const char *const files[] = { "/src/sync/oncefunc.go",  "/src/slices/iter.go", "/src/maps/iter.go",
                                         "/src/strings/iter.go",   "/src/bytes/iter.go",  "/src/iter/iter.go",
                                         "/src/net/http/server.go" };
    for (size_t i = 0; i < CF_COUNT(files); i++)
        if (cf_has_suffix(file, files[i]) || strcmp(file, files[i] + strlen("/src/")) == 0)
            return true;
    return false;
}

/* Whether the file is GOROOT/src/PACKAGE/NAME, or what -trimpath makes of that. */
static bool may_be_in_goroot(const char *file)
{
    const char *end = cf_base_name(file);
    if (end == file || file[0] == '.') /* made by the compiler or cgo */
        return true;
    for (const char *path = file; path < end; path += strcspn(path, "/") + 1) {
        bool follows_src = path - file >= 4 && cf_has_prefix(path - 4, "src/");
        struct goc_package package = { path, (size_t)(end - 1 - path) };
        if ((path == file || follows_src) && goc_is_standard_package(package, NULL))
            return true;
    }
    return false;
}

/* A module can have the name of a package of another release. Without build information, the file tells them apart. */
static bool is_in_standard_package(const struct goc_location *location, const char *name)
{
    if (location->author != GOC_AUTHOR_UNKNOWN)
        return location->author == GOC_AUTHOR_GO;
    return goc_is_standard_package(goc_package_of(name), NULL) &&
           (location->file == NULL || may_be_in_goroot(location->file));
}

static bool is_generated(const char *name)
{
    for (size_t i = 0; i < CF_COUNT(generated_prefixes); i++)
        if (name[0] == generated_prefixes[i][0] && cf_has_prefix(name, generated_prefixes[i]))
            return true;
    return false;
}

bool goc_is_runtime_location(const struct goc_location *location)
{
    const char *name = location->symbol != NULL ? location->symbol : location->function;
    if (name == NULL)
        return false;
    if (location->native) /* inlined from a system header, as a fortified memcpy or a C++ container is */
        return cf_has_any_prefix(name, cgo_glue_prefixes, CF_COUNT(cgo_glue_prefixes)) ||
               (location->file != NULL && cf_has_prefix(location->file, "/usr/include/"));
    bool bare_assembly = strchr(name, '.') == NULL;
    if (location->wrapper || bare_assembly || is_generated(name) || cf_has_prefix(name, "_cgoexp_") ||
        strstr(name, "._Cfunc_") != NULL || strstr(name, "._C2func_") != NULL)
        return true;
    if (!is_in_standard_package(location, name))
        return false;
    for (size_t i = 0; i < CF_COUNT(runtime_packages); i++)
        if (goc_is_in_package(name, runtime_packages[i]))
            return true;
    return cf_has_any_prefix(name, runtime_folders, CF_COUNT(runtime_folders)) ||
           (location->file != NULL && is_runtime_file(location->file));
}

bool goc_is_standard_location(const struct goc_location *location)
{
    const char *name = location->symbol;
    if (name == NULL || location->native)
        return false;
    return is_in_standard_package(location, name) || is_generated(name) ||
           (location->file != NULL && strstr(name, ".func") != NULL && is_standard_closure_file(location->file));
}

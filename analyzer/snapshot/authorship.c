#include "analyzer/snapshot/authorship.h"

static const char *const runtime_prefixes[] = {
    "runtime.", "runtime/internal/", "runtime/cgo.", "internal/", "sync.", "sync/atomic.", "type:", "type..", "go:",
};

static const char *const cgo_glue_prefixes[] = { "_cgo_", "_cgoexp_", "x_cgo_", "crosscall" };

static const char *const standard_roots[] = {
    "archive", "bufio",    "bytes",   "cmp",     "compress", "container", "context", "crypto",  "database", "debug",
    "embed",   "encoding", "errors",  "expvar",  "flag",     "fmt",       "go",      "hash",    "html",     "image",
    "index",   "io",       "iter",    "log",     "maps",     "math",      "mime",    "net",     "os",       "path",
    "plugin",  "reflect",  "regexp",  "runtime", "slices",   "sort",      "strconv", "strings", "syscall",  "testing",
    "text",    "time",     "unicode", "unique",  "uuid",     "vendor",    "weak",
};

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

bool goc_is_runtime_location(const struct goc_location *location)
{
    const char *name = location->symbol != NULL ? location->symbol : location->function;
    if (name == NULL)
        return false;
    if (cf_has_any_prefix(name, cgo_glue_prefixes, CF_COUNT(cgo_glue_prefixes)))
        return true;
    if (location->native) /* inlined from a system header, as a fortified memcpy or a C++ container is */
        return location->file != NULL && cf_has_prefix(location->file, "/usr/include/");
    bool bare_assembly = strchr(name, '.') == NULL;
    if (location->wrapper || bare_assembly || cf_has_any_prefix(name, runtime_prefixes, CF_COUNT(runtime_prefixes)) ||
        strstr(name, "._Cfunc_") != NULL || strstr(name, "._C2func_") != NULL)
        return true;
    return location->file != NULL && is_runtime_file(location->file) && goc_is_standard_location(location);
}

bool goc_is_standard_location(const struct goc_location *location)
{
    const char *name = location->symbol;
    if (name == NULL || location->native)
        return false;
    if (cf_has_any_prefix(name, runtime_prefixes, CF_COUNT(runtime_prefixes)))
        return true;
    if (location->file != NULL && strstr(name, ".func") != NULL && is_standard_closure_file(location->file))
        return true;
    size_t root = strcspn(name, "./");
    /* "go.uber.org/zap.New" starts like "go/ast.Walk", but a slash follows the dot. */
    if (name[root] == '.' && name[strcspn(name, "/[")] == '/')
        return false;
    for (size_t i = 0; i < CF_COUNT(standard_roots); i++)
        if (strlen(standard_roots[i]) == root && memcmp(name, standard_roots[i], root) == 0)
            return true;
    return false;
}

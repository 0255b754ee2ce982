#include "analyzer/binary/package.h"

static const struct listed {
    const char *path;
    int first; /* minor releases */
    int last;
} standard[] = {
#include "analyzer/binary/standard_packages.inc"
};

/* The linker escapes the dots after the last slash. Only type arguments and receivers can hold further slashes. */
struct goc_package goc_package_of(const char *name)
{
    const char *slash = memrchr(name, '/', strcspn(name, "[({ "));
    const char *last = slash != NULL ? slash : name;
    return (struct goc_package){ name, (size_t)(last - name) + strcspn(last, ".") };
}

bool goc_is_in_package(const char *name, const char *path)
{
    return cf_has_prefix(name, path) && goc_package_of(name).length == strlen(path);
}

static int compare_paths(const void *key, const void *item)
{
    const struct goc_package *package = key;
    const char *path = ((const struct listed *)item)->path;
    int order = strncmp(package->path, path, package->length);
    return order != 0 ? order : -(path[package->length] != '\0');
}

static const struct listed *find_listed(struct goc_package package)
{
    return bsearch(&package, standard, CF_COUNT(standard), sizeof standard[0], compare_paths);
}

static bool is_under(struct goc_package package, const char *root)
{
    size_t length = strlen(root);
    return package.length >= length && memcmp(package.path, root, length) == 0 &&
           (package.length == length || package.path[length] == '/');
}

/* 0 if unknown. */
static int minor_of(const struct goc_build_info *build)
{
    const char *version = build != NULL && build->go_version != NULL ? strstr(build->go_version, "go1.") : NULL;
    return version != NULL ? (int)CF_MIN(strtoul(version + strlen("go1."), NULL, 10), UINT16_MAX) : 0;
}

bool goc_is_standard_package(struct goc_package package, const struct goc_build_info *build)
{
    int minor = minor_of(build);
    int newest = find_listed(goc_package_of("runtime"))->last;
    const struct listed *listed = find_listed(package);
    if (listed != NULL)
        return minor == 0 || (minor >= listed->first && CF_MIN(minor, newest) <= listed->last);
    if ((minor != 0 && minor <= newest) || (build != NULL && build->module != NULL && is_under(package, build->module)))
        return false;
    /* A release that is newer than the list adds its packages below the old ones. */
    struct goc_package root = { package.path, CF_MIN(strcspn(package.path, "/"), package.length) };
    return is_under(package, "internal") || is_under(package, "vendor") || (minor != 0 && find_listed(root) != NULL);
}

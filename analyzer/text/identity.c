#include "analyzer/text/identity.h"

static const char *const systems[] = { "linux", "freebsd", "netbsd", "openbsd", "dragonfly", "darwin", "windows" };
static const char *const cpus[] = { "amd64", "386", "arm64", "arm", "riscv64", "s390x", "loong64" };

/* The name that stands in the file's between an underscore and another or the dot. */
static const char *find_constraint(const char *file, const char *const *names, size_t count)
{
    for (const char *at = cf_base_name(file); (at = strchr(at, '_')) != NULL;) {
        size_t length = strcspn(++at, "_.");
        for (size_t i = 0; i < count; i++)
            if (strlen(names[i]) == length && memcmp(names[i], at, length) == 0)
                return names[i];
    }
    return NULL;
}

static void identify_stack(const struct goc_stack *stack, struct goc_identity *identity)
{
    for (size_t i = 0; i < stack->len; i++) {
        const struct goc_location *location = stack->calls[i].location;
        if (location->file == NULL || !goc_is_standard_location(location))
            continue;
        if (identity->os == NULL)
            identity->os = find_constraint(location->file, systems, CF_COUNT(systems));
        if (identity->arch == NULL)
            identity->arch = find_constraint(location->file, cpus, CF_COUNT(cpus));
    }
}

void goc_identify_dump(struct goc_dump *dump)
{
    if (dump->runtime_stack != NULL)
        identify_stack(dump->runtime_stack, &dump->identity);
    CF_EACH (group, &dump->goroutines.groups)
        if (dump->identity.os == NULL || dump->identity.arch == NULL)
            identify_stack((*group)->stack, &dump->identity);
}

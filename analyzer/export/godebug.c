#include "analyzer/export/godebug.h"

#include "analyzer/extract/identity.h"

enum {
    MAX_PROFILE_DEPTH = 1024
};

/* `list` is like "a=1,b=2", or NULL. The last number for `name` counts. */
static void find_setting(const char *list, const char *name, long *value)
{
    while (list != NULL && *list != '\0') {
        size_t length = strcspn(list, ",");
        if (cf_has_prefix(list, name) && list[strlen(name)] == '=') {
            char *end;
            const char *digits = list + strlen(name) + 1;
            long number = strtol(digits, &end, 10);
            *value = end > digits && end == list + length ? number : *value;
        }
        list += length + (list[length] != '\0');
    }
}

static long setting(struct goc_target *target, const char *name, long value)
{
    static const char variable[] = "GODEBUG=";
    find_setting(goc_build_setting(&target->binary->build, "DefaultGODEBUG"), name, &value);
    struct goc_strings environment = goc_read_environment(target);
    CF_EACH (entry, &environment.all) {
        if (cf_has_prefix(*entry, variable)) {
            find_setting(*entry + strlen(variable), name, &value);
            break;
        }
    }
    return value;
}

size_t goc_profile_depth(struct goc_target *target)
{
    const struct goc_release *release = &target->rt->release;
    long depth = release->profile_depth;
    if (release->settable_profile_depth)
        depth = setting(target, "profstackdepth", depth);
    return (size_t)CF_MIN(CF_MAX(depth, 0L), (long)MAX_PROFILE_DEPTH);
}

enum goc_label_style goc_label_style(struct goc_target *target)
{
    const struct goc_release *release = &target->rt->release;
    if (!release->traceback_labels || setting(target, "tracebacklabels", release->labels_after_state) != 1)
        return GOC_LABELS_HIDDEN;
    return release->labels_after_state ? GOC_LABELS_AFTER_STATE : GOC_LABELS_WITH_STATE;
}

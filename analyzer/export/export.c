#include "analyzer/export/export.h"

static const struct goc_export_kind kinds[] = {
    { "traceback", .write = goc_write_traceback },
    { "pprof-goroutine", goc_build_goroutine_profile, .binary = true },
    { "pprof-heap", goc_build_heap_profile, .binary = true },
    { "pprof-allocs", goc_build_allocs_profile, .binary = true },
    { "pprof-block", goc_build_block_profile, .binary = true },
    { "pprof-mutex", goc_build_mutex_profile, .binary = true },
    { "trace", .write = goc_write_trace, .binary = true, .unredactable = true },
    { "trace-text", .write = goc_write_trace_text, .unredactable = true },
};

const struct goc_export_kind *goc_export_kind_named(const char *name)
{
    for (size_t i = 0; i < CF_COUNT(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return NULL;
}

enum cf_status goc_export(struct goc_target *target, const struct goc_export_kind *kind,
                          const struct goc_export_options *options, FILE *stream, struct cf_error *error)
{
    if (target->rt == NULL) {
        size_t count = target->query->damage->warnings.len;
        return cf_fail(error, CF_NOT_FOUND, "cannot export %s: %s", kind->name,
                       count > 0 ? target->query->damage->warnings.items[count - 1].text : "there is no Go runtime");
    }
    if (kind->write != NULL)
        return kind->write(target, options, stream, error);
    struct goc_profile *profile = NULL;
    enum cf_status status = kind->build_profile(target, options, error, &profile);
    if (status == CF_OK) {
        /* A profile travels without stderr, so it carries its own warnings. */
        CF_EACH (warning, &target->query->damage->warnings) {
            struct cf_error line;
            goc_profile_comment(profile, cf_warning_text(warning, line.text, sizeof line.text));
        }
        status = goc_profile_write(profile, options->text, stream);
    }
    goc_profile_close(profile);
    return status;
}

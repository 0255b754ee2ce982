#include "analyzer/export/export.h"

#include "analyzer/export/read_traceback.h"
#include "analyzer/export/text_traceback.h"
#include "analyzer/export/trace/recover.h"
#include "analyzer/target/text.h"
#include "analyzer/text/log.h"

static const struct goc_export_kind kinds[] = {
    { "traceback", GOC_EXPORT_TRACEBACK },
    { "pprof-goroutine", GOC_EXPORT_PROFILE, goc_build_goroutine_profile, .binary = true },
    { "pprof-heap", GOC_EXPORT_PROFILE, goc_build_heap_profile, .binary = true, .walks_heap = true },
    { "pprof-allocs", GOC_EXPORT_PROFILE, goc_build_allocs_profile, .binary = true },
    { "pprof-block", GOC_EXPORT_PROFILE, goc_build_block_profile, .binary = true },
    { "pprof-mutex", GOC_EXPORT_PROFILE, goc_build_mutex_profile, .binary = true },
    { "trace", GOC_EXPORT_TRACE, .binary = true, .unredactable = true },
    { "trace-text", GOC_EXPORT_TRACE, .unredactable = true },
};

/* Only the member for the kind's format is filled. */
struct goc_export {
    const struct goc_export_kind *kind;
    struct goc_export_options options;
    struct goc_traceback traceback;
    struct goc_profile *profile;
    struct goc_trace trace;
};

const struct goc_export_kind *goc_export_kind_named(const char *name)
{
    for (size_t i = 0; i < CF_COUNT(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return NULL;
}

static enum cf_status read_profile(struct goc_target *target, struct goc_export *export, struct cf_error *error)
{
    struct goc_profile_options options = { export->options.redact, export->options.all };
    CF_TRY(export->kind->build_profile(target, &options, error, &export->profile));
    /* Whoever opens the file later does not see our stderr, so the warnings go into it too. */
    CF_EACH (warning, &target->query->damage->warnings) {
        struct cf_error line;
        goc_profile_comment(export->profile, cf_warning_text(warning, line.text, sizeof line.text));
    }
    return CF_OK;
}

static enum cf_status read_export(struct goc_target *target, struct goc_export *export, struct cf_error *error)
{
    if (export->kind->format == GOC_EXPORT_TRACEBACK && target->text != NULL) {
        const struct goc_dump *dump = target->text->dump;
        if (dump->goroutines.len > 0 ? dump->goroutines.items[0].id == 0 : dump->kind != GOC_DUMP_CRASH)
            return cf_fail(error, CF_UNSUPPORTED, "%s lacks the goroutine headers that a traceback needs",
                           target->core_path);
        return goc_traceback_of_dump(target->query->arena, dump, &export->traceback);
    }
    if (export->kind->format == GOC_EXPORT_TRACEBACK)
        return goc_read_traceback(target, export->options.redact, &export->traceback);
    if (export->kind->format == GOC_EXPORT_TRACE)
        return goc_trace_recover(target->rt, error, &export->trace);
    return read_profile(target, export, error);
}

enum cf_status goc_export_prepare(struct goc_target *target, const struct goc_export_kind *kind,
                                  const struct goc_export_options *options, struct cf_error *error,
                                  struct goc_export **out)
{
    if (kind->format != GOC_EXPORT_TRACEBACK && kind->build_profile != goc_build_goroutine_profile)
        CF_TRY(goc_require_core(target, kind->name, error));
    if (target->rt == NULL && target->text == NULL) {
        size_t count = target->query->damage->warnings.len;
        return cf_fail(error, CF_NOT_FOUND, "cannot export %s: %s", kind->name,
                       count > 0 ? target->query->damage->warnings.items[count - 1].text : "there is no Go runtime");
    }
    struct goc_export *export = calloc(1, sizeof *export);
    if (export == NULL)
        return CF_NO_MEMORY;
    *export = (struct goc_export){ .kind = kind, .options = *options };
    enum cf_status status = read_export(target, export, error);
    if (status == CF_OK)
        status = goc_query_status(target->query);
    if (status == CF_OK)
        *out = export;
    else
        goc_export_close(export);
    return status;
}

enum cf_status goc_export_write(struct goc_export *export, FILE *stream)
{
    if (export->kind->format == GOC_EXPORT_TRACEBACK)
        return goc_write_traceback(&export->traceback, export->options.redact, stream);
    if (export->kind->format == GOC_EXPORT_TRACE)
        return goc_trace_write(&export->trace, !export->kind->binary, stream);
    return goc_profile_write(export->profile, export->options.text, stream);
}

void goc_export_close(struct goc_export *export)
{
    if (export == NULL)
        return;
    goc_profile_close(export->profile);
    cf_arena_fini(&export->trace.arena);
    free(export);
}

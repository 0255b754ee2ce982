/* Opening and closing, and how public calls end. */
#include "analyzer/api/rehearsal.h"

#include "analyzer/write/visible.h"
#include "corefile/base/output.h"

const char *gocore_version(void)
{
    return GOCORE_VERSION;
}

static const char *visible_copy(struct cf_arena *arena, const char *text)
{
    struct cf_text copy = cf_text_begin(arena);
    goc_append_visible(&copy, text);
    return copy.failed ? cf_status_text(CF_NO_MEMORY) : cf_text_finish(&copy);
}

gocore_status goc_conclude(enum cf_status status, const struct cf_error *cause, const struct goc_target *target,
                           gocore_error *error)
{
    if (status == CF_OK)
        return target != NULL && target->query->damage->partial ? GOCORE_PARTIAL : GOCORE_OK;
    if (error != NULL) {
        struct cf_arena arena = { 0 };
        const char *text = visible_copy(&arena, cause->text[0] != '\0' ? cause->text : cf_status_text(status));
        size_t length = goc_utf8_prefix(text, strlen(text), sizeof error->text - 1);
        snprintf(error->text, sizeof error->text, "%.*s", (int)length, text);
        cf_arena_fini(&arena);
    }
    return status == CF_USAGE ? GOCORE_USAGE : GOCORE_FAILED;
}

static enum cf_status check_output(const gocore_options *options, const struct goc_target *target,
                                   struct cf_error *error)
{
    const char *const inputs[] = { target->core_path, target->binary_path, options->target.debug_file, options->base };
    for (size_t i = 0; i < CF_COUNT(inputs); i++)
        CF_TRY(cf_output_spares(options->output, inputs[i], error));
    return CF_OK;
}

static enum cf_status open_target(const gocore_options *asked, const struct goc_target_options *options,
                                  struct cf_error *error, gocore_target **out)
{
    if (options->pid == 0 && options->paths[0] == NULL)
        return cf_fail(error, CF_USAGE, "name a core file, or a running process with --pid");
    if (options->pid == 0 && options->no_stop)
        return cf_fail(error, CF_USAGE, "--no-stop goes with --pid");
    gocore_target *target = malloc(sizeof *target);
    if (target == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = options->pid != 0 ? goc_open_live_for(asked, options, NULL, error, &target->inner)
                                              : goc_target_open(options, error, &target->inner);
    if (status == CF_OK) {
        status = check_output(asked, target->inner, error);
        if (status != CF_OK)
            goc_target_close(target->inner);
    }
    if (status == CF_OK)
        *out = target;
    else
        free(target);
    return status;
}

gocore_status gocore_open(const char *core, const char *binary, const gocore_options *options, gocore_error *error,
                          gocore_target **target)
{
    options = goc_options_or_defaults(options);
    struct goc_target_options where = options->target;
    where.records_pages = options->purpose != NULL && strcmp(options->purpose, "shrink") == 0;
    where.paths[0] = core != NULL ? core : binary;
    where.paths[1] = core != NULL ? binary : NULL;
    struct cf_error cause = { "" };
    return goc_conclude(open_target(options, &where, &cause, target), &cause, NULL, error);
}

void gocore_close(gocore_target *target)
{
    if (target != NULL)
        goc_target_close(target->inner);
    free(target);
}

const char *gocore_warning(gocore_target *target, size_t index)
{
    const struct cf_damage *damage = target->inner->query->damage;
    char buffer[sizeof(struct cf_error)];
    if (index >= damage->warnings.len)
        return NULL;
    return visible_copy(target->inner->query->arena,
                        cf_warning_text(&damage->warnings.items[index], buffer, sizeof buffer));
}

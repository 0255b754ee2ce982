/* Options by name. */
#include "analyzer/api/option.h"

#include "corefile/live/cpus.h"

static const gocore_options defaults = {
    .report = { .top = -1, .goroutine = -1, .frame = -1, .depth = -1, .length = -1 },
    .budget = -1,
};

struct goc_target_options goc_target_options_of(const gocore_options *options)
{
    struct goc_target_options where = options->target;
    where.jobs = where.jobs > 0 ? where.jobs : (int64_t)cf_usable_cpus();
    return where;
}

static enum cf_status find_option(const char *name, struct cf_error *error, const struct goc_option **out)
{
    for (*out = goc_option_table; (*out)->shown.name != NULL; ++*out)
        if ((*out)->parse != NULL && strcmp((*out)->shown.name, name) == 0)
            return CF_OK;
    return cf_fail(error, CF_USAGE, "there is no option --%s", name);
}

static enum cf_status apply(gocore_options *options, struct goc_setting setting, struct cf_error *error)
{
    const struct goc_option *option = setting.option;
    setting.value = cf_arena_copy(&options->arena, setting.value, strlen(setting.value));
    if (setting.value == NULL)
        return CF_NO_MEMORY;
    CF_TRY(option->parse(option, setting.value, options, (char *)options + option->field, error));
    options->command_flags |= option->adds;
    return CF_PUSH(&options->arena, &options->settings, setting);
}

static enum cf_status set(gocore_options *options, const char *name, const char *value, struct cf_error *error)
{
    const struct goc_option *option;
    CF_TRY(find_option(name, error, &option));
    if (option->shown.value == NULL && value != NULL)
        return cf_fail(error, CF_USAGE, "--%s takes no value", name);
    if (option->shown.value != NULL && (value == NULL || *value == '\0'))
        return cf_fail(error, CF_USAGE, "--%s needs a value", name);
    return apply(options, (struct goc_setting){ option, value != NULL ? value : "" }, error);
}

gocore_status gocore_options_set(gocore_options *options, const char *name, const char *value, gocore_error *error)
{
    struct cf_error cause = { "" };
    return goc_conclude(set(options, name, value, &cause), &cause, NULL, error);
}

/* Sets all of `from` once more, except for `left_out`, which may be NULL. */
static enum cf_status copy_options(const gocore_options *from, const struct goc_option *left_out, gocore_options *out)
{
    *out = defaults;
    out->target.progress = from->target.progress;
    enum cf_status status = CF_OK;
    CF_EACH (setting, &from->settings)
        if (status == CF_OK && setting->option != left_out)
            status = apply(out, *setting, NULL);
    if (status != CF_OK)
        cf_arena_fini(&out->arena);
    return status;
}

static enum cf_status unset(gocore_options *options, const char *name, struct cf_error *error)
{
    const struct goc_option *option;
    gocore_options rest;
    CF_TRY(find_option(name, error, &option));
    CF_TRY(copy_options(options, option, &rest));
    cf_arena_fini(&options->arena);
    *options = rest;
    return CF_OK;
}

gocore_status gocore_options_unset(gocore_options *options, const char *name, gocore_error *error)
{
    struct cf_error cause = { "" };
    return goc_conclude(unset(options, name, &cause), &cause, NULL, error);
}

const char *gocore_options_get(const gocore_options *options, const char *name)
{
    const char *value = NULL;
    CF_EACH (setting, &goc_options_or_defaults(options)->settings)
        if (strcmp(setting->option->shown.name, name) == 0)
            value = setting->value;
    return value;
}

gocore_options *gocore_options_copy(const gocore_options *options)
{
    gocore_options *copy = malloc(sizeof *copy);
    if (copy != NULL && copy_options(goc_options_or_defaults(options), NULL, copy) == CF_OK)
        return copy;
    free(copy);
    return NULL;
}

gocore_options *gocore_options_new(void)
{
    return gocore_options_copy(NULL);
}

void gocore_options_free(gocore_options *options)
{
    if (options != NULL)
        cf_arena_fini(&options->arena);
    free(options);
}

void gocore_options_on_progress(gocore_options *options, gocore_progress *progress, void *context)
{
    options->target.progress = (struct cf_progress){ progress, context };
}

const gocore_options *goc_options_or_defaults(const gocore_options *options)
{
    return options != NULL ? options : &defaults;
}

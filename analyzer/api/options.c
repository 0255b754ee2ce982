/* Options by name. */
#include "analyzer/api/handles.h"

#include <errno.h>
#include <inttypes.h>

struct setting {
    const char *name;
    enum cf_status (*parse)(const struct setting *setting, gocore_options *options, const char *value,
                            struct cf_error *error);
    size_t offset;
    const char *choices; /* separated by ", ", in the order of their enum or bits */
    int64_t least;
};

static const gocore_options defaults = {
    .report = { .top = -1, .goroutine = -1, .frame = -1, .depth = -1, .length = -1 },
    .jobs = -1,
    .interval = -1,
};

static void *field_of(gocore_options *options, const struct setting *setting)
{
    return (char *)options + setting->offset;
}

static enum cf_status parse_flag(const struct setting *setting, gocore_options *options, const char *value,
                                 struct cf_error *error)
{
    if (value != NULL)
        return cf_fail(error, CF_USAGE, "--%s takes no value", setting->name);
    *(bool *)field_of(options, setting) = true;
    return CF_OK;
}

static enum cf_status parse_text(const struct setting *setting, gocore_options *options, const char *value,
                                 struct cf_error *error)
{
    (void)error;
    const char *copy = cf_arena_copy(&options->arena, value, strlen(value));
    *(const char **)field_of(options, setting) = copy;
    return copy != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status parse_ignore(const struct setting *setting, gocore_options *options, const char *value,
                                   struct cf_error *error)
{
    (void)setting;
    (void)error;
    size_t count = options->report.ignore_count;
    const char **patterns = CF_NEW(&options->arena, const char *, count + 1);
    if (patterns == NULL || (patterns[count] = cf_arena_copy(&options->arena, value, strlen(value))) == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        patterns[i] = options->report.ignore[i];
    options->report.ignore = patterns;
    options->report.ignore_count++;
    return CF_OK;
}

static enum cf_status parse_number(const struct setting *setting, gocore_options *options, const char *value,
                                   struct cf_error *error)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(value, &end, 10);
    if (errno != 0 || end == value || *end != '\0' || number < setting->least)
        return cf_fail(error, CF_USAGE, "--%s takes a whole number from %" PRId64 " up, not '%s'", setting->name,
                       setting->least, value);
    *(int64_t *)field_of(options, setting) = number;
    return CF_OK;
}

static enum cf_status parse_seconds(const struct setting *setting, gocore_options *options, const char *value,
                                    struct cf_error *error)
{
    char *end;
    double seconds = strtod(value, &end);
    if (!(seconds >= 0.1 && seconds <= 86400) || (*end != '\0' && strcmp(end, "s") != 0))
        return cf_fail(error, CF_USAGE, "--%s takes seconds, from 0.1 to 86400, not '%s'", setting->name, value);
    *(int64_t *)field_of(options, setting) = (int64_t)(seconds * 1000);
    return CF_OK;
}

static enum cf_status find_choice(const struct setting *setting, const char *word, size_t length,
                                  struct cf_error *error, unsigned *out)
{
    const char *choice = setting->choices;
    for (unsigned index = 0; *choice != '\0'; index++) {
        size_t choice_length = strcspn(choice, ",");
        if (choice_length == length && memcmp(choice, word, length) == 0) {
            *out = index;
            return CF_OK;
        }
        choice += choice_length + strspn(choice + choice_length, ", ");
    }
    cf_fail(error, CF_USAGE, "--%s does not know '%.*s'; choose from %s", setting->name, (int)length, word,
            setting->choices);
    return CF_USAGE;
}

static enum cf_status parse_choice(const struct setting *setting, gocore_options *options, const char *value,
                                   struct cf_error *error)
{
    return find_choice(setting, value, strlen(value), error, field_of(options, setting));
}

static enum cf_status parse_choices(const struct setting *setting, gocore_options *options, const char *value,
                                    struct cf_error *error)
{
    do {
        size_t length = strcspn(value, ",");
        unsigned bit;
        CF_TRY(find_choice(setting, value, length, error, &bit));
        *(unsigned *)field_of(options, setting) |= 1U << bit;
        value += length;
    } while (*value++ == ',');
    return CF_OK;
}

#define AT(field) offsetof(gocore_options, field)

static const struct setting settings[] = {
    { "pid", parse_number, AT(target.pid), .least = 1 },
    { "no-stop", parse_flag, AT(target.no_stop) },
    { "sysroot", parse_text, AT(target.sysroot) },
    { "debug-file", parse_text, AT(target.debug_file) },
    { "binaries", parse_text, AT(target.binaries) },
    { "debuginfod", parse_flag, AT(target.debuginfod) },
    { "force", parse_flag, AT(target.force) },
    { "output", parse_text, AT(output) },
    { "format", parse_choice, AT(format), "text, json, markdown, html, jsonl, telemetry" },
    { "color", parse_choice, AT(color), "auto, always, never" },
    { "fail-on", parse_choices, AT(fail_on), "crash, deadlock, leak" },
    { "redact", parse_flag, AT(report.redact) },
    { "all", parse_flag, AT(report.all) },
    { "env", parse_flag, AT(report.environment) },
    { "top", parse_number, AT(report.top), .least = 1 },
    { "source-dir", parse_text, AT(report.source_dir) },
    { "id", parse_number, AT(report.goroutine) },
    { "goroutine", parse_number, AT(report.goroutine) },
    { "status", parse_text, AT(report.status) },
    { "match", parse_text, AT(report.match) },
    { "locals", parse_flag, AT(report.locals) },
    { "leaks", parse_flag, AT(report.leaks) },
    { "dot", parse_flag, AT(report.dot) },
    { "ignore", parse_ignore },
    { "heap", parse_flag, AT(report.heap) },
    { "tree", parse_flag, AT(report.tree) },
    { "path", parse_text, AT(report.path) },
    { "base", parse_text, AT(base) },
    { "expression", parse_text, AT(report.expression) },
    { "frame", parse_number, AT(report.frame) },
    { "depth", parse_number, AT(report.depth) },
    { "length", parse_number, AT(report.length) },
    { "raw", parse_flag, AT(report.raw) },
    { "abi", parse_text, AT(report.abi) },
    { "to", parse_text, AT(export_kind) },
    { "text", parse_flag, AT(export_text) },
    { "jobs", parse_number, AT(jobs), .least = 1 },
    { "telemetry-config", parse_text, AT(telemetry_config) },
    { "interval", parse_seconds, AT(interval) },
    { "group-by", parse_choice, AT(report.group_by), "user, current, start, go" },
    { "purpose", parse_text, AT(purpose) },
};

static enum cf_status set(gocore_options *options, const char *name, const char *value, struct cf_error *error)
{
    for (const struct setting *setting = settings; setting < settings + CF_COUNT(settings); setting++) {
        if (strcmp(setting->name, name) != 0)
            continue;
        if (setting->parse != parse_flag && (value == NULL || *value == '\0'))
            return cf_fail(error, CF_USAGE, "--%s needs a value", name);
        return setting->parse(setting, options, value, error);
    }
    return cf_fail(error, CF_USAGE, "there is no option --%s", name);
}

gocore_status gocore_options_set(gocore_options *options, const char *name, const char *value, gocore_error *error)
{
    struct cf_error cause = { "" };
    return goc_conclude(set(options, name, value, &cause), &cause, NULL, error);
}

gocore_options *gocore_options_new(void)
{
    gocore_options *options = malloc(sizeof *options);
    if (options != NULL)
        *options = defaults;
    return options;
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

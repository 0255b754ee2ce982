#include "analyzer/export/sentry/frames.h"

#include "analyzer/binary/package.h"

enum {
    MAX_FRAMES = 128
};

static bool is_in_app(const struct goc_build_info *build, const struct goc_call *call)
{
    const struct goc_location *location = call->location;
    if (call->system || location->symbol == NULL || goc_is_standard_location(location))
        return false;
    if (location->native)
        return location->file != NULL;
    if (goc_is_in_package(location->symbol, "main"))
        return true;
    if (build->module != NULL && cf_has_prefix(location->symbol, build->module))
        return strchr("./_", location->symbol[strlen(build->module)]) != NULL;
    /* Without a module, what was neither fetched by version nor vendored is the program's own. */
    return build->module == NULL && location->file != NULL && strstr(location->file, "@v") == NULL &&
           strstr(location->file, "/vendor/") == NULL;
}

static void put_frame(const struct goc_report *report, struct goc_sink *out, const struct goc_call *call)
{
    const struct goc_location *location = call->location;
    const char *function = location->function;
    size_t package = function != NULL && !location->native ? goc_package_of(function).length : 0;
    goc_begin_record(out, NULL);
    if (package > 0 && function[package] == '.') {
        goc_put_name(out, "module", cf_arena_copy(report->query->arena, function, package));
        function += package + 1;
    }
    goc_put_name(out, "function", function);
    if (location->library != NULL)
        goc_put_name(out, "package", location->library);
    if (location->file != NULL) {
        goc_put_name(out, "filename", cf_base_name(location->file));
        goc_put_name(out, "abs_path", location->file);
    }
    if (location->line > 0)
        goc_put_int(out, "lineno", location->line);
    goc_put_bool(out, "in_app", is_in_app(&report->snapshot.identity->build, call));
    goc_end_record(out);
}

void goc_put_sentry_stack(const struct goc_report *report, struct goc_sink *out, const struct goc_stack *stack)
{
    if (stack == NULL || stack->len == 0)
        return;
    goc_begin_record(out, "stacktrace");
    goc_begin_list(out, "frames");
    for (size_t i = CF_MIN(stack->len, (size_t)MAX_FRAMES); i > 0; i--)
        put_frame(report, out, &stack->calls[i - 1]);
    goc_end_list(out);
    goc_end_record(out);
}

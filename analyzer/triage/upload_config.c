#include "analyzer/triage/upload_config.h"

#include "analyzer/text/encoding.h"
#include "corefile/image/file.h"
#include "corefile/input/open.h"

#include <jansson.h>
#include <stdlib.h>

struct goc_upload_config {
    json_t *root;
};

static bool is_absent(const json_t *value)
{
    return value == NULL || json_is_null(value);
}

static bool is_list_of(const json_t *list, json_type type)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_typeof(json_array_get(list, i)) != type)
            return false;
    return is_absent(list) || json_is_array(list);
}

/* NULL if all is well. A value of the wrong type would pass for an absent one, and so change what is reported. */
static const char *rules_problem(const json_t *rules)
{
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        const json_t *depth = json_object_get(rule, "Depth");
        if (!json_is_number(json_object_get(rule, "Rate")) || (!is_absent(depth) && !json_is_number(depth)))
            return "each counter needs a \"Rate\", and that and its \"Depth\" must be numbers";
    }
    return is_list_of(rules, JSON_OBJECT) ? NULL : "\"Counters\" and \"Stacks\" must be lists of objects";
}

static const char *config_problem(const json_t *root)
{
    const json_t *programs = json_object_get(root, "Programs");
    if (programs == NULL || !is_list_of(programs, JSON_OBJECT))
        return "not an upload config, since it lists no \"Programs\"";
    bool has_lists = is_list_of(json_object_get(root, "GOOS"), JSON_STRING) &&
                     is_list_of(json_object_get(root, "GOARCH"), JSON_STRING) &&
                     is_list_of(json_object_get(root, "GoVersion"), JSON_STRING);
    const char *problem = NULL;
    for (size_t i = 0; problem == NULL && i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        has_lists &= is_list_of(json_object_get(program, "Versions"), JSON_STRING);
        problem = rules_problem(json_object_get(program, "Counters"));
        problem = problem != NULL ? problem : rules_problem(json_object_get(program, "Stacks"));
    }
    return has_lists ? problem : "\"GOOS\", \"GOARCH\", \"GoVersion\" and \"Versions\" must be lists of strings";
}

static enum cf_status parse(const struct cf_file *file, struct cf_error *error, json_t **out)
{
    struct cf_arena arena = { 0 };
    json_error_t syntax = { .text = "out of memory" };
    const char *text = goc_decode_text(&arena, file->bytes);
    json_t *root = text != NULL ? json_loads(text, 0, &syntax) : NULL;
    cf_arena_fini(&arena);
    if (root == NULL)
        return cf_fail(error, CF_INVALID, "--telemetry-config %s: line %d: %s", file->path, syntax.line, syntax.text);
    const char *problem = config_problem(root);
    if (problem == NULL) {
        *out = root;
        return CF_OK;
    }
    json_decref(root);
    return cf_fail(error, CF_INVALID, "--telemetry-config %s: %s", file->path, problem);
}

enum cf_status goc_upload_config_open(const char *path, struct cf_error *error, struct goc_upload_config **out)
{
    struct cf_file *file;
    CF_TRY(cf_file_open(path, NULL, error, &file));
    struct goc_upload_config *config = calloc(1, sizeof *config);
    enum cf_status status = config != NULL ? parse(file, error, &config->root) : CF_NO_MEMORY;
    cf_file_close(file);
    if (status == CF_OK)
        *out = config;
    else
        free(config);
    return status;
}

void goc_upload_config_close(struct goc_upload_config *config)
{
    if (config != NULL)
        json_decref(config->root);
    free(config);
}

static bool is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static bool admits(const json_t *object, const char *key, const char *text)
{
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (is_text(json_array_get(list, i), text))
            return true;
    return json_array_size(list) == 0;
}

static const json_t *find_program(const struct goc_upload_config *config, const char *path)
{
    const json_t *programs = json_object_get(config->root, "Programs");
    for (size_t i = 0; i < json_array_size(programs); i++)
        if (is_text(json_object_get(json_array_get(programs, i), "Name"), path))
            return json_array_get(programs, i);
    return NULL;
}

bool goc_upload_allows(const struct goc_upload_config *config, const struct goc_telemetry_program *program)
{
    if (config == NULL)
        return true;
    const json_t *entry = find_program(config, program->path);
    return entry != NULL && admits(entry, "Versions", program->version) &&
           admits(config->root, "GoVersion", program->go_version) && admits(config->root, "GOOS", program->os) &&
           admits(config->root, "GOARCH", program->arch);
}

/* "chart:{a,b}" stands for "chart:a" and "chart:b". */
static bool covers(const char *pattern, const char *counter)
{
    size_t prefix = strcspn(pattern, "{");
    if (pattern[prefix] == '\0' || strncmp(pattern, counter, prefix) != 0)
        return strcmp(pattern, counter) == 0;
    for (const char *mark = pattern + prefix; *mark == '{' || *mark == ',';) {
        size_t length = strcspn(mark + 1, ",}");
        if (length == strlen(counter + prefix) && memcmp(mark + 1, counter + prefix, length) == 0)
            return true;
        mark += length + 1;
    }
    return false;
}

struct goc_counter_rule goc_upload_rule(const struct goc_upload_config *config, const char *program, bool stack,
                                        const char *counter)
{
    if (config == NULL)
        return (struct goc_counter_rule){ 1, SIZE_MAX };
    const json_t *rules = json_object_get(find_program(config, program), stack ? "Stacks" : "Counters");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        const char *pattern = json_string_value(json_object_get(rule, "Name"));
        double depth = json_number_value(json_object_get(rule, "Depth"));
        if (pattern != NULL && covers(pattern, counter))
            return (struct goc_counter_rule){ json_number_value(json_object_get(rule, "Rate")),
                                              depth >= 1 && depth < INT32_MAX ? (size_t)depth : SIZE_MAX };
    }
    return (struct goc_counter_rule){ -1, SIZE_MAX };
}

#include "analyzer/report/common/identity.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/strings.h"
#include "corefile/base/text.h"

#include <inttypes.h>

enum {
    MAX_STRINGS = 1 << 14,
    COMMAND_LINE_SHOWN = 400
};

struct strings {
    CF_VEC(const char *) all;
    bool known;
};

static const struct {
    const char *name;
    const char *phrase;
} origins[] = {
    [CF_ORIGIN_KERNEL] = { "kernel", "core written by the kernel" },
    [CF_ORIGIN_GCORE] = { "gcore", "core written by gcore" },
    [CF_ORIGIN_DELVE] = { "delve", "core written by Delve" },
    [CF_ORIGIN_GOCORE] = { "gocore", "core written by gocore" },
    [CF_ORIGIN_LIVE] = { "live", "running process, read" },
};

/* A global []string, whole or not at all. */
static struct strings read_strings(struct goc_runtime *rt, const char *global)
{
    struct strings out = { 0 };
    if (rt == NULL)
        return out;
    struct goc_value place = goc_global(rt, global);
    struct goc_slice slice;
    if (place.status != CF_OK || goc_read_slice(place, &slice) != CF_OK || slice.len > MAX_STRINGS)
        return out;
    for (uint64_t i = 0; i < slice.len; i++) {
        const char *text;
        if (goc_read_string(goc_string_at(rt, slice.data + i * 2 * rt->arch->word_size), &text) != CF_OK ||
            CF_PUSH(rt->query->arena, &out.all, text) != CF_OK)
            return (struct strings){ 0 };
    }
    out.known = true;
    return out;
}

static void append_quoted(struct cf_text *text, const char *word)
{
    bool quoted = *word == '\0' || strpbrk(word, " \t\n'\"\\$`&|;<>()*?[]{}#~!") != NULL;
    cf_text_append(text, "'", quoted);
    for (; *word != '\0'; word++)
        cf_text_append(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    cf_text_append(text, "'", quoted);
}

/* As a shell would take it. Without a runtime, only the start that the kernel noted is known. */
static const char *command_line(struct goc_target *target, const struct strings *arguments)
{
    if (arguments->all.len == 0)
        return target->process->arguments;
    struct cf_text text = cf_text_begin(target->query->arena);
    CF_EACH (argument, &arguments->all) {
        cf_text_append(&text, " ", text.len > 0);
        append_quoted(&text, *argument);
    }
    return cf_text_finish(&text);
}

static const struct goc_build_info *build_of(const struct goc_target *target)
{
    return target->binary != NULL ? &target->binary->build : &target->core_build;
}

static bool is_stripped(const struct goc_target *target)
{
    return target->rt != NULL && !goc_types_have_dwarf(target->rt->types);
}

const char *goc_program_name(const struct goc_target *target)
{
    const char *path =
        target->process->executable_path != NULL ? target->process->executable_path : target->binary_path;
    return path != NULL ? cf_base_name(path) : NULL;
}

static void describe_strings(struct goc_sink *out, const char *key, const struct strings *strings)
{
    if (!strings->known) {
        goc_put_null(out, key);
        return;
    }
    goc_begin_list(out, key);
    CF_EACH (text, &strings->all)
        goc_put_text(out, NULL, *text);
    goc_end_list(out);
}

static void describe_flag(struct goc_sink *out, const char *key, bool known, bool value)
{
    if (known)
        goc_put_bool(out, key, value);
    else
        goc_put_null(out, key);
}

static void describe_build(struct goc_sink *out, const struct goc_target *target)
{
    const struct goc_build_info *build = build_of(target);
    const char *modified = goc_build_setting(build, "vcs.modified");
    goc_put_name(out, "go_version", build->go_version);
    goc_put_name(out, "experiments", build->experiments);
    goc_put_name(out, "package", build->path);
    goc_put_name(out, "module", build->module);
    goc_put_name(out, "module_version", build->module_version);
    goc_put_name(out, "vcs_revision", goc_build_setting(build, "vcs.revision"));
    goc_put_name(out, "vcs_time", goc_build_setting(build, "vcs.time"));
    describe_flag(out, "vcs_modified", modified != NULL, modified != NULL && strcmp(modified, "true") == 0);
    goc_put_name(out, "go_build_id", target->go_build_id);
    goc_put_name(out, "gnu_build_id", target->gnu_build_id);
    describe_flag(out, "stripped", target->rt != NULL, is_stripped(target));
}

void goc_describe_target(struct goc_sink *out, struct goc_target *target, bool environment)
{
    const struct cf_process *process = target->process;
    goc_begin_record(out, "target");
    goc_put_name(out, "os", process->abi->os->name);
    goc_put_name(out, "arch", process->abi->arch->name);
    if (goc_program_name(target) != NULL)
        goc_put_name(out, "program", goc_program_name(target));
    else /* a process can name itself */
        goc_put_text(out, "program", process->name);
    goc_put_int_if(out, "pid", process->pid != 0, process->pid);
    describe_build(out, target);
    goc_put_name(out, "core", target->core_path);
    goc_put_name(out, "binary", target->binary_path);
    goc_put_name(out, "origin", origins[process->origin].name);
    goc_put_name(out, "time", process->time != 0 ? goc_human_time(process->time).text : NULL);
    goc_put_bool(out, "truncated", process->missing_bytes > 0);
    goc_put_count(out, "missing_bytes", process->missing_bytes);
    goc_put_bool(out, "shrunk", process->shrunk);
    goc_put_int_if(out, "pause_ns", process->origin == CF_ORIGIN_LIVE, process->pause);
    goc_put_bool(out, "possibly_inconsistent", process->possibly_inconsistent);
    goc_put_bool(out, "forced", target->forced);

    struct strings arguments = read_strings(target->rt, "runtime.argslice");
    goc_put_text(out, "command_line", command_line(target, &arguments));
    describe_strings(out, "arguments", &arguments);
    if (environment) {
        struct strings variables = read_strings(target->rt, "runtime.envs");
        describe_strings(out, "environment", &variables);
    }
    goc_end_record(out);
}

static void present_program(struct goc_doc *doc, const struct goc_target *target)
{
    const struct cf_process *process = target->process;
    const char *name = goc_program_name(target);
    const char *version = build_of(target)->go_version;
    goc_cell(doc, GOC_DIM, "Program");
    if (name == NULL && process->name != NULL)
        goc_cell(doc, GOC_DATA, "%s", process->name);
    else
        goc_cell(doc, GOC_STRONG, "%s", name != NULL ? name : "unknown");
    if (version != NULL)
        goc_say(doc, GOC_PLAIN, ", %s", version);
    goc_say(doc, GOC_PLAIN, ", %s/%s%s", process->abi->os->name, process->abi->arch->name,
            is_stripped(target) ? ", stripped" : "");
    if (target->forced)
        goc_say(doc, GOC_ALERT, ", read with the WRONG BINARY (--force)");

    goc_cell(doc, GOC_DIM, "Process");
    goc_cell(doc, GOC_PLAIN, "%s", "");
    if (process->pid != 0)
        goc_say(doc, GOC_PLAIN, "pid %" PRId64 ", ", process->pid);
    goc_say(doc, GOC_PLAIN, "%s", origins[process->origin].phrase);
    if (process->time != 0)
        goc_say(doc, GOC_PLAIN, " at %s", goc_human_time(process->time).text);
    if (process->pause > 0)
        goc_say(doc, GOC_PLAIN, ", paused for %s", goc_human_duration(process->pause).text);
    if (process->shrunk)
        goc_say(doc, GOC_PLAIN, ", shrunk");
}

static void present_module(struct goc_doc *doc, const struct goc_build_info *build)
{
    const char *module = build->module != NULL ? build->module : build->path;
    const char *revision = goc_build_setting(build, "vcs.revision");
    const char *modified = goc_build_setting(build, "vcs.modified");
    if (module == NULL)
        return;
    goc_cell(doc, GOC_DIM, "Module");
    goc_cell(doc, GOC_PLAIN, "%s", module);
    if (build->module_version != NULL)
        goc_say(doc, GOC_PLAIN, " %s", build->module_version);
    if (revision == NULL)
        return;
    goc_cell(doc, GOC_DIM, "Revision");
    goc_cell(doc, GOC_PLAIN, "%s", revision);
    if (modified != NULL && strcmp(modified, "true") == 0)
        goc_say(doc, GOC_PLAIN, ", with local changes");
}

static void present_environment(struct goc_doc *doc, struct goc_target *target)
{
    struct strings variables = read_strings(target->rt, "runtime.envs");
    goc_begin_group(doc);
    goc_line(doc, GOC_DIM, "Environment%s", variables.known ? "" : ": unknown");
    CF_EACH (variable, &variables.all)
        goc_line(doc, GOC_DATA, "%s", *variable);
    goc_end_group(doc);
}

void goc_present_target(struct goc_doc *doc, struct goc_target *target, bool environment)
{
    struct strings arguments = read_strings(target->rt, "runtime.argslice");
    const char *command = command_line(target, &arguments);
    goc_begin_table(doc, "|");
    present_program(doc, target);
    present_module(doc, build_of(target));
    if (command != NULL) {
        goc_cell(doc, GOC_DIM, "Command");
        goc_cell(doc, GOC_DATA, "%.*s%s", COMMAND_LINE_SHOWN, command,
                 strlen(command) > COMMAND_LINE_SHOWN ? "..." : "");
    }
    goc_end_table(doc);
    if (environment)
        present_environment(doc, target);
}

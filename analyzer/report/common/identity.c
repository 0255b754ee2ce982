#include "analyzer/report/common/identity.h"

#include "corefile/base/unicode.h"

#include <inttypes.h>

enum {
    COMMAND_LINE_SHOWN = 400
};

static const struct {
    const char *name;
    const char *phrase;
} origins[] = {
    [CF_ORIGIN_KERNEL] = { "kernel", "core written by the kernel" },
    [CF_ORIGIN_GCORE] = { "gcore", "core written by gcore" },
    [CF_ORIGIN_DELVE] = { "delve", "core written by Delve" },
    [CF_ORIGIN_GOCORE] = { "gocore", "core written by gocore" },
    [CF_ORIGIN_MINIDUMP] = { "minidump", "minidump written" },
    [CF_ORIGIN_TEXT] = { "text", "text" },
    [CF_ORIGIN_LIVE] = { "live", "running process, read" },
};

static const char *input_name(enum cf_origin origin)
{
    if (origin == CF_ORIGIN_LIVE)
        return "process";
    return cf_has_prefix(origins[origin].phrase, "core ") ? "core" : origins[origin].name;
}

static void describe_strings(struct goc_sink *out, const char *key, const struct goc_strings *strings)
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

static void describe_build(struct goc_sink *out, const struct goc_snapshot *snapshot)
{
    const struct goc_identity *identity = snapshot->identity;
    const struct goc_build_info *build = &identity->build;
    const char *modified = goc_build_setting(build, "vcs.modified");
    goc_put_name(out, "go_version", build->go_version);
    goc_put_name(out, "experiments",
                 build->experiments != NULL ? build->experiments : goc_build_setting(build, "GOEXPERIMENT"));
    describe_flag(out, "experimental", build->go_version != NULL, build->experiments != NULL);
    goc_put_name(out, "package", build->path);
    goc_put_name(out, "module", build->module);
    goc_put_name(out, "module_version", build->module_version);
    goc_put_name(out, "vcs_revision", goc_build_setting(build, "vcs.revision"));
    goc_put_name(out, "vcs_time", goc_build_setting(build, "vcs.time"));
    describe_flag(out, "vcs_modified", modified != NULL, modified != NULL && strcmp(modified, "true") == 0);
    goc_put_name(out, "go_build_id", identity->go_build_id);
    goc_put_name(out, "gnu_build_id", identity->gnu_build_id);
    describe_flag(out, "stripped", goc_has(snapshot, GOC_HAS_MEMORY | GOC_HAS_GOROUTINES), goc_is_stripped(snapshot));
}

void goc_describe_identity(struct goc_sink *out, const struct goc_snapshot *snapshot, bool environment)
{
    const struct goc_identity *identity = snapshot->identity;
    goc_begin_record(out, "target");
    goc_put_name(out, "os", identity->os);
    goc_put_name(out, "arch", identity->arch);
    if (identity->program != NULL)
        goc_put_name(out, "program", identity->program);
    else /* a process can name itself */
        goc_put_text(out, "program", identity->process_name);
    goc_put_int_if(out, "pid", identity->pid != 0, identity->pid);
    describe_build(out, snapshot);
    goc_put_name(out, "core", identity->core_path);
    goc_put_name(out, "binary", identity->binary_path);
    goc_put_name(out, "input", input_name(identity->origin));
    if (identity->origin == CF_ORIGIN_TEXT) {
        goc_put_count(out, "line", identity->line);
        goc_put_count(out, "crashes", identity->crash_count);
    }
    goc_put_name(out, "origin", origins[identity->origin].name);
    goc_put_name(out, "time", identity->time != 0 ? goc_human_time(identity->time).text : NULL);
    goc_put_bool(out, "truncated", identity->missing_bytes > 0 || identity->is_cut);
    goc_put_count(out, "missing_bytes", identity->missing_bytes);
    goc_put_bool(out, "shrunk", identity->shrunk);
    goc_put_int_if(out, "pause_ns", identity->origin == CF_ORIGIN_LIVE, identity->pause);
    goc_put_count_if(out, "rss_bytes", identity->memory.resident != 0, identity->memory.resident);
    goc_put_count_if(out, "memory_limit_bytes", identity->memory.limit != 0, identity->memory.limit);
    goc_put_name(out, "memory_limit_source",
                 identity->memory.limit == 0        ? NULL
                 : identity->memory.limit_is_cgroup ? "cgroup"
                                                    : "machine");
    goc_put_name(out, "trigger", identity->trigger);
    goc_put_bool(out, "possibly_inconsistent", identity->possibly_inconsistent);
    goc_put_bool(out, "forced", identity->forced);

    goc_put_text(out, "command_line", identity->command_line);
    describe_strings(out, "arguments", &identity->arguments);
    if (environment)
        describe_strings(out, "environment", &snapshot->environment);
    goc_end_record(out);
}

static void present_program(struct goc_doc *doc, const struct goc_snapshot *snapshot)
{
    const struct goc_identity *identity = snapshot->identity;
    const char *name = identity->program;
    const char *version = identity->build.go_version;
    goc_cell(doc, GOC_DIM, "Program");
    if (name == NULL && identity->process_name != NULL)
        goc_cell(doc, GOC_DATA, "%s", identity->process_name);
    else
        goc_cell(doc, GOC_STRONG, "%s", name != NULL ? name : "unknown");
    if (version != NULL)
        goc_say(doc, GOC_PLAIN, ", %s", version);
    if (identity->os != NULL && identity->arch != NULL)
        goc_say(doc, GOC_PLAIN, ", %s/%s", identity->os, identity->arch);
    goc_say(doc, GOC_PLAIN, "%s", goc_is_stripped(snapshot) ? ", stripped" : "");
    if (identity->forced)
        goc_say(doc, GOC_ALERT, ", read with the WRONG BINARY (--force)");

    goc_cell(doc, GOC_DIM, "Process");
    goc_cell(doc, GOC_PLAIN, "%s", "");
    if (identity->pid != 0)
        goc_say(doc, GOC_PLAIN, "pid %" PRId64 ", ", identity->pid);
    goc_say(doc, GOC_PLAIN, "%s",
            identity->may_be_emulated ? "core written by QEMU or an old kernel" : origins[identity->origin].phrase);
    if (identity->line != 0)
        goc_say(doc, GOC_PLAIN, " from line %" PRIu64, identity->line);
    if (identity->crash_count > 1)
        goc_say(doc, GOC_ALERT, ", the last of %zu crashes in it", identity->crash_count);
    if (identity->time != 0)
        goc_say(doc, GOC_PLAIN, " at %s", goc_human_time(identity->time).text);
    if (identity->pause > 0)
        goc_say(doc, GOC_PLAIN, ", paused for %s", goc_human_duration(identity->pause).text);
    if (identity->shrunk)
        goc_say(doc, GOC_PLAIN, ", shrunk");
}

void goc_say_memory_use(struct goc_doc *doc, const struct cf_memory_use *use)
{
    goc_say(doc, GOC_PLAIN, "RSS %s", goc_human_size(use->resident).text);
    if (use->limit != 0)
        goc_say(doc, GOC_PLAIN, ", %.0f%% of the %s %s", 100.0 * (double)use->resident / (double)use->limit,
                use->limit_is_cgroup ? "cgroup's limit of" : "machine's", goc_human_size(use->limit).text);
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

static void present_environment(struct goc_doc *doc, const struct goc_snapshot *snapshot)
{
    goc_begin_group(doc);
    goc_line(doc, GOC_DIM, "Environment%s", snapshot->environment.known ? "" : ": unknown");
    CF_EACH (variable, &snapshot->environment.all)
        goc_line(doc, GOC_DATA, "%s", *variable);
    goc_end_group(doc);
}

void goc_present_identity(struct goc_doc *doc, const struct goc_snapshot *snapshot, bool environment)
{
    const struct goc_identity *identity = snapshot->identity;
    const char *command = identity->command_line;
    goc_begin_table(doc, "|");
    present_program(doc, snapshot);
    if (identity->memory.resident != 0) {
        goc_cell(doc, GOC_DIM, "Resident");
        goc_cell(doc, GOC_PLAIN, "%s", "");
        goc_say_memory_use(doc, &identity->memory);
    }
    present_module(doc, &identity->build);
    if (command != NULL) {
        goc_cell(doc, GOC_DIM, "Command");
        size_t shown = goc_utf8_prefix(command, strlen(command), COMMAND_LINE_SHOWN);
        goc_cell(doc, GOC_DATA, "%.*s%s", (int)shown, command, command[shown] != '\0' ? "..." : "");
    }
    goc_end_table(doc);
    if (environment)
        present_environment(doc, snapshot);
}

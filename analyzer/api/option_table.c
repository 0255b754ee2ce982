/* The options, in the order of --help. Choices stand in the order of their enum or bits. */
#include "analyzer/api/command.h"
#include "analyzer/api/option.h"

#define AT(field) offsetof(gocore_options, field)

/* clang-format off */
const struct goc_option goc_option_table[] = {
    { { "id", 0, "N,...", "only these goroutines; may be repeated" },
      goc_parse_ids, 0, "goroutines" },
    { { "status", 0, "STATE", "only goroutines with this status or wait reason", "running runnable waiting syscall" },
      goc_parse_text, AT(report.status), "goroutines" },
    { { "match", 0, "REGEX", "only goroutines with a matching frame" },
      goc_parse_text, AT(report.match), "goroutines" },
    { { "locals", 0, NULL, "show arguments and locals; needs DWARF" },
      goc_parse_flag, AT(report.locals), "analyze goroutines" },

    { { "leaks", 0, NULL, "prove which goroutines can never wake; walks the heap" },
      goc_parse_flag, AT(report.leaks), "analyze waits", .adds = GOC_WALKS_HEAP },
    { { "ignore", 0, "REGEX", "a goroutine with a matching frame is no leak; may be repeated" },
      goc_parse_texts, AT(report.ignore), "analyze waits" },
    { { "dot", 0, NULL, "write the wait graph for Graphviz" },
      goc_parse_flag, AT(report.dot), "waits", .adds = GOC_BARE_OUTPUT },

    { { "heap", 0, NULL, "add the suspects and top holders of memory; walks the heap" },
      goc_parse_flag, AT(report.heap), "analyze", .adds = GOC_WALKS_HEAP },
    { { "tree", 0, NULL, "show the dominator tree" },
      goc_parse_flag, AT(report.tree), "heap" },
    { { "tree", 0, NULL, "show who started whom" },
      .commands = "goroutines" },
    { { "path", 0, "ADDR|TYPE", "show the chain from a root to this object, or to one of this type" },
      goc_parse_text, AT(report.path), "heap" },
    { { "base", 0, "CORE", "show what grew since this older core" },
      goc_parse_text, AT(base), "heap" },
    { { "base", 0, "OLD", "show which groups grew since this core or text, and who has not moved" },
      .commands = "goroutines" },

    { { "goroutine", 0, "N", "look for locals in this goroutine" },
      goc_parse_number, AT(report.goroutine), "print" },
    { { "frame", 0, "K", "and in this frame of it, counting from 0" },
      goc_parse_number, AT(report.frame), "print" },
    { { "depth", 0, "N", "follow this many levels" },
      goc_parse_number, AT(report.depth), "print objects goroutines heap" },
    { { "length", 0, "N", "show this many elements of each string, slice or map" },
      goc_parse_number, AT(report.length), "print objects goroutines" },
    { { "structs", 0, NULL, "show a URL, a context, a sync.Map and the like by their raw fields" },
      goc_parse_flag, AT(report.structs), "print objects goroutines" },
    { { "raw", 0, NULL, "write the bytes of a string or byte slice as they are" },
      goc_parse_flag, AT(report.raw), "print", .adds = GOC_BARE_OUTPUT },

    { { "where", 0, "EXPR", "only the objects for which this holds; their fields are in scope, and self" },
      goc_parse_text, AT(report.where), "objects" },
    { { "fields", 0, "EXPR,...", "show these of each object" },
      goc_parse_text, AT(report.fields), "objects" },
    { { "group-by", 0, "EXPR", "count the objects by the value of this" },
      goc_parse_text, AT(report.group_by), "objects" },
    { { "sort", 0, "ORDER", "the largest first, by what each keeps alive", "none retained" },
      goc_parse_choice, AT(report.sort), "objects" },
    { { "garbage", 0, NULL, "add dead objects that are not yet overwritten" },
      goc_parse_flag, AT(report.garbage), "objects" },

    { { "to", 0, "KIND", "what to write",
        "traceback pprof-goroutine pprof-heap pprof-allocs pprof-block pprof-mutex trace trace-text sentry" },
      goc_parse_text, AT(export_kind), "export", .required_by = "export" },
    { { "text", 0, NULL, "write a profile as protobuf text" },
      goc_parse_flag, AT(export_text), "export" },
    { { "all", 'a', NULL, "add the runtime's goroutines, or allocations since the last collection, to a profile" },
      .commands = "export" },

    { { "jobs", 'j', "N", "read this many cores at once; the default is one per CPU" },
      .commands = "triage" },
    { { "telemetry-config", 0, "FILE", "keep only what this Go telemetry upload config lists" },
      goc_parse_text, AT(telemetry_config), "triage" },

    { { "interval", 0, "SECONDS", "time between refreshes" },
      goc_parse_seconds, 0, "top" },
    { { "group-by", 0, "PLACE", "the location that groups goroutines", "user current start go" },
      .commands = "top" },

    { { "dir", 0, "DIR", "write captures here; the default is the current directory" },
      goc_parse_text, 0, "run watch" },
    { { "children", 0, NULL, "also catch the Go programs that it starts" },
      goc_parse_flag, 0, "run watch" },
    { { "when", 0, "COND", "dump it on rss>90%, rss>2G, heap>1G, goroutines>N, threads>N, cpu>N%, deadlock or sigterm, "
                           "each perhaps with ' for 30s'; may be repeated" },
      goc_parse_text, 0, "run watch" },
    { { "no-limit-dump", 0, NULL, "do not dump it at 90% of its cgroup's memory limit" },
      goc_parse_flag, 0, "run" },
    { { "dump-signal", 0, "SIGNAL", "dump it when gocore gets this signal", "RTMAX RTMIN USR1 USR2 HUP QUIT" },
      goc_parse_text, 0, "run watch" },
    { { "max-count", 0, "N", "keep this many captures in DIR; the default is 20" },
      goc_parse_number, 0, "run watch", .least = 1 },
    { { "max-size", 0, "SIZE", "keep this much in DIR; the default is 8G" },
      goc_parse_text, 0, "run watch" },
    { { "min-interval", 0, "TIME", "leave this long between the dumps of --when; the default is 1m" },
      goc_parse_text, 0, "run watch" },
    { { "zstd", 0, NULL, "compress cores" },
      goc_parse_flag, 0, "run watch" },
    { { "shrink", 0, NULL, "write small cores, as 'gocore shrink' does" },
      goc_parse_flag, 0, "run watch" },
    { { "reports-only", 0, NULL, "write no cores" },
      goc_parse_flag, 0, "run watch" },
    { { "redact", 0, NULL, "write no cores, and leave the program's data out of reports" },
      .commands = "run watch" },
    { { "exec", 0, "CMD", "run CMD, without a shell, with the paths of each capture's report and core" },
      goc_parse_text, 0, "run watch" },
    { { "termination-log", 0, "FILE", "write the verdict to FILE too, such as /dev/termination-log" },
      goc_parse_text, 0, "run watch" },
    { { "pid", 'p', "PID", "the process to watch" },
      .commands = "watch", .required_by = "watch" },

    /* The output. */
    { { "format", 0, "FORMAT", "how to write the report", "text json markdown html" },
      .group = GOC_WRITES_REPORT, .except = "triage" },
    { { "format", 0, "FORMAT", "json answers each line in one line", "text json" },
      .commands = "shell" },
    { { "format", 0, "FORMAT", "how to write the buckets", "text json markdown html jsonl telemetry" },
      goc_parse_choice, AT(format), "triage" },
    { { "output", 'o', "FILE", "write to FILE, whole or not at all; a report takes its format from .json, .html or .md" },
      goc_parse_text, AT(output), "export shrink dump", GOC_WRITES_REPORT, .required_by = "shrink dump" },
    { { "redact", 0, NULL, "leave out all that the program's data could have reached" },
      goc_parse_flag, AT(report.redact), "export mcp shell", GOC_WRITES_REPORT },
    { { "all", 'a', NULL, "show the runtime's goroutines and frames, and lists in full" },
      goc_parse_flag, AT(report.all), "triage", GOC_TARGET_REPORT },
    { { "top", 0, "N", "show this many rows of each list" },
      goc_parse_number, AT(report.top), "triage top", GOC_TARGET_REPORT, .except = "print", .least = 1 },
    { { "env", 0, NULL, "show the program's environment" },
      goc_parse_flag, AT(report.environment), .group = GOC_TARGET_REPORT },
    { { "source-dir", 0, "DIR", "look for source files here too" },
      goc_parse_text, AT(report.source_dir), "analyze waits signals shell" },
    { { "fail-on", 0, "LIST", "exit with 4 on any of these, separated by commas", GOC_FAIL_ON_WORDS },
      goc_parse_choices, AT(fail_on), .group = GOC_TARGET_REPORT },
    { { "color", 0, "WHEN", "colour the text (auto honours NO_COLOR)", "auto always never" },
      goc_parse_choice, AT(color), "top shell", GOC_WRITES_REPORT },

    /* The target. */
    { { "pid", 'p', "PID", "read this running process instead of a core" },
      goc_parse_number, AT(target.pid), .group = GOC_READS_TARGET, .required_by = "top dump", .least = 1 },
    { { "no-stop", 0, NULL, "never pause it; the result may be inconsistent" },
      goc_parse_flag, AT(target.no_stop), .group = GOC_READS_TARGET },
    { { "sysroot", 0, "DIR", "find the files that the core names under DIR" },
      goc_parse_text, AT(target.sysroot), "triage", GOC_READS_TARGET },
    { { "binaries", 0, "DIR", "find the binary under DIR, by its build ID" },
      goc_parse_text, AT(target.binaries), "triage", GOC_READS_TARGET },
    { { "debug-file", 0, "FILE", "take DWARF from this separate file" },
      goc_parse_text, AT(target.debug_file), .group = GOC_READS_TARGET },
    { { "debuginfod", 0, NULL, "ask the servers in DEBUGINFOD_URLS for missing files" },
      goc_parse_flag, AT(target.debuginfod), "triage", GOC_READS_TARGET },
    { { "jobs", 'j', "N", "use at most this many threads; the default is one per CPU" },
      goc_parse_number, AT(target.jobs), .group = GOC_READS_TARGET, .least = 1 },
    { { "force", 0, NULL, "go on with a binary that is not the core's" },
      goc_parse_flag, AT(target.force), .group = GOC_READS_TARGET },
    { { "budget", 0, "STEPS", "fail rather than look at more than about this many objects, frames and instructions" },
      goc_parse_number, AT(budget), "export shrink", GOC_TARGET_REPORT, .least = 1 },

    /* Only for programs. */
    { { "expression", 0, "EXPR" }, goc_parse_text, AT(report.expression) },
    { { "next-expression", 0, "EXPR" }, goc_parse_texts, AT(report.more_expressions) },
    { { "type", 0, "TYPE" }, goc_parse_text, AT(report.type) },
    { { "address", 0, "ADDR" }, goc_parse_text, AT(report.address) },
    { { "abi", 0, "OS/ARCH" }, goc_parse_text, AT(report.abi) },
    { { "findings-only" }, goc_parse_flag, AT(findings_only) },
    { { "purpose", 0, "COMMAND" }, goc_parse_text, AT(purpose) },
    { { NULL } },
};
/* clang-format on */

const gocore_option *gocore_option_at(size_t index)
{
    bool is_listed = index < CF_COUNT(goc_option_table) && goc_option_table[index].shown.help != NULL;
    return is_listed ? &goc_option_table[index].shown : NULL;
}

bool gocore_command_takes(const gocore_command *command, const gocore_option *option)
{
    const struct goc_option *row = (const struct goc_option *)option;
    bool in_group = row->group != 0 && (goc_command_of(command)->flags & row->group) == row->group;
    return (in_group || goc_has_word(row->commands, command->name)) && !goc_has_word(row->except, command->name);
}

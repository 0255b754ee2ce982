#include "commands.h"

#include "run.h"

#include <string.h>

const char program_summary[] = "tell what happened to a Go program, from its core or while it runs";

const char getting_a_core[] =
    "A Go program leaves a core when it dies with GOTRACEBACK=crash in its environment and 'ulimit -c unlimited' in "
    "effect. Send it SIGABRT to get the core of a hang. Under systemd, 'coredumpctl dump -o core' fetches the latest.";

const struct command commands[] = {
    { "analyze",
      ANALYZE,
      run_report,
      "CORE [BINARY]",
      "what happened: the verdict, then a digest of everything",
      "Tells what ended the process: a panic, a fatal error, a signal, a deadlock or nothing. Digests of goroutines, "
      "waits, the scheduler, memory and signals follow. CORE and BINARY come in either order and may be compressed; "
      "BINARY may be stripped, and may be left out if it is still where the core says.",
      { { "gocore analyze core.1234 ./server", "what happened?" },
        { "coredumpctl dump server | gocore analyze - ./server", "the same, for systemd's latest core" },
        { "gocore analyze core.1234 --format markdown --redact", "for a public bug report" },
        { "gocore analyze --pid 1234 --fail-on deadlock", "is this running process stuck?" } } },
    { "goroutines",
      GOROUTINES,
      run_report,
      "CORE [BINARY]",
      "every stack, grouped",
      "Lists goroutines with their stacks. Identical stacks are shown once, the largest group of the program's own "
      "first.",
      { { "gocore goroutines core ./server --match 'handle.*Order'", "those with such a function on their stack" },
        { "gocore goroutines core ./server --id 18 --locals", "one, with arguments and locals" } } },
    { "waits",
      WAITS,
      run_report,
      "CORE [BINARY]",
      "who waits on what; deadlocks and leaks",
      "Shows each channel, lock, timer and descriptor that a goroutine waits on, who holds each lock, and the cycles "
      "among them.",
      { { "gocore waits core ./server --leaks", "also prove which goroutines can never wake" },
        { "gocore waits core ./server --dot | dot -Tsvg >waits.svg", "draw the wait graph" } } },
    { "sched",
      SCHED,
      run_report,
      "CORE [BINARY]",
      "threads, Ms, Ps, run queues and timers",
      "Shows the state of Go's scheduler, and the stack of each thread.",
      { { "gocore sched core ./server", "what was running, and what was waiting to run?" } } },
    { "memory",
      MEMORY,
      run_report,
      "CORE [BINARY]",
      "MemStats, spans, caches, stacks and memory that is not Go's",
      "Accounts for the memory of the whole process, and shows the state of Go's allocator.",
      { { "gocore memory core ./server", "is it the heap, the stacks, or C?" } } },
    { "signals",
      SIGNALS,
      run_report,
      "CORE [BINARY]",
      "siginfo, masks, signal stacks and saved contexts",
      "Decodes the signal state of each thread, as the target's system and CPU lay it out.",
      { { "gocore signals core ./server", "which signal, and from whom?" } } },
    { "heap",
      HEAP,
      run_report,
      "CORE [BINARY]",
      "live objects by type, and what keeps them alive",
      "Walks the object graph as the collector would. Gives live and garbage totals, a table by type, and the memory "
      "that each global and goroutine retains.",
      { { "gocore heap core ./server", "who holds the memory?" },
        { "gocore heap core ./server --path main.Session", "how is one of these reached?" },
        { "gocore heap core.new ./server --base core.old", "what grew?" } } },
    { "print",
      PRINT,
      run_print,
      "CORE [BINARY] EXPR",
      "a global or a local, in Go syntax",
      "Prints the value of EXPR: a variable with fields, indexes, map keys and dereferences, or (*T)(0xADDR). Names "
      "of variables need DWARF.",
      { { "gocore print core ./server 'main.config.Limits[\"acme\"]'", "part of a global" },
        { "gocore print core ./server req --goroutine 18 --frame 3", "a local" },
        { "gocore print core ./server main.lastBody --raw -o body.bin", "save the bytes of a string or slice" } } },
    { "export",
      EXPORT,
      run_export,
      "CORE [BINARY] --to KIND",
      "a traceback, profile or trace for Go's own tools",
      "Writes what the program could have written itself: its traceback, a profile for 'go tool pprof', or the "
      "execution trace of its last seconds for 'go tool trace'.",
      { { "gocore export core ./server --to pprof-heap -o heap.pb.gz", "retention as a flame graph" },
        { "gocore export core ./server --to traceback", "the text that went to a lost stderr" } } },
    { "shrink",
      SHRINK,
      run_shrink,
      "CORE [BINARY] -o FILE",
      "a small core for a bug report",
      "Writes a compressed core with only the pages that 'analyze' needs. Its stacks can still hold secrets.",
      { { "gocore shrink core ./server -o core.small.zst", "small enough to attach" } } },
    { "triage",
      TRIAGE,
      run_triage,
      "PATH...",
      "many cores or saved reports, in buckets by signature",
      "Sorts crashes into buckets, the most frequent first. A PATH is a core, a saved JSON report, a file of JSON "
      "lines, a directory of any of these, or - for standard input. A file that cannot be read is listed and stops "
      "nothing.",
      { { "gocore triage /var/lib/systemd/coredump --binaries /srv/releases", "which bugs, and how often?" },
        { "gocore triage cores/ --format jsonl >>crashes.jsonl", "a line per core, to merge later" } } },
    { "top",
      TOP,
      run_top,
      "--pid PID",
      "a live summary of a running process",
      "Shows threads, goroutines, the scheduler and the heap, refreshed until q is pressed. It prints once when the "
      "output is not a terminal.",
      { { "gocore top --pid 1234", "what is it doing now?" } } },
    { "dump",
      DUMP,
      run_dump,
      "--pid PID -o FILE",
      "a core of a running process",
      "Writes a sparse core that gocore, Delve and gdb open, and lets the process go on.",
      { { "gocore dump --pid 1234 -o core.1234", "keep the evidence before a restart" } } },
    { "abi",
      ABI,
      run_abi,
      "OS/ARCH",
      "the signal structs and numbers of a target",
      "Prints the layouts of a system's signal structs on a CPU, with its signal and code tables. It needs no core.",
      { { "gocore abi netbsd/arm64", "where is the fault address in siginfo?" } } },
    { 0 },
};

const struct command_option command_options[] = {
    { "id", 0, "N", GOROUTINES, "only this goroutine" },
    { "status", 0, "STATE", GOROUTINES, "only goroutines with this status or wait reason",
      "running runnable waiting syscall" },
    { "match", 0, "REGEX", GOROUTINES, "only goroutines with a matching frame" },
    { "locals", 0, NULL, ANALYZE | GOROUTINES, "show arguments and locals; needs DWARF" },
    { "leaks", 0, NULL, ANALYZE | WAITS, "prove which goroutines can never wake; walks the heap" },
    { "ignore", 0, "REGEX", ANALYZE | WAITS, "a goroutine with a matching frame is no leak; may be repeated" },
    { "dot", 0, NULL, WAITS, "write the wait graph for Graphviz" },
    { "heap", 0, NULL, ANALYZE, "add the top holders of memory; walks the heap" },
    { "tree", 0, NULL, HEAP, "show the dominator tree" },
    { "path", 0, "ADDR|TYPE", HEAP, "show the chain from a root to this object, or to one of this type" },
    { "base", 0, "CORE", HEAP, "show what grew since this older core" },
    { "goroutine", 0, "N", PRINT, "look for locals in this goroutine" },
    { "frame", 0, "K", PRINT, "and in this frame of it, counting from 0" },
    { "depth", 0, "N", PRINT | GOROUTINES | HEAP, "follow this many levels" },
    { "length", 0, "N", PRINT | GOROUTINES, "show this many elements of each string, slice or map" },
    { "raw", 0, NULL, PRINT, "write the bytes of a string or byte slice as they are" },
    { "to", 0, "KIND", EXPORT, "what to write",
      "traceback pprof-goroutine pprof-heap pprof-allocs pprof-block pprof-mutex trace trace-text", EXPORT },
    { "text", 0, NULL, EXPORT, "write a profile as protobuf text" },
    { "all", 'a', NULL, EXPORT,
      "add the runtime's goroutines, or allocations since the last collection, to a profile" },
    { "jobs", 'j', "N", TRIAGE, "read this many cores at once; the default is one per CPU" },
    { "telemetry-config", 0, "FILE", TRIAGE, "keep only what this Go telemetry upload config lists" },
    { "interval", 0, "SECONDS", TOP, "time between refreshes" },
    { "group-by", 0, "PLACE", TOP, "the location that groups goroutines", "current user start go" },

    { "format", 0, "FORMAT", REPORTS & ~TRIAGE, "how to write the report", "text json markdown html" },
    { "format", 0, "FORMAT", TRIAGE, "how to write the buckets", "text json markdown html jsonl telemetry" },
    { "output", 'o', "FILE", REPORTS | EXPORT | SHRINK | DUMP, "write to FILE, whole or not at all", NULL,
      SHRINK | DUMP },
    { "redact", 0, NULL, REPORTS | EXPORT, "leave out all that the program's data could have reached" },
    { "all", 'a', NULL, TARGET_REPORTS | TRIAGE, "show the runtime's goroutines and frames, and lists in full" },
    { "top", 0, "N", (TARGET_REPORTS & ~PRINT) | TRIAGE | TOP, "show this many rows of each list" },
    { "env", 0, NULL, TARGET_REPORTS, "show the program's environment" },
    { "source-dir", 0, "DIR", ANALYZE | SIGNALS, "look for source files here too" },
    { "fail-on", 0, "LIST", TARGET_REPORTS, "exit with 4 on any of these, separated by commas", "crash deadlock leak" },
    { "color", 0, "WHEN", REPORTS | TOP, "colour the text (auto honours NO_COLOR)", "auto always never" },

    { "pid", 'p', "PID", TARGET_READERS, "read this running process instead of a core", NULL, TOP | DUMP },
    { "no-stop", 0, NULL, TARGET_READERS, "never pause it; the result may be inconsistent" },
    { "sysroot", 0, "DIR", TARGET_READERS | TRIAGE, "find the files that the core names under DIR" },
    { "binaries", 0, "DIR", TARGET_READERS | TRIAGE, "find the binary under DIR, by its build ID" },
    { "debug-file", 0, "FILE", TARGET_READERS, "take DWARF from this separate file" },
    { "debuginfod", 0, NULL, TARGET_READERS | TRIAGE, "ask the servers in DEBUGINFOD_URLS for missing files" },
    { "force", 0, NULL, TARGET_READERS, "go on with a binary that is not the core's" },
    { 0 },
};

_Static_assert(sizeof command_options / sizeof *command_options < MAX_OPTIONS, "raise MAX_OPTIONS");

const struct exit_status exit_statuses[] = {
    { GOCORE_OK, "a complete report, whatever it found" },
    { GOCORE_FAILED, "no report: unreadable input, not a core, the wrong binary" },
    { GOCORE_USAGE, "wrong usage" },
    { GOCORE_PARTIAL, "a partial report; its warnings say what is missing" },
    { GOCORE_FINDING, "the report holds a finding named by --fail-on" },
    { 0 },
};

const struct command *command_named(const char *name)
{
    for (const struct command *command = commands; command->name != NULL; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

/* The commands. With option_table.c, this drives parsing, dispatch, --help, the man page and the completions. */
#include "analyzer/api/command.h"

GOC_IN_TOOL goc_runner goc_serve_mcp;
GOC_IN_TOOL goc_runner goc_serve_dap;
GOC_IN_TOOL goc_runner goc_run_shell;
GOC_IN_TOOL goc_runner goc_run_program;
GOC_IN_TOOL goc_runner goc_watch_process;

static const struct goc_command commands[] = {
    { { "analyze",
        "CORE [BINARY]",
        "what happened: the verdict, then a digest of everything",
        "Tells what ended the process: a panic, a fatal error, a signal, a deadlock or nothing. Digests of goroutines, "
        "waits, the scheduler, memory and signals follow. CORE and BINARY come in either order and may be compressed; "
        "BINARY may be stripped, and may be left out if it is still where the core says. A log with a "
        "traceback or a goroutine profile in it may stand for CORE, and needs no BINARY.",
        { { "gocore analyze core.1234 ./server", "what happened?" },
          { "coredumpctl dump server | gocore analyze - ./server", "the same, for systemd's latest core" },
          { "gocore analyze core.1234 --format markdown --redact", "for a public bug report" },
          { "gocore analyze --pid 1234 --fail-on deadlock,undecided", "is this running process stuck?" } } },
      .flags = GOC_TARGET_REPORT | GOC_DIGEST,
      .sections = GOC_DIGEST_SECTIONS },

    { { "goroutines",
        "CORE [BINARY]",
        "every stack, grouped",
        "Lists goroutines with their stacks. Identical stacks are shown once, the largest group of the program's own "
        "first.",
        { { "gocore goroutines core ./server --match 'handle.*Order'", "those with such a function on their stack" },
          { "gocore goroutines core ./server --id 18 --locals", "one, with arguments and locals" } } },
      .flags = GOC_TARGET_REPORT,
      .sections = GOC_SECTION_GOROUTINES },

    { { "waits",
        "CORE [BINARY]",
        "who waits on what; deadlocks and leaks",
        "Shows each channel, lock, timer and descriptor that a goroutine waits on, who holds each lock, and the cycles "
        "among them.",
        { { "gocore waits core ./server --leaks", "also prove which goroutines can never wake" },
          { "gocore waits core ./server --dot | dot -Tsvg >waits.svg", "draw the wait graph" } } },
      .flags = GOC_TARGET_REPORT,
      .sections = GOC_SECTION_FINDINGS | GOC_SECTION_WAITS },

    { { "requests",
        "CORE [BINARY]",
        "requests in flight, connections and pools",
        "Lists what the service was doing: each request of net/http, grpc-go and database/sql with its peer, age, "
        "context and what it waits for, grouped by route and the oldest first. Pools and connections follow. BINARY "
        "may be stripped.",
        { { "gocore requests core ./server", "which requests are stuck, and behind what?" },
          { "gocore requests --pid 1234 --all", "every request and descriptor of a running process" } } },
      .flags = GOC_TARGET_REPORT,
      .sections = GOC_SECTION_FINDINGS | GOC_SECTION_REQUESTS },

    { { "sched",
        "CORE [BINARY]",
        "threads, Ms, Ps, run queues and timers",
        "Shows the state of Go's scheduler, and the stack of each thread.",
        { { "gocore sched core ./server", "what was running, and what was waiting to run?" } } },
      .flags = GOC_TARGET_REPORT,
      .sections = GOC_SECTION_SCHED | GOC_SECTION_THREADS },

    { { "memory",
        "CORE [BINARY]",
        "MemStats, spans, caches, stacks and memory that is not Go's",
        "Accounts for the memory of the whole process, and shows the state of Go's allocator.",
        { { "gocore memory core ./server", "is it the heap, the stacks, or C?" } } },
      .flags = GOC_TARGET_REPORT | GOC_WALKS_HEAP,
      .sections = GOC_SECTION_MEMORY },

    { { "signals",
        "CORE [BINARY]",
        "siginfo, masks, signal stacks and saved contexts",
        "Decodes the signal state of each thread, as the target's system and CPU lay it out.",
        { { "gocore signals core ./server", "which signal, and from whom?" } } },
      .flags = GOC_TARGET_REPORT,
      .sections = GOC_SECTION_CRASH | GOC_SECTION_THREADS | GOC_SECTION_SIGNALS },

    { { "heap",
        "CORE [BINARY]",
        "live objects by type, and what keeps them alive",
        "Walks the object graph as the collector would. Gives live and garbage totals, a table by type, and the memory "
        "that each global and goroutine retains.",
        { { "gocore heap core ./server", "who holds the memory?" },
          { "gocore heap core ./server --path main.Session", "how is one of these reached?" },
          { "gocore heap core.new ./server --base core.old", "what grew?" } } },
      .flags = GOC_TARGET_REPORT | GOC_WALKS_HEAP,
      .sections = GOC_SECTION_HEAP },

    { { "objects",
        "CORE [BINARY] TYPE",
        "the heap's objects of a type, filtered and grouped",
        "Lists the live objects of TYPE with their fields. Expressions are those of print, with the object's fields in "
        "scope. It needs no DWARF.",
        { { "gocore objects core ./server main.Quote --group-by Tenant", "whose are they?" },
          { "gocore objects core ./server http.Request --where 'Method == \"POST\"' --fields URL.Path",
            "some of them" },
          { "gocore objects core ./server main.Session --sort retained", "which keep the most alive?" } },
        GOCORE_EVALUATES },
      .flags = GOC_TARGET_REPORT | GOC_WALKS_HEAP,
      .sections = GOC_SECTION_OBJECTS,
      .operand = { "type", "a type" } },

    { { "print",
        "CORE [BINARY] EXPR...",
        "a global or a local, in Go syntax",
        "Prints the value of each EXPR: a variable with fields, indexes, map keys and dereferences, (*T)(0xADDR), and "
        "Go's operators on those. Names of variables need DWARF.",
        { { "gocore print core ./server 'main.config.Limits[\"acme\"]'", "part of a global" },
          { "gocore print core ./server req --goroutine 18 --frame 3", "a local" },
          { "gocore print core ./server main.lastBody --raw -o body.bin", "save the bytes of a string or slice" } },
        GOCORE_EVALUATES },
      .flags = GOC_TARGET_REPORT,
      .sections = GOC_SECTION_VALUE,
      .operand = { "expression", "an expression", "next-expression" } },

    { { "address",
        "CORE [BINARY] ADDR",
        "what lies at an address, and what points to it",
        "Tells whether ADDR is in a heap object, a free slot, a stack, a global, code, a mapped file, C memory or "
        "nothing at all, and names the variables and fields that point to it.",
        { { "gocore address core ./server 0xc000123456", "whose pointer is this?" } } },
      .flags = GOC_TARGET_REPORT | GOC_WALKS_HEAP,
      .sections = GOC_SECTION_ADDRESS,
      .operand = { "address", "an address, such as 0xc000012345" } },

    { { "shell",
        "CORE [BINARY]",
        "many questions on one load, at a prompt or from a pipe",
        "Reads commands, one a line and without CORE and BINARY. It keeps a current goroutine and frame; 'help' lists "
        "the commands that move them. Tab completes globals, types and fields, and Ctrl-C cancels a question. "
        "'gocore BINARY -c CORE', which coredumpctl passes, opens it too, or analyzes if there is no terminal.",
        { { "gocore shell core ./server", "look around" },
          { "gocore shell core ./server --format json <questions.txt", "a line of JSON for each line" },
          { "coredumpctl debug --debugger=gocore server", "on systemd's latest core" } },
        GOCORE_KEEPS_RUNNING },
      .flags = GOC_READS_TARGET | GOC_WALKS_HEAP,
      .run = goc_run_shell },

    { { "export",
        "CORE [BINARY] --to KIND",
        "a traceback, profile or trace for Go's own tools",
        "Writes what the program could have written itself: its traceback, a profile for 'go tool pprof', or the "
        "execution trace of its last seconds for 'go tool trace'. It also writes the verdict as an event for Sentry.",
        { { "gocore export core ./server --to pprof-heap -o heap.pb.gz", "retention as a flame graph" },
          { "gocore export core ./server --to traceback", "the text that went to a lost stderr" } } },
      .flags = GOC_READS_TARGET | GOC_BARE_OUTPUT,
      .ask = gocore_export,
      .prefetch = goc_prefetch_export },

    { { "shrink",
        "CORE [BINARY] -o FILE",
        "a small core for a bug report",
        "Writes a compressed core with only the pages that 'analyze' needs. Its stacks can still hold secrets.",
        { { "gocore shrink core ./server -o core.small.zst", "small enough to attach" },
          { "gocore shrink core ./server -o crash.zip", "with the binary and libraries; also .tar.gz" } },
        GOCORE_WRITES_CORE },
      .flags = GOC_READS_TARGET | GOC_BARE_OUTPUT | GOC_RECORDS_PAGES,
      .ask = gocore_shrink,
      .prefetch = goc_prefetch_shrink },

    { { "triage",
        "PATH...",
        "many cores or saved reports, in buckets by signature",
        "Sorts crashes into buckets, the most frequent first. A PATH is a core, a saved JSON report, a file of JSON "
        "lines, a directory of any of these, or - for standard input. A file that cannot be read is listed and stops "
        "nothing.",
        { { "gocore triage /var/lib/systemd/coredump --binaries /srv/releases", "which bugs, and how often?" },
          { "gocore triage cores/ --format jsonl >>crashes.jsonl", "a line per core, to merge later" } } },
      .flags = GOC_WRITES_REPORT,
      .run = goc_run_triage },

    { { "top",
        "--pid PID",
        "a live summary of a running process",
        "Shows threads, goroutines, the scheduler and the heap, refreshed until q is pressed. It prints once when the "
        "output is not a terminal.",
        { { "gocore top --pid 1234", "what is it doing now?" } } },
      .flags = GOC_READS_TARGET,
      .sections = GOC_SECTION_TOP,
      .ask = gocore_top },

    { { "dump",
        "--pid PID -o FILE",
        "a core of a running process",
        "Writes a sparse core that gocore, Delve and gdb open, and lets the process go on.",
        { { "gocore dump --pid 1234 -o core.1234", "keep the evidence before a restart" } },
        GOCORE_WRITES_CORE },
      .flags = GOC_READS_TARGET | GOC_BARE_OUTPUT | GOC_COPIES_PROCESS,
      .ask = gocore_dump },

    { { "run",
        "[OPTION]... -- PROGRAM [ARG]...",
        "run a program, and catch its death",
        "Runs PROGRAM with its streams, signals and exit status unchanged. If it panics, exits with a status, or is "
        "killed, also for memory, this writes NAME.core and NAME.json and prints the verdict. It needs no privilege, "
        "and can be a container's entrypoint.",
        { { "gocore run --dir /var/crash -- ./server", "a core and a verdict for any death" },
          { "gocore run --children -- go test ./...", "catch a test that times out" },
          { "gocore run --when 'goroutines>10000 for 1m' --when deadlock -- ./server", "and dump it before that" } },
        GOCORE_KEEPS_RUNNING | GOCORE_STARTS_PROGRAM },
      .run = goc_run_program },

    { { "watch",
        "--pid PID",
        "catch the death of a running process",
        "Does what 'run' does for a process that is already running, until that ends or this is interrupted.",
        { { "gocore watch --pid 1234 --dir /var/crash --when 'rss>90%'", "as a sidecar" } },
        GOCORE_KEEPS_RUNNING },
      .run = goc_watch_process },

    { { "mcp",
        "CORE [BINARY]",
        "serve a core to a coding assistant",
        "Speaks the Model Context Protocol on standard input and output. Its tools are the reports, in pages. They "
        "write nothing, and a client can name no file.",
        { { "gocore mcp core ./server", "the command for an assistant's settings" },
          { "gocore mcp core ./server --redact", "and show it none of the program's data" } },
        GOCORE_KEEPS_RUNNING },
      .flags = GOC_READS_TARGET | GOC_WALKS_HEAP,
      .run = goc_serve_mcp },

    { { "dap",
        "[CORE [BINARY]]",
        "serve a core to an editor",
        "Speaks the Debug Adapter Protocol on standard input and output, so that an editor shows the verdict, "
        "goroutines, stacks and variables. Without operands, the launch request names the files as coreFilePath and "
        "program.",
        { { "gocore dap core ./server", "the command for an editor's settings" } },
        GOCORE_KEEPS_RUNNING },
      .flags = GOC_READS_TARGET | GOC_WALKS_HEAP,
      .run = goc_serve_dap },

    { { "abi",
        "OS/ARCH",
        "the signal structs and numbers of a target",
        "Prints the layouts of a system's signal structs on a CPU, with its signal and code tables. It needs no core.",
        { { "gocore abi netbsd/arm64", "where is the fault address in siginfo?" } } },
      .flags = GOC_WRITES_REPORT,
      .sections = GOC_SECTION_ABI,
      .operand = { "abi", "one OS/ARCH, such as linux/arm64" } },
};

const gocore_command *gocore_command_at(size_t index)
{
    return index < CF_COUNT(commands) ? &commands[index].shown : NULL;
}

const gocore_command *gocore_command_named(const char *name)
{
    for (size_t i = 0; name != NULL && i < CF_COUNT(commands); i++)
        if (strcmp(commands[i].shown.name, name) == 0)
            return &commands[i].shown;
    return NULL;
}

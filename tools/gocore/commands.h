/* The commands and options. These tables drive parsing, --help, the man page and the completions. */
#pragma once

#include <gocore/gocore.h>

/* One bit per command. */
enum {
    ANALYZE = 1 << 0,
    GOROUTINES = 1 << 1,
    WAITS = 1 << 2,
    SCHED = 1 << 3,
    MEMORY = 1 << 4,
    SIGNALS = 1 << 5,
    HEAP = 1 << 6,
    PRINT = 1 << 7,
    EXPORT = 1 << 8,
    SHRINK = 1 << 9,
    TRIAGE = 1 << 10,
    TOP = 1 << 11,
    DUMP = 1 << 12,
    ABI = 1 << 13,

    TARGET_REPORTS = ANALYZE | GOROUTINES | WAITS | SCHED | MEMORY | SIGNALS | HEAP | PRINT,
    REPORTS = TARGET_REPORTS | TRIAGE | ABI,
    TARGET_READERS = TARGET_REPORTS | EXPORT | SHRINK | TOP | DUMP,
};

enum {
    MAX_EXAMPLES = 4,
    MAX_OPTIONS = 64
};

struct invocation {
    const struct command *command;
    gocore_options *options;
    char **operands;
    size_t operand_count;
    bool has_pid;
    bool plain_output; /* the output has no room for warnings */
};

struct example {
    const char *line;
    const char *purpose;
};

struct command {
    const char *name;
    unsigned bit;
    gocore_status (*run)(const struct invocation *call, gocore_error *error);
    const char *operands;
    const char *summary;
    const char *description;
    struct example examples[MAX_EXAMPLES];
};

struct command_option {
    const char *name;
    char letter;
    const char *value; /* NULL if it takes none; FILE, CORE and DIR complete as such */
    unsigned commands;
    const char *help;
    const char *choices; /* separated by spaces */
    unsigned required_by;
};

struct exit_status {
    gocore_status status;
    const char *meaning;
};

/* Each ends with a zeroed row. */
extern const struct command commands[];
extern const struct command_option command_options[];
extern const struct exit_status exit_statuses[];

extern const char program_summary[];
extern const char getting_a_core[];

/* NULL if there is none. */
const struct command *command_named(const char *name);

/* A row of the table of commands (commands.c), and the functions that rows share. */
#pragma once

#include "analyzer/api/handles.h"

enum goc_command_flag {
    /* These two also decide which of the common options it takes. */
    GOC_READS_TARGET = 1 << 0,  /* its operands are CORE [BINARY], unless --pid is given */
    GOC_WRITES_REPORT = 1 << 1, /* in any of the formats */
    GOC_TARGET_REPORT = GOC_READS_TARGET | GOC_WRITES_REPORT,

    GOC_DIGEST = 1 << 2,         /* its sections show only the gist */
    GOC_BARE_OUTPUT = 1 << 3,    /* its output has no room for warnings, so they become notices */
    GOC_WALKS_HEAP = 1 << 4,     /* so a running process is copied whole */
    GOC_COPIES_PROCESS = 1 << 5, /* whole, and with all that a core file needs */
    GOC_RECORDS_PAGES = 1 << 6,  /* the target keeps a list of the pages that are read */
};

struct goc_command;

typedef gocore_status goc_runner(const gocore_call *call, gocore_error *error);
typedef void goc_prefetcher(const struct goc_command *command, const gocore_options *options,
                            struct goc_target *target);

/*
 * Declares the `run` of a command that lives in tools/gocore: GOC_IN_TOOL goc_runner run_shell;
 * In libgocore it is NULL, and gocore_run refuses the command.
 */
#define GOC_IN_TOOL __attribute__((weak, visibility("hidden")))

/* A command has `run`, or else `ask`, or else is the report of its `sections`. */
struct goc_command {
    gocore_command shown;
    unsigned flags;
    unsigned sections; /* goc_section_bit */
    /* The option that its last operand sets, and what to call that when it is missing. */
    struct {
        const char *option;
        const char *noun;
        const char *next_option; /* that each further operand sets; NULL if it takes only one */
    } operand;
    goc_runner *run;                                                                                 /* does it all */
    gocore_status (*ask)(gocore_target *target, const gocore_options *options, gocore_error *error); /* once open */
    /* Reads what it will need of a paused process, and leaves failures to the real run. By default, its sections. */
    goc_prefetcher *prefetch;
};

static inline const struct goc_command *goc_command_of(const gocore_command *shown)
{
    return (const struct goc_command *)shown;
}

/* report.c. `target` may be NULL. */
gocore_status goc_answer_report(const struct goc_command *command, gocore_target *target, const gocore_options *options,
                                FILE *stream, gocore_error *error);
goc_prefetcher goc_prefetch_report;

goc_prefetcher goc_prefetch_export;
goc_prefetcher goc_prefetch_shrink;
goc_runner goc_run_triage;

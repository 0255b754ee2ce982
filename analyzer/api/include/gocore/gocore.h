/*
 * libgocore: post-mortem analysis of Go programs.
 *
 * Handles are opaque and options go by name, so a program built against this header keeps working with later releases
 * of the same major version. The library never exits and writes only where it is told to. Use each target from one
 * thread at a time. Strings that the library returns belong to the handle that they came from, and may hold any bytes
 * of the target's.
 */
#ifndef GOCORE_GOCORE_H
#define GOCORE_GOCORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GOCORE_API __attribute__((visibility("default")))

/* These are also the exit statuses of the gocore command. */
typedef enum gocore_status {
    GOCORE_OK = 0,
    GOCORE_FAILED = 1,  /* there is no result; the error says why */
    GOCORE_USAGE = 2,   /* the request is wrong; the error says how */
    GOCORE_PARTIAL = 3, /* there is a result, and the warnings say what it lacks */
    GOCORE_FINDING = 4  /* there is a result, with a finding that the option "fail-on" names */
} gocore_status;

/* One line that is safe to print: the cause, then the way out. Wherever one is taken, NULL will do. */
typedef struct gocore_error {
    char text[1024];
} gocore_error;

typedef struct gocore_options gocore_options;
typedef struct gocore_target gocore_target;
typedef struct gocore_goroutine gocore_goroutine;
typedef struct gocore_frame gocore_frame;

GOCORE_API const char *gocore_version(void);

/* Options. Wherever they are taken, NULL means the defaults. */

/* NULL when out of memory. */
GOCORE_API gocore_options *gocore_options_new(void);
GOCORE_API void gocore_options_free(gocore_options *options);

/*
 * `name` is a long option of the command without its dashes. The operands of commands are "expression" (and any number
 * of "next-expression"), "type", "address" and "abi". `value` is copied; it is NULL for an option that takes none. A
 * second value replaces the first, except that those of "ignore" and "fail-on" add up. With "findings-only" a report
 * does all its work, but writes only its findings.
 */
GOCORE_API gocore_status gocore_options_set(gocore_options *options, const char *name, const char *value,
                                            gocore_error *error);

/* Takes an option back, with all the values that it was given. What gocore_options_get gave is then no longer valid. */
GOCORE_API gocore_status gocore_options_unset(gocore_options *options, const char *name, gocore_error *error);

/* The latest value of an option: "" for one that takes none, and NULL for one that is not set. */
GOCORE_API const char *gocore_options_get(const gocore_options *options, const char *name);

/* NULL when out of memory. */
GOCORE_API gocore_options *gocore_options_copy(const gocore_options *options);

/* Whether text on `stream` gets colour, by the option "color" and the environment. */
GOCORE_API bool gocore_wants_color(const gocore_options *options, FILE *stream);

/* Called now and then during long work. `total` is 0 if unknown, and `done` then counts bytes; `done == total` ends the
 * step. */
typedef void gocore_progress(void *context, const char *step, uint64_t done, uint64_t total);
GOCORE_API void gocore_options_on_progress(gocore_options *options, gocore_progress *progress, void *context);

/* Targets: a core, or the running process that the option "pid" names. */

/*
 * The two paths may come in either order, and either may be NULL. "-" is standard input. A process is paused only
 * within this call, which copies what the command named by the option "purpose" will read ("analyze" by default).
 */
GOCORE_API gocore_status gocore_open(const char *core, const char *binary, const gocore_options *options,
                                     gocore_error *error, gocore_target **target);
GOCORE_API void gocore_close(gocore_target *target);

GOCORE_API bool gocore_is_live(gocore_target *target);

/* Reads a running process anew. On success, what was taken from `target` before is no longer valid. */
GOCORE_API gocore_status gocore_refresh(gocore_target *target, const gocore_options *options, gocore_error *error);

/* For how long opening the target paused it; 0 for a core. */
GOCORE_API int64_t gocore_pause_ns(gocore_target *target);

/*
 * Each report, export, shrink, dump or refresh is a question. Its answer, status and warnings do not depend on those
 * before it. The option "budget" limits its work.
 */

/* What the latest question's result, and the accessors' results since, lack. Safe to print. NULL past the last. */
GOCORE_API const char *gocore_warning(gocore_target *target, size_t index);

/*
 * Makes the question that is being answered, if there is one, fail soon. The target stays usable. This may be called
 * from another thread or a signal handler, but not during gocore_close, gocore_refresh or gocore_top.
 */
GOCORE_API void gocore_cancel(gocore_target *target);

/* Whole results. Each goes to the file that the option "output" names, whole or not at all, or to standard output. */

/*
 * The report of the command `name`: "analyze", "goroutines", "waits", ... It goes to `stream` if that is not NULL.
 * `target` is NULL for "abi".
 */
GOCORE_API gocore_status gocore_report(gocore_target *target, const char *name, const gocore_options *options,
                                       FILE *stream, gocore_error *error);

/* A traceback, profile or trace for Go's own tools, of the kind that the option "to" names. */
GOCORE_API gocore_status gocore_export(gocore_target *target, const gocore_options *options, gocore_error *error);

/*
 * Sorts cores, saved reports and directories of them into buckets. It reads them in child processes. If some cannot be
 * used, the result is GOCORE_PARTIAL and `error` says how many.
 */
GOCORE_API gocore_status gocore_triage(const char *const *paths, size_t count, const gocore_options *options,
                                       FILE *stream, gocore_error *error);

/* Work that can be spread over processes. The library itself starts none, except in gocore_triage. */
typedef struct gocore_tasks {
    size_t count;
    size_t jobs; /* how many should run at once; at least 1 unless `count` is 0 */
    void *context;
    /* Does one task, perhaps in a child. It sets `warm` once its process has loaded what a fork of it would share. */
    bool (*run)(void *context, size_t index, FILE *out, bool *warm);
    /* These two are for the calling process. `take` gets the output of each task that succeeded; false is ENOMEM. */
    bool (*take)(void *context, size_t index, const void *output, size_t size);
    void (*progress)(void *context, size_t done);
} gocore_tasks;

/* Runs all the tasks. False, with errno set, if it cannot; a task that fails is no such failure. */
typedef bool gocore_scheduler(const gocore_tasks *tasks);

/* gocore_triage, with the reading of each file as a task for `scheduler`. */
GOCORE_API gocore_status gocore_triage_with(gocore_scheduler *scheduler, const char *const *paths, size_t count,
                                            const gocore_options *options, FILE *stream, gocore_error *error);

/* These write a core. Open the target with the option "purpose" set to "shrink" or to "dump". */
GOCORE_API gocore_status gocore_shrink(gocore_target *target, const gocore_options *options, gocore_error *error);
GOCORE_API gocore_status gocore_dump(gocore_target *target, const gocore_options *options, gocore_error *error);

/*
 * A summary of a running process. If standard output is a terminal it refreshes until q is pressed, and what was taken
 * from `target` before is then no longer valid.
 */
GOCORE_API gocore_status gocore_top(gocore_target *target, const gocore_options *options, gocore_error *error);

/*
 * The commands and their options, for command lines, help and completion. Later releases may add members at the end of
 * gocore_command and gocore_option, which only the library makes.
 */

enum {
    GOCORE_MAX_EXAMPLES = 6
};

typedef enum gocore_command_flag {
    GOCORE_KEEPS_RUNNING = 1 << 0,  /* a shell, a server or a supervisor: the gocore command has it, the library not */
    GOCORE_STARTS_PROGRAM = 1 << 1, /* which owns the words after its name */
    GOCORE_WRITES_CORE = 1 << 2,    /* its target has to be opened with this command as the "purpose" */
    GOCORE_EVALUATES = 1 << 3       /* expressions, so its errors can quote the program's data */
} gocore_command_flag;

typedef struct gocore_command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *description;
    struct {
        const char *line; /* NULL past the last */
        const char *purpose;
    } examples[GOCORE_MAX_EXAMPLES];
    unsigned flags; /* gocore_command_flag bits */
} gocore_command;

typedef struct gocore_option {
    const char *name;
    char letter;       /* 0 if it has none */
    const char *value; /* what to call it, such as "FILE"; NULL if it takes none */
    const char *help;
    const char *choices; /* separated by spaces; may be NULL */
} gocore_option;

/* Each gives NULL if there is none. An option is listed once for each wording of its help. */
GOCORE_API const gocore_command *gocore_command_at(size_t index);
GOCORE_API const gocore_command *gocore_command_named(const char *name);
GOCORE_API const gocore_option *gocore_option_at(size_t index);
GOCORE_API bool gocore_command_takes(const gocore_command *command, const gocore_option *option);

/* A command line, parsed. */
typedef struct gocore_call {
    const gocore_command *command;
    gocore_options *options; /* not NULL; running the command may set more */
    const char *const *operands;
    size_t operand_count;
    /* Gets each line that the output has no room for, such as the warnings of an export. May be NULL. */
    void (*notice)(void *context, const char *line);
    void *context;
    gocore_target *target; /* NULL, or one that is open; the operands then leave out CORE and BINARY */
    FILE *stream;          /* NULL, or where a report goes, as for gocore_report */
} gocore_call;

/* Does all that the gocore command does once it has parsed its arguments. */
GOCORE_API gocore_status gocore_run(const gocore_call *call, gocore_error *error);

/* The verdict. What is unknown, or what no goroutine is to blame for, is NULL. */

/* "panic", "fatal", "signal" or "none"; in a core of `gocore run`, also "exit" or "killed". */
GOCORE_API const char *gocore_crash_kind(gocore_target *target);
GOCORE_API const char *gocore_crash_message(gocore_target *target);
GOCORE_API const char *gocore_crash_signature(gocore_target *target);
GOCORE_API const gocore_goroutine *gocore_crash_goroutine(gocore_target *target);
GOCORE_API const gocore_frame *gocore_crash_frame(gocore_target *target); /* the innermost user code */

/* Goroutines by id, and their frames innermost first. Each list gives NULL past its end. */

GOCORE_API const gocore_goroutine *gocore_goroutine_at(gocore_target *target, size_t index);
GOCORE_API const gocore_goroutine *gocore_goroutine_by_id(gocore_target *target, uint64_t id);
GOCORE_API uint64_t gocore_goroutine_id(const gocore_goroutine *goroutine);
GOCORE_API const char *gocore_goroutine_status(const gocore_goroutine *goroutine);
GOCORE_API const char *gocore_goroutine_wait_reason(const gocore_goroutine *goroutine); /* NULL unless it waits */
GOCORE_API bool gocore_goroutine_is_system(const gocore_goroutine *goroutine);

GOCORE_API const gocore_frame *gocore_frame_at(gocore_target *target, const gocore_goroutine *goroutine, size_t index);
/* The middle of a very deep stack is left out. This many frames are missing before the one at `index`. */
GOCORE_API uint64_t gocore_frames_elided(gocore_target *target, const gocore_goroutine *goroutine, size_t index);
GOCORE_API const char *gocore_frame_function(const gocore_frame *frame); /* NULL if unknown, as is the next */
GOCORE_API const char *gocore_frame_file(const gocore_frame *frame);
GOCORE_API int gocore_frame_line(const gocore_frame *frame); /* 0 if unknown */
GOCORE_API uint64_t gocore_frame_pc(const gocore_frame *frame);
GOCORE_API bool gocore_frame_is_inlined(const gocore_frame *frame);

#ifdef __cplusplus
}
#endif

#endif

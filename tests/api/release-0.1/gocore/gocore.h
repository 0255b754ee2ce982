/*
 * libgocore: post-mortem analysis of Go programs.
 *
 * Handles are opaque and options go by name, so a program built against this header keeps working with later releases
 * of the same major version. The library never exits and writes only where it is told to. Use it from one thread at a
 * time. Strings that it returns belong to the handle that they came from, and may hold any bytes of the target's.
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
 * `name` is a long option of the command without its dashes, or "expression" or "abi" for the operands of `print` and
 * `abi`. `value` is copied; it is NULL for an option that takes none.
 */
GOCORE_API gocore_status gocore_options_set(gocore_options *options, const char *name, const char *value,
                                            gocore_error *error);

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

/* For how long opening the target paused it; 0 for a core. */
GOCORE_API int64_t gocore_pause_ns(gocore_target *target);

/* What the results so far lack, safe to print. NULL past the last. */
GOCORE_API const char *gocore_warning(gocore_target *target, size_t index);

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

/* These write a core. Open the target with the option "purpose" set to "shrink" or to "dump". */
GOCORE_API gocore_status gocore_shrink(gocore_target *target, const gocore_options *options, gocore_error *error);
GOCORE_API gocore_status gocore_dump(gocore_target *target, const gocore_options *options, gocore_error *error);

/*
 * A summary of a running process. If standard output is a terminal it refreshes until q is pressed, and what was taken
 * from `target` before is then no longer valid.
 */
GOCORE_API gocore_status gocore_top(gocore_target *target, const gocore_options *options, gocore_error *error);

/* The verdict. What is unknown, or what no goroutine is to blame for, is NULL. */

GOCORE_API const char *gocore_crash_kind(gocore_target *target); /* "panic", "fatal", "signal" or "none" */
GOCORE_API const char *gocore_crash_message(gocore_target *target);
GOCORE_API const char *gocore_crash_signature(gocore_target *target);
GOCORE_API const gocore_goroutine *gocore_crash_goroutine(gocore_target *target);
GOCORE_API const gocore_frame *gocore_crash_frame(gocore_target *target); /* the innermost user code */

/* Goroutines by id, and their frames innermost first. Each list gives NULL past its end. */

GOCORE_API const gocore_goroutine *gocore_goroutine_at(gocore_target *target, size_t index);
GOCORE_API uint64_t gocore_goroutine_id(const gocore_goroutine *goroutine);
GOCORE_API const char *gocore_goroutine_status(const gocore_goroutine *goroutine);
GOCORE_API const char *gocore_goroutine_wait_reason(const gocore_goroutine *goroutine); /* NULL unless it waits */
GOCORE_API bool gocore_goroutine_is_system(const gocore_goroutine *goroutine);

GOCORE_API const gocore_frame *gocore_frame_at(gocore_target *target, const gocore_goroutine *goroutine, size_t index);
GOCORE_API const char *gocore_frame_function(const gocore_frame *frame); /* NULL if unknown, as is the next */
GOCORE_API const char *gocore_frame_file(const gocore_frame *frame);
GOCORE_API int gocore_frame_line(const gocore_frame *frame); /* 0 if unknown */
GOCORE_API uint64_t gocore_frame_pc(const gocore_frame *frame);
GOCORE_API bool gocore_frame_is_inlined(const gocore_frame *frame);

#ifdef __cplusplus
}
#endif

#endif

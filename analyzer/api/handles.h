/* What stands behind the public handles, and what the files of the API share. */
#pragma once

#include "analyzer/report/compose/compose.h"
#include "analyzer/report/findings/table.h"
#include "analyzer/target/open.h"
#include "corefile/base/intern.h"

#include <gocore/gocore.h>

enum goc_color_choice {
    GOC_COLOR_AUTO,
    GOC_COLOR_ALWAYS,
    GOC_COLOR_NEVER
};

enum goc_format_choice {
    GOC_FORMAT_TEXT,
    GOC_FORMAT_JSON,
    GOC_FORMAT_MARKDOWN,
    GOC_FORMAT_HTML,
    GOC_FORMAT_JSONL,
    GOC_FORMAT_TELEMETRY
};

/* One call of gocore_options_set. */
struct goc_setting {
    const struct goc_option *option;
    const char *value; /* "" for a flag */
};

/* Absent options are NULL, false or -1, unless a comment says otherwise. */
struct gocore_options {
    int64_t unused;                   /* at offset 0: it takes the values of options that have no member */
    struct goc_target_options target; /* its pid is 0 if absent */
    struct goc_report_options report;
    const char *output;
    unsigned format;  /* goc_format_choice */
    unsigned color;   /* goc_color_choice */
    unsigned fail_on; /* a bit for each of GOC_FAIL_ON_WORDS */
    bool findings_only;
    const char *base;
    int64_t budget; /* steps for one question */

    const char *export_kind; /* --to */
    bool export_text;

    const char *telemetry_config;

    const char *purpose; /* the command that a target is opened for */

    unsigned command_flags; /* goc_command_flag bits that they add */
    CF_VEC(struct goc_setting) settings;
    struct cf_arena arena;
};

struct gocore_target {
    struct goc_target *inner;
    _Atomic(struct goc_query *) base; /* of the option "base", while a question works on it */
    atomic_int cancellers;            /* calls of gocore_cancel that may still use `base` */
    /* The warnings that were handed out and the names of types that were asked for, which outlast their question. */
    struct cf_intern_table strings;
    struct cf_arena arena;
};

/* `options`, or the defaults if that is NULL. */
const gocore_options *goc_options_or_defaults(const gocore_options *options);

/* Those that open a target, with the default of --jobs filled in. */
struct goc_target_options goc_target_options_of(const gocore_options *options);

/* Drops the target's last question, and gives the new one the budget in `options`. */
void goc_begin_question(struct goc_target *target, const gocore_options *options);

/* Lets gocore_cancel reach the question that was begun on `base`, until this is called with NULL. */
void goc_share_cancelling(gocore_target *target, struct goc_query *base);

/*
 * Call it when a question has done its reading, with the `status` of that. A question that was cancelled or ran out of
 * budget fails here whatever its status, since its analyses may have gone on with less.
 */
CF_MUST enum cf_status goc_end_reading(struct goc_target *target, enum cf_status status, struct cf_error *error);

/* Ends a public call: hands over `cause`, made safe to print, or tells whether `target` (may be NULL) is partial. */
gocore_status goc_conclude(enum cf_status status, const struct cf_error *cause, const struct goc_target *target,
                           gocore_error *error);

/* Gives the caller of `call` one line, made of `format`. */
void goc_notice(const gocore_call *call, const char *format, ...) CF_PRINTF(2, 3);

/* Runs `write` on `stream`, or if that is NULL on the output that `options` name, in the format that they name. */
CF_MUST enum cf_status goc_write_output(const gocore_options *options, FILE *stream,
                                        enum cf_status (*write)(const void *subject, const struct goc_format *format,
                                                                FILE *stream, struct cf_error *error),
                                        const void *subject, struct cf_error *error);

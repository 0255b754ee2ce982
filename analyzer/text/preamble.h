/* What the runtime prints before the stacks: panics, a fatal error, a signal. */
#pragma once

#include "analyzer/snapshot/verdict.h"
#include "analyzer/text/prefixes.h"
#include "corefile/base/text.h"

struct goc_printed_panic {
    struct cf_text message; /* with its "[recovered]" */
};

struct goc_printed_signal {
    char name[24]; /* empty if there is none; a number in hex on Windows */
    bool has_pc;
    bool has_code;
    bool has_address;
    bool in_cgo;
    uint64_t code;
    uint64_t m;
    cf_addr address;
    cf_addr pc;
};

/* A zeroed one is empty. It must not be moved, since its texts point to its arena. */
struct goc_preamble {
    enum goc_crash_kind kind;
    uint64_t line;
    bool is_mid_line; /* it follows other text, so it may be a mere log message */
    bool is_served;   /* net/http recovered it */
    CF_VEC(struct goc_printed_panic) panics;
    size_t omitted_panics; /* before the last */
    struct cf_text fatal;
    struct cf_text detail;    /* the runtime's lines before a fatal error */
    struct cf_text assertion; /* the C library's last words */
    struct goc_printed_signal signal;

    struct goc_learnt_prefix prefix;
    size_t indent;
    struct cf_text *open_message; /* that further lines belong to, or NULL */
    size_t foreign_lines;         /* since its last own */
    struct cf_arena arena;
};

void goc_preamble_clear(struct goc_preamble *preamble);

static inline bool goc_preamble_is_empty(const struct goc_preamble *preamble)
{
    return preamble->line == 0;
}

/* Each of these gives whether it took the line. `text` is the line without its `indent`. */

/* An indented line of the message, whatever it looks like. */
bool goc_preamble_continue(struct goc_preamble *preamble, const char *line, size_t indent);
/* A line that starts like one of a preamble. */
bool goc_preamble_take(struct goc_preamble *preamble, const char *text, size_t indent, uint64_t number);
/* A line that is nothing else. It may hold the start of a preamble, or be more of an older release's message. */
bool goc_preamble_take_other(struct goc_preamble *preamble, const char *line, size_t indent, uint64_t number);

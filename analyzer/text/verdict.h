/* Works out from a preamble and the stacks after it what a core's verdict would be. */
#pragma once

#include "analyzer/text/dump.h"
#include "analyzer/text/preamble.h"

/* What the parser saw besides the goroutines. */
struct goc_dump_clues {
    const struct goc_preamble *preamble;
    const char *logged_value;             /* of a panic, from another field of the log entry; may be NULL */
    const struct goc_goroutine *first;    /* in the text; NULL if there is none, or if goroutine 0 led */
    const struct goc_stack *thread_stack; /* that of goroutine 0, if it led */
    bool lacks_start;
};

/* Sets the dump's kind and its verdict. */
CF_MUST enum cf_status goc_judge_dump(struct goc_dump *dump, const struct goc_dump_clues *clues);

/* Whether the goroutine wrote the dump itself, with runtime/debug or runtime/pprof. */
bool goc_prints_itself(const struct goc_stack *stack);

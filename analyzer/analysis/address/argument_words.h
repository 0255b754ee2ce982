/* The arguments of calls in a program without DWARF: their raw words, and what the pointers among them point at. */
#pragma once

#include "analyzer/analysis/heap/census.h"
#include "analyzer/snapshot/variables.h"
#include "analyzer/values/format/format.h"
#include "analyzer/values/variables/locals.h"

struct goc_word_reader {
    struct goc_target *target;
    const struct goc_census *census; /* may be NULL; it knows the types of more objects */
    const struct goc_format_limits *limits;
};

/* Of the walk's call. One that is inlined has none. */
CF_MUST enum cf_status goc_read_call_words(const struct goc_word_reader *reader, const struct goc_call_walk *walk,
                                           struct goc_call_variables *out);

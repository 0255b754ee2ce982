/* Values as text, in Go's syntax. The text is the program's data, and holds no control character but line ends. */
#pragma once

#include "analyzer/runtime/value.h"

struct goc_format_limits {
    unsigned depth;  /* levels of structs, arrays, maps and pointers */
    uint64_t length; /* elements of each array, slice, map or channel */
    uint64_t text;   /* bytes of each string or byte slice */
    size_t total;    /* bytes of output, after which nothing more is opened */
    size_t width;    /* what is wider is broken into lines; 0 for one line */
    bool name_type;  /* as for a value in an interface: int(5), not 5 */
};

/* For a value that shares its line with others. */
extern const struct goc_format_limits goc_brief_limits;

/* Never NULL: what cannot be read says so in place. */
const char *goc_format_value(struct goc_runtime *rt, struct cf_arena *arena, struct goc_value value,
                             const struct goc_format_limits *limits);

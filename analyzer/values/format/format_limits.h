/* How much of a value is shown, and how. */
#pragma once

#include "corefile/base/status.h"

/* What the reader knows of a value's type from its surroundings. */
enum goc_typing {
    GOC_TYPE_DECLARED, /* a field or a variable: only composite values name their type */
    GOC_TYPE_IMPLIED,  /* an element: as in Go's literals, nothing does */
    GOC_TYPE_UNKNOWN,  /* in an interface: all but plain strings and booleans do */
};

struct goc_format_limits {
    unsigned depth;  /* levels of structs, arrays, maps and pointers */
    uint64_t length; /* elements of each array, slice, map or channel */
    uint64_t text;   /* bytes of each string or byte slice */
    size_t total;    /* bytes of output, after which nothing more is opened */
    size_t width;    /* what is wider is broken into lines; 0 for one line */
    enum goc_typing typing;
    bool as_structs; /* library types are shown by their fields, not as what they stand for */
    bool conceals;   /* the values of headers and fields that hold credentials are left out */
};

/* Symbolic values: a machine word as an expression of the source, such as `o.Customer` or `&rows[i]`. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

enum goc_symbolic_form {
    GOC_SYMBOLIC_UNKNOWN,
    GOC_SYMBOLIC_CONSTANT, /* `offset` */
    GOC_SYMBOLIC_CONTENTS, /* the word `offset` bytes into `text`, which is of `type` */
    GOC_SYMBOLIC_ADDRESS,  /* the address of that word */
    GOC_SYMBOLIC_ELEMENTS, /* `offset` bytes past the first element of the slice `text`; `type` is the element's */
};

struct goc_symbolic {
    enum goc_symbolic_form form;
    const char *text;
    const struct goc_type *type;
    int64_t offset;
    const char *pointer; /* the expression that an address was computed from, if that can be nil */
    const struct goc_type *pointer_type;
};

/* Each gives GOC_SYMBOLIC_UNKNOWN where the types do not allow it. */

/* The same contents, as the innermost field or element that holds them. */
struct goc_symbolic goc_symbolic_narrow(struct goc_runtime *rt, struct goc_symbolic contents);
struct goc_symbolic goc_symbolic_add(struct goc_runtime *rt, struct goc_symbolic word, int64_t offset);
struct goc_symbolic goc_symbolic_load(struct goc_runtime *rt, struct goc_symbolic address);
/* The word `offset` bytes into the element that the text `index` selects. */
struct goc_symbolic goc_symbolic_index(struct goc_runtime *rt, struct goc_symbolic address, const char *index,
                                       int64_t offset);

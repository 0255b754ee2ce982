/* What a machine word is, in the source's terms. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

enum goc_form {
    GOC_MEANS_NOTHING,
    GOC_MEANS_CONSTANT, /* `offset` */
    GOC_MEANS_CONTENTS, /* the word `offset` bytes into `text`, which is of `type` */
    GOC_MEANS_ADDRESS,  /* the address of that word */
    GOC_MEANS_ELEMENTS, /* `offset` bytes past the first element of the slice `text`; `type` is the element's */
};

struct goc_meaning {
    enum goc_form form;
    const char *text;
    const struct goc_type *type;
    int64_t offset;
    const char *pointer; /* the expression that an address was computed from, if that can be nil */
    const struct goc_type *pointer_type;
};

/* Each gives GOC_MEANS_NOTHING where the types do not allow it. */

/* The same contents, as the innermost field or element that holds them. */
struct goc_meaning goc_meaning_narrow(struct goc_runtime *rt, struct goc_meaning contents);
struct goc_meaning goc_meaning_add(struct goc_runtime *rt, struct goc_meaning word, int64_t offset);
struct goc_meaning goc_meaning_load(struct goc_runtime *rt, struct goc_meaning address);
/* The word `offset` bytes into the element that the text `index` selects. */
struct goc_meaning goc_meaning_index(struct goc_runtime *rt, struct goc_meaning address, const char *index,
                                     int64_t offset);

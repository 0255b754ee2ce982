/* A panic's value, and the errors that it wraps. */
#pragma once

#include "analyzer/runtime/access/value.h"

struct goc_error_link {
    struct goc_value value;
    unsigned depth;      /* how many errors wrap it */
    const char *message; /* NULL unless its Error method is one whose result is known */
    const char *text;    /* the value, once the chain is formatted */
    const char *outline; /* a shorter form, once the chain is outlined */
    bool only_wraps;     /* it holds nothing but a message and other errors */
};

struct goc_error_chain {
    CF_VEC(struct goc_error_link) links; /* the value itself, then depth first; empty if it is nil or unreadable */
    bool branches;                       /* some error wraps several */
    bool told_by_message;                /* the value is a plain string or number, or one of the runtime's own errors */
};

/* For the interface{} at `eface`. */
CF_MUST enum cf_status goc_read_error_chain(struct goc_runtime *rt, cf_addr eface, struct goc_error_chain *out);

/* Sets each link's `text` to a literal with its type. */
void goc_format_links(struct goc_runtime *rt, struct goc_error_chain *chain);

/* Sets `outline`: the same without the types, and without what the next link shows. One that only wraps gets none. */
void goc_outline_links(struct goc_runtime *rt, struct goc_error_chain *chain);

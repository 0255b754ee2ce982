/* Which pointer was nil or wild, and what the code wanted from it. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"

enum goc_nil_use {
    GOC_NIL_CHECKED, /* the compiler's own test, ahead of a use that is not known */
    GOC_NIL_READ,
    GOC_NIL_WRITTEN,
    GOC_NIL_CALLED, /* a func, or a method of an interface */
};

struct goc_nil_pointer {
    const char *expression;  /* "o.Customer.Address" */
    const char *alternative; /* the same through another variable, if DWARF names two; else NULL */
    bool ambiguous;          /* that is as likely to be the right one */
    const struct goc_type *type;
    const char *field; /* ".Zip", ".Rows[2]"; NULL if none or unknown */
    enum goc_nil_use use;
};

/* False unless the verdict is a memory fault, and the code and DWARF leave no doubt. */
bool goc_find_faulting_pointer(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_nil_pointer *out);

/* The same for an assignment to an entry of a nil map. */
bool goc_find_nil_map(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_nil_pointer *out);

/* Keeps the one of the two expressions that the source line has, if it has just one. */
void goc_choose_expression(struct goc_nil_pointer *pointer, const char *line);

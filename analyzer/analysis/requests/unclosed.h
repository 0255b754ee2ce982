/* Whoever forgot to close something has long returned, so only the program's code can suggest who it was. */
#pragma once

#include "analyzer/runtime/access/value.h"

enum goc_closable {
    GOC_CLOSABLE_ROWS,
    GOC_CLOSABLE_BODY
};

typedef CF_VEC(const struct goc_location *) goc_location_vec;

/* The calls that open one, in those functions of the main module that have no call to close one. */
CF_MUST enum cf_status goc_find_unclosed(struct goc_runtime *rt, enum goc_closable what, goc_location_vec *out);

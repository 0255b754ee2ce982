/* The arguments and locals of one call, with their values as text. */
#pragma once

#include "corefile/base/arena.h"

struct goc_shown_variable {
    const char *name;
    const char *type;
    const char *short_type; /* without the paths of packages */
    const char *text;       /* NULL if it is unavailable */
    const char *kind;       /* "argument", "result" or "local" */
    bool shadowed;
};

struct goc_call_variables {
    bool known; /* false for C, without DWARF, and where the frame cannot be found */
    CF_VEC(struct goc_shown_variable) all;
};

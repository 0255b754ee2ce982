/* The arguments and locals of one call, with their values as text. */
#pragma once

#include "corefile/base/arena.h"

struct goc_shown_variable {
    const char *name;
    const char *type;
    const char *short_type; /* without the paths of packages */
    const char *text;       /* NULL if it is unavailable */
    const char *kind;       /* "argument", "result" or "local" */
    const char *recovered;  /* "passed" or "guessed", if DWARF has no place for it; else NULL */
    bool shadowed;
};

/* What an argument's word points at, in a program without DWARF. */
struct goc_typed_word {
    uint64_t value;
    const char *what; /* a type, or a phrase; it holds none of the program's data */
    const char *text; /* the value, where its type is known; else NULL */
    bool guessed;     /* the word may not be the argument's */
};

struct goc_call_variables {
    bool known; /* false for C, without DWARF, and where the frame cannot be found */
    CF_VEC(struct goc_shown_variable) all;
    const char *words; /* without DWARF: the arguments as the traceback prints them; NULL if there are none */
    CF_VEC(struct goc_typed_word) pointers;
};

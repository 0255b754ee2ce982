/* Parses the expressions of `print` and `objects`. */
#pragma once

#include "analyzer/values/expr/tree.h"

struct goc_syntax {
    struct cf_arena *arena;
    struct cf_error *error;
    /*
     * In a.b/c.d, the slash may divide or be part of an import path, and so may - and %. This says whether the first
     * `length` bytes of `text` are a variable, so that an operator follows. If it is NULL, none are.
     */
    bool (*is_variable)(const void *context, const char *text, size_t length);
    const void *context;
    bool is_list; /* expressions are separated by commas, and linked by `next` */
};

/* CF_USAGE if `source` is no expression. */
CF_MUST enum cf_status goc_parse_expression(const struct goc_syntax *syntax, const char *source, struct goc_expr **out);

/* "+", "hasPrefix", ... */
const char *goc_operator_name(enum goc_operator op);

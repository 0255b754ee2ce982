/* The expressions of `gocore print`, parsed. */
#pragma once

#include "corefile/base/arena.h"
#include "corefile/base/bytes.h"

enum goc_operation {
    GOC_EXPR_NAME,    /* `text`, such as net/http.DefaultClient.Timeout: only the target knows where fields begin */
    GOC_EXPR_INTEGER, /* `number`, and whether it is `negative` */
    GOC_EXPR_STRING,  /* `text` */
    GOC_EXPR_FIELD,   /* operand.text */
    GOC_EXPR_INDEX,   /* operand[first] */
    GOC_EXPR_SLICE,   /* operand[first:second], where either may be NULL */
    GOC_EXPR_ASSERT,  /* operand.(text) */
    GOC_EXPR_CONVERT, /* (text)(operand) */
    GOC_EXPR_DEREFERENCE,
    GOC_EXPR_ADDRESS,
    GOC_EXPR_LEN,
    GOC_EXPR_CAP,
};

struct goc_expr {
    enum goc_operation operation;
    const char *text;
    size_t text_size;
    uint64_t number; /* in two's complement */
    bool negative;
    const struct goc_expr *operand;
    const struct goc_expr *first;
    const struct goc_expr *second;
};

/* CF_USAGE if `source` is no expression. */
CF_MUST enum cf_status goc_parse_expression(const char *source, struct cf_arena *arena, struct cf_error *error,
                                            const struct goc_expr **out);

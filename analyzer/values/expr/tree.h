/* Expressions as trees. */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "corefile/base/pattern.h"

enum goc_operator {
    GOC_OR,
    GOC_AND,
    GOC_EQUAL,
    GOC_NOT_EQUAL,
    GOC_LESS,
    GOC_LESS_EQUAL,
    GOC_GREATER,
    GOC_GREATER_EQUAL,
    GOC_ADD,
    GOC_SUBTRACT,
    GOC_BIT_OR,
    GOC_BIT_XOR,
    GOC_MULTIPLY,
    GOC_DIVIDE,
    GOC_REMAINDER,
    GOC_SHIFT_LEFT,
    GOC_SHIFT_RIGHT,
    GOC_BIT_AND,
    GOC_BIT_CLEAR,
    /* These are written as calls. */
    GOC_HAS_PREFIX,
    GOC_HAS_SUFFIX,
    GOC_CONTAINS,
    GOC_MATCHES,
};

enum goc_scalar_kind {
    GOC_SCALAR_NIL,
    GOC_SCALAR_BOOL,
    GOC_SCALAR_INTEGER, /* pointers too */
    GOC_SCALAR_FLOAT,
    GOC_SCALAR_STRING,
    GOC_SCALAR_LIST,  /* a composite literal */
    GOC_SCALAR_OTHER, /* a value of the target that is none of these */
};

/* What operators take and give: a value that has been read, or a constant. */
struct goc_scalar {
    enum goc_scalar_kind kind;
    bool is_unsigned;
    const struct goc_type *type; /* NULL for an untyped constant */
    union {
        uint64_t bits; /* in two's complement; 0 or 1 for a boolean */
        double real;
        struct cf_bytes text;
        struct {
            const struct goc_scalar_item *items;
            size_t count;
        } list;
        struct goc_value value;
    };
};

struct goc_scalar_item {
    const char *field; /* NULL if it goes by position */
    struct goc_scalar scalar;
};

enum goc_operation {
    GOC_EXPR_NAME,     /* `text`, such as net/http.DefaultClient.Timeout: only the target knows where fields begin */
    GOC_EXPR_CONSTANT, /* `constant` */
    GOC_EXPR_FIELD,    /* operand.text */
    GOC_EXPR_INDEX,    /* operand[first], or its first element if that is NULL */
    GOC_EXPR_ANY_KEY,  /* operand[key], as reports write it */
    GOC_EXPR_SPARE,    /* operand[beyond len], likewise */
    GOC_EXPR_SLICE,    /* operand[first:second], where either may be NULL */
    GOC_EXPR_ASSERT,   /* operand.(text) */
    GOC_EXPR_CONVERT,  /* (text)(operand) */
    GOC_EXPR_DEREFERENCE,
    GOC_EXPR_ADDRESS,
    GOC_EXPR_LEN,
    GOC_EXPR_CAP,
    GOC_EXPR_NOT,
    GOC_EXPR_BINARY,  /* first `op` second */
    GOC_EXPR_LITERAL, /* text{first, ...}, linked by `next`. Only an interface looks at the type, if there is one */

    /* Binding turns each name into one of these, or a constant, and the fields after it. */
    GOC_EXPR_VARIABLE, /* `value` */
    GOC_EXPR_SUBJECT,  /* the part of type `type` at `offset` in the evaluator's subject */
};

struct goc_expr {
    enum goc_operation operation;
    const char *text;
    struct goc_expr *operand;
    struct goc_expr *first;
    struct goc_expr *second;
    enum goc_operator op;
    struct goc_scalar constant;

    struct goc_expr *next; /* in a literal or a list */
    const char *label;     /* there: the field that it is for, or else its source text */

    /* Set by binding. */
    struct goc_value value;
    const struct goc_type *type; /* also of a conversion */
    uint64_t offset;
    struct cf_pattern *pattern;
};

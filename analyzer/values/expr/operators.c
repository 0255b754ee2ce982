#include "analyzer/values/expr/operators.h"

#include "analyzer/values/expr/compare.h"
#include "analyzer/values/expr/expression.h"
#include "analyzer/values/expr/scalar.h"

static enum cf_status compare(enum goc_operator op, struct goc_scalar *a, const struct goc_scalar *b)
{
    int order = 0;
    CF_TRY(a->kind != GOC_SCALAR_BOOL ? goc_order(a, b, &order) : CF_INVALID);
    *a = goc_bool_scalar(order == 0  ? op == GOC_LESS_EQUAL || op == GOC_GREATER_EQUAL
                         : order < 0 ? op == GOC_LESS || op == GOC_LESS_EQUAL
                                     : order != GOC_UNORDERED && (op == GOC_GREATER || op == GOC_GREATER_EQUAL));
    return CF_OK;
}

static enum cf_status compute_float(enum goc_operator op, struct goc_scalar *a, const struct goc_scalar *b)
{
    if (op != GOC_ADD && op != GOC_SUBTRACT && op != GOC_MULTIPLY && op != GOC_DIVIDE)
        return CF_INVALID;
    double x = goc_real_of(a);
    double y = goc_real_of(b);
    double real = op == GOC_ADD ? x + y : op == GOC_SUBTRACT ? x - y : op == GOC_MULTIPLY ? x * y : x / y;
    const struct goc_type *type = a->kind == GOC_SCALAR_FLOAT && a->type != NULL ? a->type
                                  : b->kind == GOC_SCALAR_FLOAT                  ? b->type
                                                                                 : NULL;
    *a = (struct goc_scalar){ GOC_SCALAR_FLOAT, .type = type,
                              .real = type != NULL && type->size == 4 ? (float)real : real };
    return CF_OK;
}

/* It truncates towards zero. Signed division would trap on the smallest number over -1. */
static uint64_t divide(enum goc_operator op, const struct goc_scalar *a, const struct goc_scalar *b)
{
    uint64_t x = goc_is_negative(a) ? -a->bits : a->bits;
    uint64_t y = goc_is_negative(b) ? -b->bits : b->bits;
    if (op == GOC_REMAINDER)
        return goc_is_negative(a) ? -(x % y) : x % y;
    return goc_is_negative(a) != goc_is_negative(b) ? -(x / y) : x / y;
}

static uint64_t compute_bits(enum goc_operator op, const struct goc_scalar *a, const struct goc_scalar *b)
{
    uint64_t x = a->bits;
    uint64_t y = b->bits;
    uint64_t sign = goc_is_negative(a) ? UINT64_MAX : 0;
    switch (op) {
    case GOC_ADD:
        return x + y;
    case GOC_SUBTRACT:
        return x - y;
    case GOC_MULTIPLY:
        return x * y;
    case GOC_BIT_OR:
        return x | y;
    case GOC_BIT_XOR:
        return x ^ y;
    case GOC_BIT_AND:
        return x & y;
    case GOC_BIT_CLEAR:
        return x & ~y;
    case GOC_SHIFT_LEFT:
        return y < 64 ? x << y : 0;
    case GOC_SHIFT_RIGHT:
        return y < 64 ? ((x ^ sign) >> y) ^ sign : sign;
    default:
        return divide(op, a, b);
    }
}

/* The result wraps in its type, as in Go. Where Go would refuse two different types, it takes the wider. */
static enum cf_status compute_integer(const struct goc_evaluator *e, enum goc_operator op, struct goc_scalar *a,
                                      const struct goc_scalar *b)
{
    bool shifts = op == GOC_SHIFT_LEFT || op == GOC_SHIFT_RIGHT;
    if (shifts ? goc_is_negative(b) : b->bits == 0 && (op == GOC_DIVIDE || op == GOC_REMAINDER))
        return cf_fail(e->error, CF_NOT_FOUND, "%s", shifts ? "the shift is negative" : "division by zero");
    const struct goc_type *type = a->type;
    if (!shifts && b->type != NULL && (type == NULL || b->type->size > type->size))
        type = b->type;
    if ((a->type != NULL && a->type->kind > GOC_KIND_UINTPTR) || (b->type != NULL && b->type->kind > GOC_KIND_UINTPTR))
        return CF_INVALID;
    uint64_t bits = compute_bits(op, a, b);
    bool is_unsigned = type != NULL
                           ? !goc_is_signed(type->kind)
                           : a->is_unsigned || (op == GOC_SHIFT_LEFT && !goc_is_negative(a) && bits > INT64_MAX);
    if (type != NULL && type->size < sizeof bits)
        bits = is_unsigned ? bits & ~(UINT64_MAX << 8 * type->size) : (uint64_t)cf_sign_extend(bits, type->size);
    *a = (struct goc_scalar){ GOC_SCALAR_INTEGER, is_unsigned, type, .bits = bits };
    return CF_OK;
}

static enum cf_status concatenate(const struct goc_evaluator *e, struct goc_scalar *a, struct cf_bytes more)
{
    uint8_t *bytes = cf_arena_alloc(e->arena, 1, a->text.size + more.size + 1);
    if (bytes == NULL)
        return CF_NO_MEMORY;
    memcpy(bytes, a->text.data, a->text.size);
    memcpy(bytes + a->text.size, more.data, more.size);
    a->text = (struct cf_bytes){ bytes, a->text.size + more.size };
    return CF_OK;
}

/* Of a string, or of a slice or array of bytes. */
static enum cf_status read_text(const struct goc_scalar *scalar, struct cf_bytes *out)
{
    if (scalar->kind == GOC_SCALAR_STRING) {
        *out = scalar->text;
        return CF_OK;
    }
    struct goc_elements elements;
    CF_TRY(scalar->kind == GOC_SCALAR_OTHER ? goc_read_elements(scalar->value, &elements) : CF_INVALID);
    return elements.first.type->kind == GOC_KIND_UINT8 ? goc_read_bytes(elements.first, elements.count, out)
                                                       : CF_INVALID;
}

static enum cf_status search(const struct goc_expr *expr, struct goc_scalar *a, const struct goc_scalar *b)
{
    struct cf_bytes text;
    struct cf_bytes part;
    CF_TRY(read_text(a, &text));
    CF_TRY(read_text(b, &part));
    bool found = false;
    if (expr->op == GOC_MATCHES)
        CF_TRY(cf_pattern_search(expr->pattern, text, &found));
    else if (expr->op == GOC_CONTAINS)
        found = memmem(text.data, text.size, part.data, part.size) != NULL;
    else if (part.size <= text.size)
        found = memcmp(text.data + (expr->op == GOC_HAS_SUFFIX ? text.size - part.size : 0), part.data, part.size) == 0;
    *a = goc_bool_scalar(found);
    return CF_OK;
}

static enum cf_status operate(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_scalar *a,
                              struct goc_scalar *b)
{
    enum goc_operator op = expr->op;
    if (op == GOC_EQUAL || op == GOC_NOT_EQUAL) {
        bool equal = false;
        CF_TRY(goc_equal(a, b, &equal));
        *a = goc_bool_scalar(equal == (op == GOC_EQUAL));
        return CF_OK;
    }
    CF_TRY(goc_open_scalar(a));
    CF_TRY(goc_open_scalar(b));
    if (op <= GOC_GREATER_EQUAL)
        return compare(op, a, b);
    if (op >= GOC_HAS_PREFIX)
        return search(expr, a, b);
    if (a->kind == GOC_SCALAR_STRING && b->kind == GOC_SCALAR_STRING && op == GOC_ADD)
        return concatenate(e, a, b->text);
    if (a->kind == GOC_SCALAR_INTEGER && b->kind == GOC_SCALAR_INTEGER)
        return compute_integer(e, op, a, b);
    return goc_is_number(a) && goc_is_number(b) ? compute_float(op, a, b) : CF_INVALID;
}

enum cf_status goc_operate(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_scalar *a,
                           struct goc_scalar *b)
{
    enum cf_status status = operate(e, expr, a, b);
    if (status == CF_OK || status == CF_NOT_FOUND)
        return status;
    if (status == CF_INVALID)
        return cf_fail(e->error, status, "%s does not take a %s and a %s", goc_operator_name(expr->op),
                       goc_scalar_type_name(a), goc_scalar_type_name(b));
    return cf_fail(e->error, status, "cannot work out %s: %s", goc_operator_name(expr->op), cf_status_text(status));
}

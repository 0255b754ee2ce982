#include "analyzer/values/expr/evaluate.h"

#include "analyzer/values/expr/operators.h"
#include "analyzer/values/expr/scalar.h"
#include "analyzer/values/expr/steps.h"
#include "analyzer/values/expr/type_name.h"

enum cf_status goc_evaluate_bool(const struct goc_evaluator *e, const struct goc_expr *expr, bool *out)
{
    struct goc_scalar scalar;
    CF_TRY(goc_evaluate_scalar(e, expr, &scalar));
    if (scalar.kind != GOC_SCALAR_BOOL)
        return cf_fail(e->error, CF_INVALID, "a %s is no condition; compare it, as in x > 0 or p != nil",
                       goc_scalar_type_name(&scalar));
    *out = scalar.bits != 0;
    return CF_OK;
}

static enum cf_status evaluate_binary(const struct goc_evaluator *e, const struct goc_expr *expr,
                                      struct goc_scalar *out)
{
    if (expr->op == GOC_AND || expr->op == GOC_OR) {
        bool truth = false;
        CF_TRY(goc_evaluate_bool(e, expr->first, &truth));
        CF_TRY(truth == (expr->op == GOC_AND) ? goc_evaluate_bool(e, expr->second, &truth) : CF_OK);
        *out = goc_bool_scalar(truth);
        return CF_OK;
    }
    struct goc_scalar second;
    CF_TRY(goc_evaluate_scalar(e, expr->first, out));
    CF_TRY(goc_evaluate_scalar(e, expr->second, &second));
    return goc_operate(e, expr, out, &second);
}

static enum cf_status evaluate_literal(const struct goc_evaluator *e, const struct goc_expr *expr,
                                       struct goc_scalar *out)
{
    CF_VEC(struct goc_scalar_item) items = { 0 };
    for (const struct goc_expr *item = expr->first; item != NULL; item = item->next) {
        struct goc_scalar scalar;
        CF_TRY(goc_evaluate_scalar(e, item, &scalar));
        CF_TRY(CF_PUSH(e->arena, &items, (struct goc_scalar_item){ item->label, scalar }));
    }
    *out = (struct goc_scalar){ GOC_SCALAR_LIST, .type = expr->type, .list = { items.items, items.len } };
    return CF_OK;
}

enum cf_status goc_evaluate_scalar(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_scalar *out)
{
    struct goc_value value;
    bool truth = false;
    switch (expr->operation) {
    case GOC_EXPR_CONSTANT:
        *out = expr->constant;
        return CF_OK;
    case GOC_EXPR_BINARY:
        return evaluate_binary(e, expr, out);
    case GOC_EXPR_LITERAL:
        return evaluate_literal(e, expr, out);
    case GOC_EXPR_NOT:
        CF_TRY(goc_evaluate_bool(e, expr->operand, &truth));
        *out = goc_bool_scalar(!truth);
        return CF_OK;
    case GOC_EXPR_LEN:
    case GOC_EXPR_CAP:
        *out = (struct goc_scalar){ GOC_SCALAR_INTEGER };
        out->type = goc_default_type(out);
        CF_TRY(goc_evaluate(e, expr->operand, &value));
        return goc_measure(e, expr, value, &out->bits);
    default:
        CF_TRY(goc_evaluate(e, expr, &value));
        return goc_explain(e, goc_read_scalar(value, out), value.type);
    }
}

static enum cf_status evaluate_brackets(const struct goc_evaluator *e, const struct goc_expr *expr,
                                        struct goc_value *value)
{
    struct goc_scalar first;
    struct goc_scalar second;
    CF_TRY(expr->first != NULL ? goc_evaluate_scalar(e, expr->first, &first) : CF_OK);
    CF_TRY(expr->second != NULL ? goc_evaluate_scalar(e, expr->second, &second) : CF_OK);
    if (expr->operation == GOC_EXPR_INDEX)
        return goc_index_value(e, expr->first != NULL ? &first : NULL, value);
    return goc_slice_value(e, expr->first != NULL ? &first : NULL, expr->second != NULL ? &second : NULL, value);
}

static enum cf_status evaluate_step(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *value)
{
    CF_TRY(goc_evaluate(e, expr->operand, value));
    switch (expr->operation) {
    case GOC_EXPR_FIELD:
        return goc_select_field(e, expr->text, value);
    case GOC_EXPR_ASSERT:
        return goc_assert_type(e, expr, value);
    case GOC_EXPR_CONVERT:
        return goc_convert(e, expr, value);
    case GOC_EXPR_DEREFERENCE:
        return goc_dereference(e, value);
    case GOC_EXPR_ANY_KEY:
        return goc_first_key(e, value);
    case GOC_EXPR_SPARE:
        return goc_first_spare_element(e, value);
    case GOC_EXPR_ADDRESS:
        if (!goc_has_address(*value))
            return cf_fail(e->error, CF_INVALID, "the %s has no address: it is not in one place", value->type->name);
        return goc_make_value(e, goc_pointer_to(e->rt, e->arena, value->type), &(uint64_t){ value->addr }, 1, value);
    default:
        return evaluate_brackets(e, expr, value);
    }
}

enum cf_status goc_evaluate(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *out)
{
    struct goc_scalar scalar;
    switch (expr->operation) {
    case GOC_EXPR_VARIABLE:
        *out = expr->value;
        return CF_OK;
    case GOC_EXPR_SUBJECT:
        *out = goc_value_part(e->subject, expr->type, expr->offset);
        return CF_OK;
    case GOC_EXPR_CONSTANT:
    case GOC_EXPR_BINARY:
    case GOC_EXPR_LITERAL:
    case GOC_EXPR_NOT:
    case GOC_EXPR_LEN:
    case GOC_EXPR_CAP:
        CF_TRY(goc_evaluate_scalar(e, expr, &scalar));
        return goc_scalar_value(e, &scalar, out);
    default:
        return evaluate_step(e, expr, out);
    }
}

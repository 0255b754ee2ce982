#include "analyzer/values/expr/compare.h"

#include "analyzer/values/expr/scalar.h"
#include "corefile/base/limits.h"

#include <math.h>

static enum cf_status equal(const struct goc_scalar *a, const struct goc_scalar *b, int depth, bool *out);

/* A constant is rounded to the type of the other operand, so that a float32 can equal 0.1. */
static double real_beside(const struct goc_scalar *number, const struct goc_scalar *other)
{
    bool narrow = number->type == NULL && other->type != NULL && other->type->kind == GOC_KIND_FLOAT32;
    return narrow ? (float)goc_real_of(number) : goc_real_of(number);
}

enum cf_status goc_order(const struct goc_scalar *a, const struct goc_scalar *b, int *out)
{
    if (a->kind == b->kind && (a->kind == GOC_SCALAR_INTEGER || a->kind == GOC_SCALAR_BOOL)) {
        bool negative = goc_is_negative(a);
        *out = negative != goc_is_negative(b) ? (negative ? -1 : 1) : CF_ORDER(a->bits, b->bits);
    } else if (goc_is_number(a) && goc_is_number(b)) {
        double x = real_beside(a, b);
        double y = real_beside(b, a);
        *out = isnan(x) || isnan(y) ? GOC_UNORDERED : CF_ORDER(x, y);
    } else if (a->kind == GOC_SCALAR_STRING && b->kind == GOC_SCALAR_STRING) {
        int order = memcmp(a->text.data, b->text.data, CF_MIN(a->text.size, b->text.size));
        *out = order != 0 ? CF_ORDER(order, 0) : CF_ORDER(a->text.size, b->text.size);
    } else {
        return CF_INVALID;
    }
    return CF_OK;
}

/* The fields of a struct, the elements of an array, or the halves of a complex number; 0 for other types. */
static uint64_t part_count(const struct goc_type *type)
{
    if (type->kind == GOC_KIND_COMPLEX64 || type->kind == GOC_KIND_COMPLEX128)
        return 2;
    if (type->kind == GOC_KIND_ARRAY)
        return goc_type_parts(type)->length;
    return type->kind == GOC_KIND_STRUCT ? goc_type_parts(type)->field_count : 0;
}

static bool has_parts(const struct goc_scalar *scalar)
{
    return scalar->kind == GOC_SCALAR_OTHER && scalar->type->kind != GOC_KIND_SLICE &&
           scalar->type->kind != GOC_KIND_INTERFACE && scalar->type->kind != GOC_KIND_INVALID;
}

static enum cf_status read_part(struct goc_value value, uint64_t index, struct goc_scalar *out)
{
    static const struct goc_type halves[] = { { "float32", GOC_KIND_FLOAT32, .size = 4 },
                                              { "float64", GOC_KIND_FLOAT64, .size = 8 } };
    CF_TRY(goc_spend(value.rt->query, 1));
    if (value.type->kind == GOC_KIND_ARRAY)
        return goc_read_scalar(goc_index(value, index), out);
    if (value.type->kind == GOC_KIND_STRUCT) {
        const struct goc_field *field = &goc_type_parts(value.type)->fields[index];
        return goc_read_scalar(goc_value_part(value, field->type, field->offset), out);
    }
    const struct goc_type *half = &halves[value.type->kind == GOC_KIND_COMPLEX128];
    return goc_read_scalar(goc_value_part(value, half, index * half->size), out);
}

/* What a literal leaves out is the zero value. */
static struct goc_scalar zero_like(const struct goc_scalar *scalar)
{
    if (scalar->kind == GOC_SCALAR_STRING)
        return (struct goc_scalar){ GOC_SCALAR_STRING, .text = { (const uint8_t *)"", 0 } };
    if (scalar->kind == GOC_SCALAR_OTHER)
        return (struct goc_scalar){ has_parts(scalar) ? GOC_SCALAR_LIST : GOC_SCALAR_NIL, .list = { 0 } };
    return (struct goc_scalar){ scalar->kind, .bits = 0 };
}

/* NULL if the literal has nothing for that part. */
static const struct goc_scalar *item_for(const struct goc_scalar *literal, const struct goc_type *type, uint64_t index)
{
    const char *name = type->kind == GOC_KIND_STRUCT ? goc_type_parts(type)->fields[index].name : "";
    for (size_t i = 0; i < literal->list.count; i++) {
        const struct goc_scalar_item *item = &literal->list.items[i];
        if (item->field != NULL ? strcmp(item->field, name) == 0 : i == index)
            return &item->scalar;
    }
    return NULL;
}

/* Whether the type has a part for each item. A misspelled field must not pass for a difference. */
static bool fits(const struct goc_scalar *literal, const struct goc_type *type)
{
    size_t used = 0;
    uint64_t parts = type->kind == GOC_KIND_STRUCT ? part_count(type) : CF_MIN(part_count(type), literal->list.count);
    for (uint64_t i = 0; i < parts; i++)
        used += item_for(literal, type, i) != NULL;
    return used == literal->list.count;
}

/* `b` is a literal, or has the type of `a`. */
static enum cf_status equal_parts(const struct goc_scalar *a, const struct goc_scalar *b, int depth, bool *out)
{
    if (b->kind == GOC_SCALAR_LIST && !fits(b, a->type))
        return CF_INVALID;
    *out = true;
    for (uint64_t i = 0; *out && i < part_count(a->type); i++) {
        struct goc_scalar x;
        struct goc_scalar y;
        CF_TRY(read_part(a->value, i, &x));
        const struct goc_scalar *item = b->kind == GOC_SCALAR_LIST ? item_for(b, a->type, i) : NULL;
        if (b->kind == GOC_SCALAR_LIST)
            y = item != NULL ? *item : zero_like(&x);
        else
            CF_TRY(read_part(b->value, i, &y));
        CF_TRY(equal(&x, &y, depth + 1, out));
    }
    return CF_OK;
}

static enum cf_status is_nil(const struct goc_scalar *scalar, bool *out)
{
    uint64_t word = 0;
    enum goc_kind kind = scalar->type != NULL ? scalar->type->kind : GOC_KIND_INVALID;
    if (kind == GOC_KIND_SLICE || kind == GOC_KIND_INTERFACE)
        CF_TRY(goc_read_word(scalar->value, 0, &word));
    else if (scalar->kind == GOC_SCALAR_INTEGER && kind > GOC_KIND_ARRAY)
        word = scalar->bits;
    else if (scalar->kind != GOC_SCALAR_NIL)
        return CF_INVALID;
    *out = word == 0;
    return CF_OK;
}

/* An interface equals nothing of another type, and it is no error to ask. */
static enum cf_status equal_to_interface(struct goc_scalar a, struct goc_scalar b, int depth, bool *out)
{
    enum cf_status a_status = goc_open_scalar(&a);
    enum cf_status b_status = goc_open_scalar(&b);
    CF_TRY(a_status == CF_NIL ? CF_OK : a_status);
    CF_TRY(b_status == CF_NIL ? CF_OK : b_status);
    *out = a_status == CF_NIL && b_status == CF_NIL;
    if (a_status == CF_NIL || b_status == CF_NIL || (b.type != NULL && strcmp(a.type->name, b.type->name) != 0))
        return CF_OK;
    enum cf_status status = equal(&a, &b, depth + 1, out);
    *out &= status == CF_OK;
    return status == CF_INVALID ? CF_OK : status;
}

static bool is_interface(const struct goc_scalar *scalar)
{
    return scalar->kind == GOC_SCALAR_OTHER && scalar->type->kind == GOC_KIND_INTERFACE;
}

static enum cf_status equal(const struct goc_scalar *a, const struct goc_scalar *b, int depth, bool *out)
{
    if (depth > CF_MAX_NESTING)
        return CF_LIMIT;
    if (a->kind == GOC_SCALAR_NIL || b->kind == GOC_SCALAR_NIL)
        return is_nil(a->kind == GOC_SCALAR_NIL ? b : a, out);
    if (is_interface(a) || is_interface(b))
        return is_interface(a) ? equal_to_interface(*a, *b, depth, out) : equal_to_interface(*b, *a, depth, out);
    if (has_parts(a) && (b->kind == GOC_SCALAR_LIST || (has_parts(b) && a->type == b->type)))
        return equal_parts(a, b, depth, out);
    if (has_parts(b) && a->kind == GOC_SCALAR_LIST)
        return equal_parts(b, a, depth, out);
    int order = 0;
    CF_TRY(goc_order(a, b, &order));
    *out = order == 0;
    return CF_OK;
}

enum cf_status goc_equal(const struct goc_scalar *a, const struct goc_scalar *b, bool *out)
{
    return equal(a, b, 0, out);
}

/* Expressions, the steps from value to value, and reading them. */
#include "analyzer/analysis/print/print.h"
#include "analyzer/api/value_handle.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/values/expr/bind.h"
#include "analyzer/values/expr/evaluate.h"
#include "analyzer/values/expr/scalar.h"
#include "analyzer/values/expr/steps.h"
#include "analyzer/values/format/literal.h"
#include "corefile/base/guard.h"
#include "corefile/base/limits.h"

#include <inttypes.h>

enum {
    MAX_FORMATTED = 1 << 20
};

gocore_code gocore_read(gocore_target *target, uint64_t address, void *buffer, size_t size, gocore_error *error)
{
    const struct cf_process *process = target->inner->process;
    enum cf_status status = process != NULL ? cf_mem_read(process->mem, address, buffer, size) : CF_UNSUPPORTED;
    struct cf_error cause = { "" };
    if (status != CF_OK)
        cf_fail(&cause, status, "cannot read %zu bytes at 0x%" PRIx64 ": %s", size, address, cf_status_text(status));
    if (cf_guard_check(target->inner, &cause) != CF_OK)
        status = CF_IO;
    return goc_conclude_code(status, &cause, error);
}

/* Ends a question whose answer is `value`, if `status` allows. */
static gocore_code answer(gocore_target *target, struct goc_value_storage *parent, enum cf_status status,
                          struct goc_value value, struct cf_error *cause, gocore_error *error, gocore_value **out)
{
    status = goc_end_reading(target->inner, status, cause);
    struct goc_value_storage *storage = status == CF_OK ? goc_keep_question(target, parent) : NULL;
    if (status == CF_OK)
        status = storage != NULL ? goc_new_value(target, storage, value, out) : CF_NO_MEMORY;
    goc_release_storage(storage);
    return goc_conclude_code(status, cause, error);
}

gocore_code gocore_evaluate(gocore_target *target, const char *expression, int64_t goroutine, int64_t frame,
                            gocore_error *error, gocore_value **result)
{
    struct cf_error cause = { "" };
    struct goc_answer found = { 0 };
    enum cf_status status = goc_begin_value_question(target, &cause);
    if (status == CF_OK)
        status =
            goc_answer_print(target->inner, (struct goc_print_request){ expression, goroutine, frame }, &cause, &found);
    return answer(target, NULL, status, found.value, &cause, error, result);
}

gocore_code gocore_value_evaluate(const gocore_value *value, const char *expression, gocore_error *error,
                                  gocore_value **result)
{
    struct cf_error cause = { "" };
    struct goc_value found = { 0 };
    const struct goc_expr *expr = NULL;
    enum cf_status status = goc_begin_value_question(value->target, &cause);
    struct goc_global_scope scope = { value->target->inner, value->value.type->name, &cause };
    struct goc_evaluator evaluator = { value->value.rt, scope.target->query->arena, &cause, goc_resolve_global, &scope,
                                       value->value };
    if (status == CF_OK)
        status = goc_compile(&evaluator, expression, &expr);
    if (status == CF_OK)
        status = goc_evaluate(&evaluator, expr, &found);
    return answer(value->target, value->storage, status, found, &cause, error, result);
}

gocore_code gocore_value_at(gocore_target *target, const gocore_type *type, uint64_t address, gocore_value **result)
{
    struct goc_value value = goc_value_at(target->inner->rt, (const struct goc_type *)type, address);
    return goc_conclude_code(goc_new_value(target, NULL, value, result), NULL, NULL);
}

const gocore_type *gocore_value_type(const gocore_value *value)
{
    return (const gocore_type *)value->value.type;
}

bool gocore_value_address(const gocore_value *value, uint64_t *address)
{
    if (goc_has_address(value->value))
        *address = value->value.addr;
    return goc_has_address(value->value);
}

bool gocore_value_is_available(const gocore_value *value)
{
    return goc_is_available(value->value);
}

/* A step or a read. It is no question, and its result points into nothing new. */
struct step {
    struct cf_error cause;
    struct cf_arena scratch;
    struct goc_evaluator evaluator;
    struct goc_value value;
};

static void begin_step(struct step *step, const gocore_value *from)
{
    goc_query_resume(from->target->inner->query);
    step->cause.text[0] = '\0';
    step->scratch = (struct cf_arena){ 0 };
    step->evaluator = (struct goc_evaluator){ from->value.rt, &step->scratch, &step->cause };
    step->value = from->value;
}

/* `out` is NULL for a read. */
static gocore_code end_step(struct step *step, const gocore_value *from, enum cf_status status, gocore_error *error,
                            gocore_value **out)
{
    cf_arena_fini(&step->scratch);
    if (step->cause.text[0] == '\0')
        status = goc_explain(&step->evaluator, status, from->value.type);
    if (cf_guard_check(from->target->inner, &step->cause) != CF_OK)
        status = CF_IO;
    if (status == CF_OK && out != NULL)
        status = goc_new_value(from->target, from->storage, step->value, out);
    return goc_conclude_code(status, &step->cause, error);
}

gocore_code gocore_value_field(const gocore_value *value, const char *name, gocore_error *error, gocore_value **result)
{
    struct step step;
    begin_step(&step, value);
    enum cf_status status = goc_select_field(&step.evaluator, name, &step.value);
    /* To an expression that is a type error. An interface that could not be opened is damaged. */
    struct goc_selector unused;
    if (status == CF_INVALID && step.value.type->kind != GOC_KIND_INTERFACE &&
        !goc_find_selector(step.value.type, name, &unused))
        status = CF_NOT_FOUND;
    return end_step(&step, value, status, error, result);
}

gocore_code gocore_value_element(const gocore_value *value, uint64_t index, gocore_error *error, gocore_value **result)
{
    struct step step;
    begin_step(&step, value);
    struct goc_scalar key = { GOC_SCALAR_INTEGER, true, .bits = index };
    return end_step(&step, value, goc_index_value(&step.evaluator, &key, &step.value), error, result);
}

gocore_code gocore_value_length(const gocore_value *value, gocore_error *error, uint64_t *length)
{
    static const struct goc_expr len = { GOC_EXPR_LEN, "len" };
    struct step step;
    begin_step(&step, value);
    return end_step(&step, value, goc_measure(&step.evaluator, &len, step.value, length), error, NULL);
}

gocore_code gocore_value_deref(const gocore_value *value, gocore_error *error, gocore_value **result)
{
    struct step step;
    begin_step(&step, value);
    if (step.value.type->kind != GOC_KIND_INTERFACE)
        return end_step(&step, value, goc_dereference(&step.evaluator, &step.value), error, result);
    step.value = goc_dynamic_value(step.value);
    return end_step(&step, value, step.value.status, error, result);
}

static enum cf_status require(struct step *step, bool holds, const char *what)
{
    return holds ? CF_OK : cf_fail(&step->cause, CF_INVALID, "a %s is no %s", step->value.type->name, what);
}

static enum cf_status read_integer(struct step *step, uint64_t *out)
{
    struct goc_scalar scalar;
    CF_TRY(goc_read_scalar(step->value, &scalar));
    CF_TRY(require(step, scalar.kind == GOC_SCALAR_INTEGER || scalar.kind == GOC_SCALAR_BOOL, "integer"));
    *out = scalar.bits;
    return CF_OK;
}

gocore_code gocore_value_integer(const gocore_value *value, gocore_error *error, uint64_t *bits)
{
    struct step step;
    begin_step(&step, value);
    return end_step(&step, value, read_integer(&step, bits), error, NULL);
}

static enum cf_status read_float(struct step *step, double *real, double *imaginary)
{
    const struct goc_type *type = step->value.type;
    CF_TRY(require(step, goc_is_float(type->kind), "float"));
    size_t width = type->kind >= GOC_KIND_COMPLEX64 ? type->size / 2 : type->size;
    uint64_t bits[2] = { 0 };
    CF_TRY(goc_read_bits(step->value, 0, width, &bits[0]));
    CF_TRY(width < type->size ? goc_read_bits(step->value, width, width, &bits[1]) : CF_OK);
    *real = goc_float_from_bits(bits[0], width);
    if (imaginary != NULL)
        *imaginary = goc_float_from_bits(bits[1], width);
    return CF_OK;
}

gocore_code gocore_value_float(const gocore_value *value, gocore_error *error, double *real, double *imaginary)
{
    struct step step;
    begin_step(&step, value);
    return end_step(&step, value, read_float(&step, real, imaginary), error, NULL);
}

static enum cf_status read_bytes(struct step *step, const void **bytes, size_t *size)
{
    const struct goc_type *type = step->value.type;
    const struct goc_type *elem =
        type->kind == GOC_KIND_SLICE || type->kind == GOC_KIND_ARRAY ? goc_type_parts(type)->elem : NULL;
    CF_TRY(require(step, type->kind == GOC_KIND_STRING || (elem != NULL && elem->kind == GOC_KIND_UINT8),
                   "string or bytes"));
    struct goc_elements elements;
    struct cf_bytes all;
    CF_TRY(goc_read_elements(step->value, &elements));
    CF_TRY(goc_read_bytes(elements.first, elements.count, &all));
    /* If the file has shrunk, that must show now and not when the caller reads. */
    if (all.size > 0)
        (void)((const volatile uint8_t *)all.data)[all.size - 1];
    *bytes = all.data;
    *size = all.size;
    return CF_OK;
}

gocore_code gocore_value_bytes(const gocore_value *value, gocore_error *error, const void **bytes, size_t *size)
{
    struct step step;
    begin_step(&step, value);
    return end_step(&step, value, read_bytes(&step, bytes, size), error, NULL);
}

char *gocore_value_format(const gocore_value *value, unsigned depth, uint64_t length)
{
    struct goc_format_limits limits = { .depth = CF_MIN(depth, (unsigned)CF_MAX_NESTING),
                                        .length = length,
                                        .text = CF_MIN(length, (uint64_t)MAX_FORMATTED) * 16,
                                        .total = MAX_FORMATTED };
    struct cf_arena scratch = { 0 };
    goc_query_resume(value->target->inner->query);
    const char *text =
        goc_is_available(value->value) ? goc_format_result(&scratch, value->value, &limits, NULL) : GOC_UNAVAILABLE;
    char *copy = strdup(cf_guard_check(value->target->inner, NULL) == CF_OK ? text : GOC_UNAVAILABLE);
    cf_arena_fini(&scratch);
    return copy;
}

#include "analyzer/values/expr/bind.h"

#include "analyzer/values/expr/expression.h"
#include "analyzer/values/expr/type_name.h"
#include "corefile/base/limits.h"

#define SUBJECT_NAME "self"

/* The linker keeps only the constants of packages that it has DWARF for, so those of time are here. */
static bool find_constant(const struct goc_evaluator *e, const char *name, bool predeclared, struct goc_scalar *out)
{
    static const struct {
        const char *name;
        struct goc_scalar value;
    } constants[] = {
        { "nil", { GOC_SCALAR_NIL } },
        { "false", { GOC_SCALAR_BOOL, .bits = 0 } },
        { "true", { GOC_SCALAR_BOOL, .bits = 1 } },
        { "time.Nanosecond", { GOC_SCALAR_INTEGER, .bits = 1 } },
        { "time.Microsecond", { GOC_SCALAR_INTEGER, .bits = 1000 } },
        { "time.Millisecond", { GOC_SCALAR_INTEGER, .bits = 1000000 } },
        { "time.Second", { GOC_SCALAR_INTEGER, .bits = 1000000000 } },
        { "time.Minute", { GOC_SCALAR_INTEGER, .bits = 60000000000 } },
        { "time.Hour", { GOC_SCALAR_INTEGER, .bits = 3600000000000 } },
    };
    for (size_t i = 0; i < CF_COUNT(constants); i++) {
        if (strcmp(constants[i].name, name) == 0) {
            *out = constants[i].value;
            return true;
        }
    }
    int64_t number = 0;
    const char *in_main = predeclared ? NULL : cf_arena_printf(e->arena, "main.%s", name);
    if (in_main == NULL || (goc_constant_named(e->rt->types, name, &number) != CF_OK &&
                            goc_constant_named(e->rt->types, in_main, &number) != CF_OK))
        return false;
    *out = (struct goc_scalar){ GOC_SCALAR_INTEGER, .bits = (uint64_t)number };
    return true;
}

static bool is_field_of_subject(const struct goc_evaluator *e, const char *name, size_t length)
{
    struct goc_selector selector;
    const char *field = e->subject.type != NULL ? cf_arena_copy(e->arena, name, length) : NULL;
    return field != NULL && goc_find_selector(e->subject.type, field, &selector);
}

/* Sets `root` to what the name starts with, and `used` to the length of that. A field of the subject takes none. */
static enum cf_status find_root(const struct goc_evaluator *e, const char *name, struct goc_expr *root, size_t *used)
{
    size_t head = strcspn(name, ".");
    bool is_field = is_field_of_subject(e, name, head);
    if (is_field || (e->subject.type != NULL && head == strlen(SUBJECT_NAME) && cf_has_prefix(name, SUBJECT_NAME))) {
        *root = (struct goc_expr){ GOC_EXPR_SUBJECT, .type = e->subject.type };
        *used = is_field ? 0 : head;
        return CF_OK;
    }
    *root = (struct goc_expr){ GOC_EXPR_CONSTANT };
    *used = strlen(name);
    if (find_constant(e, name, true, &root->constant))
        return CF_OK;
    enum cf_status status = e->resolve(e->context, name, &root->value, used);
    root->operation = status == CF_OK ? GOC_EXPR_VARIABLE : GOC_EXPR_CONSTANT;
    if (status != CF_NOT_FOUND || !find_constant(e, name, false, &root->constant))
        return status;
    *used = strlen(name);
    return CF_OK;
}

/* A field that lies within the subject is found once, not for each subject. */
static void fold_field(struct goc_expr *expr)
{
    struct goc_field field;
    const struct goc_expr *record = expr->operand;
    if (record->operation != GOC_EXPR_SUBJECT || strstr(record->type->name, "atomic.") != NULL ||
        record->type->kind != GOC_KIND_STRUCT || goc_find_field(record->type, expr->text, &field) != CF_OK)
        return;
    expr->operation = GOC_EXPR_SUBJECT;
    expr->type = field.type;
    expr->offset = record->offset + field.offset;
    expr->operand = NULL;
}

static enum cf_status bind_name(const struct goc_evaluator *e, struct goc_expr *expr)
{
    struct goc_expr bound;
    size_t used = 0;
    CF_TRY(find_root(e, expr->text, &bound, &used));
    const char *rest = expr->text + used;
    for (size_t depth = 0; *rest != '\0'; rest += used) {
        if (++depth > CF_MAX_NESTING)
            return cf_fail(e->error, CF_USAGE, "the name has too many fields; write a shorter expression");
        rest += *rest == '.';
        used = strcspn(rest, ".");
        struct goc_expr field = { GOC_EXPR_FIELD, cf_arena_copy(e->arena, rest, used),
                                  cf_arena_copy(e->arena, &bound, sizeof bound) };
        if (field.text == NULL || field.operand == NULL)
            return CF_NO_MEMORY;
        fold_field(&field);
        bound = field;
    }
    bound.next = expr->next;
    bound.label = expr->label;
    *expr = bound;
    return CF_OK;
}

static enum cf_status bind_pattern(const struct goc_evaluator *e, struct goc_expr *expr)
{
    const struct goc_expr *source = expr->second;
    if (source->operation != GOC_EXPR_CONSTANT || source->constant.kind != GOC_SCALAR_STRING)
        return cf_fail(e->error, CF_USAGE, "write the pattern in quotes, as in matches(Name, `^eu-\\d+$`)");
    return cf_pattern_compile(e->arena, "matches", (const char *)source->constant.text.data, e->error, &expr->pattern);
}

/* Only the name counts, so a type that cannot be looked up still equals the values that have that name. */
static enum cf_status bind_literal(const struct goc_evaluator *e, struct goc_expr *expr)
{
    const struct goc_type named = { .name = expr->text, .kind = GOC_KIND_STRUCT };
    expr->type = goc_type_spelled(e->rt, e->arena, expr->text);
    if (expr->type == NULL)
        expr->type = cf_arena_copy(e->arena, &named, sizeof named);
    return expr->type != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status bind(const struct goc_evaluator *e, struct goc_expr *list)
{
    for (struct goc_expr *expr = list; expr != NULL; expr = expr->next) {
        CF_TRY(bind(e, expr->operand));
        CF_TRY(bind(e, expr->first));
        CF_TRY(bind(e, expr->second));
        if (expr->operation == GOC_EXPR_ASSERT || expr->operation == GOC_EXPR_CONVERT)
            expr->type = goc_type_spelled(e->rt, e->arena, expr->text);
        if (expr->operation == GOC_EXPR_CONVERT && expr->type == NULL)
            return cf_fail(e->error, CF_NOT_FOUND,
                           "the program has no type %s; spell it with its import path, as in *net/http.Server",
                           expr->text);
        if (expr->operation == GOC_EXPR_NAME)
            CF_TRY(bind_name(e, expr));
        else if (expr->operation == GOC_EXPR_LITERAL && expr->text != NULL)
            CF_TRY(bind_literal(e, expr));
        else if (expr->operation == GOC_EXPR_BINARY && expr->op == GOC_MATCHES)
            CF_TRY(bind_pattern(e, expr));
    }
    return CF_OK;
}

/* An import path of the program wins over a variable that it starts with, as net/http does over a local `net`. */
static bool is_variable(const void *context, const char *text, size_t length)
{
    const struct goc_evaluator *e = context;
    const char *path = NULL;
    for (size_t i = 0; (path = goc_package_at(e->rt->types, i)) != NULL; i++)
        if (strlen(path) > length && cf_has_prefix(text, path) && text[strlen(path)] == '.')
            return false;
    struct goc_expr root;
    size_t used = 0;
    const char *name = cf_arena_copy(e->arena, text, length);
    return name != NULL && find_root(e, name, &root, &used) == CF_OK;
}

static enum cf_status compile(const struct goc_evaluator *e, const char *source, bool is_list,
                              const struct goc_expr **out)
{
    struct goc_expr *expr = NULL;
    CF_TRY(goc_parse_expression(&(struct goc_syntax){ e->arena, e->error, is_variable, e, is_list }, source, &expr));
    CF_TRY(bind(e, expr));
    *out = expr;
    return CF_OK;
}

enum cf_status goc_compile(const struct goc_evaluator *e, const char *source, const struct goc_expr **out)
{
    return compile(e, source, false, out);
}

enum cf_status goc_compile_list(const struct goc_evaluator *e, const char *source, const struct goc_expr **out)
{
    return compile(e, source, true, out);
}

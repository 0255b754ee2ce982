#include "analyzer/values/expr/expression.h"

#include "analyzer/values/expr/constants.h"
#include "corefile/base/limits.h"

#include <ctype.h>

enum {
    MAX_STEPS = 5 * CF_MAX_NESTING
};

/* Go's precedences; 0 for a function. */
static const struct {
    const char *name;
    int precedence;
} operators[] = {
    [GOC_OR] = { "||", 1 },
    [GOC_AND] = { "&&", 2 },
    [GOC_EQUAL] = { "==", 3 },
    [GOC_NOT_EQUAL] = { "!=", 3 },
    [GOC_LESS] = { "<", 3 },
    [GOC_LESS_EQUAL] = { "<=", 3 },
    [GOC_GREATER] = { ">", 3 },
    [GOC_GREATER_EQUAL] = { ">=", 3 },
    [GOC_ADD] = { "+", 4 },
    [GOC_SUBTRACT] = { "-", 4 },
    [GOC_BIT_OR] = { "|", 4 },
    [GOC_BIT_XOR] = { "^", 4 },
    [GOC_MULTIPLY] = { "*", 5 },
    [GOC_DIVIDE] = { "/", 5 },
    [GOC_REMAINDER] = { "%", 5 },
    [GOC_SHIFT_LEFT] = { "<<", 5 },
    [GOC_SHIFT_RIGHT] = { ">>", 5 },
    [GOC_BIT_AND] = { "&", 5 },
    [GOC_BIT_CLEAR] = { "&^", 5 },
    [GOC_HAS_PREFIX] = { "strings.HasPrefix" },
    [GOC_HAS_SUFFIX] = { "strings.HasSuffix" },
    [GOC_CONTAINS] = { "strings.Contains" },
    [GOC_MATCHES] = { "matches" },
};

/* Parsing functions give NULL on failure, with `expected` set unless memory ran out. */
struct parser {
    const struct goc_syntax *syntax;
    const char *at;
    const char *expected;
    size_t steps; /* bounds the depth of the tree, and so all recursion over it */
};

static struct goc_expr *parse_binary(struct parser *p, int precedence);

const char *goc_operator_name(enum goc_operator op)
{
    return operators[op].name;
}

static struct goc_expr *parse_whole(struct parser *p)
{
    return parse_binary(p, 1);
}

static struct goc_expr *fail(struct parser *p, const char *expected)
{
    p->expected = expected;
    return NULL;
}

static char peek(struct parser *p)
{
    p->at += strspn(p->at, " \t\n");
    return *p->at;
}

static bool accept(struct parser *p, char c)
{
    bool found = peek(p) == c;
    p->at += found;
    return found;
}

static struct goc_expr *make(struct parser *p, struct goc_expr expr)
{
    return ++p->steps > MAX_STEPS ? fail(p, "a shorter expression")
                                  : cf_arena_copy(p->syntax->arena, &expr, sizeof expr);
}

/* Takes the next `length` bytes as the node's text. */
static struct goc_expr *make_with_text(struct parser *p, enum goc_operation operation, size_t length)
{
    const char *text = cf_arena_copy(p->syntax->arena, p->at, length);
    p->at += length;
    return text != NULL ? make(p, (struct goc_expr){ operation, text }) : NULL;
}

static struct goc_expr *make_constant(struct parser *p, struct goc_scalar constant)
{
    return make(p, (struct goc_expr){ GOC_EXPR_CONSTANT, .constant = constant });
}

static struct goc_expr *make_binary(struct parser *p, enum goc_operator op, struct goc_expr *first,
                                    struct goc_expr *second)
{
    if (first == NULL || second == NULL)
        return NULL;
    return make(p, (struct goc_expr){ GOC_EXPR_BINARY, .first = first, .second = second, .op = op });
}

static struct goc_expr *apply(struct goc_expr *expr, struct goc_expr *operand)
{
    if (expr == NULL || operand == NULL)
        return NULL;
    expr->operand = operand;
    return expr;
}

static struct goc_expr *closed_by(struct parser *p, const char *closer, struct goc_expr *expr)
{
    return expr == NULL || accept(p, *closer) ? expr : fail(p, closer);
}

/* An import path can hold punctuation, but a name ends with a letter. */
static size_t name_length(const char *at, const char *punctuation)
{
    size_t length = 0;
    for (size_t i = 0; at[i] != '\0' && (goc_is_letter(at[i]) || strchr(punctuation, at[i]) != NULL); i++)
        length = goc_is_letter(at[i]) ? i + 1 : length;
    return length;
}

/* The length of what stands between the parenthesis before `at` and its partner; 0 if that is missing. */
static size_t enclosed_length(const char *at)
{
    for (size_t length = 0, depth = 0; at[length] != '\0'; length++) {
        if (at[length] == ')' && depth-- == 0)
            return length;
        depth += at[length] == '(';
    }
    return 0;
}

static struct goc_expr *parse_quoted(struct parser *p)
{
    bool can_be_path = *p->at == '"';
    struct goc_scalar constant;
    const char *expected = goc_scan_quoted(&p->at, p->syntax->arena, &constant);
    if (expected != NULL)
        return fail(p, expected);
    /* As in Delve, "net/http".DefaultClient is a name. */
    size_t rest = can_be_path && *p->at == '.' ? name_length(p->at, ".") : 0;
    if (rest == 0)
        return make_constant(p, constant);
    const char *name = cf_arena_printf(p->syntax->arena, "%s%.*s", (const char *)constant.text.data, (int)rest, p->at);
    p->at += rest;
    return name != NULL ? make(p, (struct goc_expr){ GOC_EXPR_NAME, name }) : NULL;
}

static struct goc_expr *parse_number(struct parser *p)
{
    const char *at = p->at;
    struct goc_scalar constant;
    const char *expected = goc_scan_number(&at, &constant);
    if (expected != NULL)
        return fail(p, expected);
    p->at = at;
    return make_constant(p, constant);
}

static struct goc_expr *parse_item(struct parser *p)
{
    size_t length = isdigit((unsigned char)peek(p)) ? 0 : name_length(p->at, "");
    const char *label = NULL;
    if (length > 0 && p->at[length] == ':') {
        if ((label = cf_arena_copy(p->syntax->arena, p->at, length)) == NULL)
            return NULL;
        p->at += length + 1;
    }
    struct goc_expr *item = parse_whole(p);
    if (item != NULL)
        item->label = label;
    return item;
}

/* After the opening brace, or the parenthesis of complex(re, im). */
static struct goc_expr *parse_literal(struct parser *p, const char *closer)
{
    struct goc_expr *literal = make(p, (struct goc_expr){ GOC_EXPR_LITERAL });
    if (literal == NULL)
        return NULL;
    for (struct goc_expr **link = &literal->first; peek(p) != *closer; link = &(*link)->next) {
        if ((*link = parse_item(p)) == NULL)
            return NULL;
        if (!accept(p, ','))
            break;
    }
    return closed_by(p, closer, literal);
}

static struct goc_expr *parse_parenthesis(struct parser *p)
{
    size_t length = enclosed_length(p->at);
    if (length == 0 || p->at[length + 1] != '(')
        return closed_by(p, ")", parse_whole(p));
    struct goc_expr *conversion = make_with_text(p, GOC_EXPR_CONVERT, length);
    p->at += strlen(")(");
    return conversion != NULL ? apply(conversion, closed_by(p, ")", parse_whole(p))) : NULL;
}

/* With or without its package, and in either case: hasPrefix stands for strings.HasPrefix. */
static bool find_function(const char *name, enum goc_operator *out)
{
    for (enum goc_operator op = GOC_HAS_PREFIX; op <= GOC_MATCHES; op++) {
        const char *dot = strchr(operators[op].name, '.');
        if (strcmp(name, operators[op].name) == 0 || (dot != NULL && strcasecmp(name, dot + 1) == 0)) {
            *out = op;
            return true;
        }
    }
    return false;
}

/* After the opening parenthesis. */
static struct goc_expr *parse_call(struct parser *p, struct goc_expr *name)
{
    if (peek(p) == ')')
        return fail(p, "an operand, since no function can be called in a core");
    if (strcmp(name->text, "complex") == 0)
        return parse_literal(p, ")");
    struct goc_expr *first = parse_whole(p);
    enum goc_operator op = GOC_MATCHES;
    bool pattern_first = strcmp(name->text, "regexp.MatchString") == 0;
    if (pattern_first || find_function(name->text, &op)) {
        struct goc_expr *second = closed_by(p, ",", first) != NULL ? closed_by(p, ")", parse_whole(p)) : NULL;
        return pattern_first ? make_binary(p, op, second, first) : make_binary(p, op, first, second);
    }
    name->operation = strcmp(name->text, "len") == 0   ? GOC_EXPR_LEN
                      : strcmp(name->text, "cap") == 0 ? GOC_EXPR_CAP
                                                       : GOC_EXPR_CONVERT;
    return apply(name, closed_by(p, ")", first));
}

static struct goc_expr *parse_name(struct parser *p)
{
    const struct goc_syntax *syntax = p->syntax;
    size_t length = name_length(p->at, "./-~%");
    size_t head = name_length(p->at, ".");
    if (length == 0 || head == 0)
        return fail(p, "a name");
    if (head < length && syntax->is_variable != NULL && syntax->is_variable(syntax->context, p->at, head))
        length = head;
    struct goc_expr *name = make_with_text(p, GOC_EXPR_NAME, length);
    if (name != NULL && accept(p, '{')) {
        struct goc_expr *literal = parse_literal(p, "}");
        if (literal != NULL)
            literal->text = name->text;
        return literal;
    }
    return name != NULL && accept(p, '(') ? parse_call(p, name) : name;
}

/* [2]int{1, 2}. The type only has to be passed over. */
static struct goc_expr *parse_array_literal(struct parser *p)
{
    p->at += strcspn(p->at, "{");
    return accept(p, '{') ? parse_literal(p, "}") : fail(p, "{");
}

static struct goc_expr *parse_primary(struct parser *p)
{
    char c = peek(p);
    if (c == '"' || c == '`' || c == '\'')
        return parse_quoted(p);
    if (isdigit((unsigned char)c) || (c == '.' && isdigit((unsigned char)p->at[1])))
        return parse_number(p);
    if (c == '{' || c == '[')
        return parse_array_literal(p);
    return accept(p, '(') ? parse_parenthesis(p) : parse_name(p);
}

static struct goc_expr *parse_selector(struct parser *p)
{
    bool assertion = accept(p, '(');
    size_t length = assertion ? enclosed_length(p->at) : name_length(p->at, "");
    if (length == 0)
        return fail(p, assertion ? "a type and )" : "a field name");
    struct goc_expr *expr = make_with_text(p, assertion ? GOC_EXPR_ASSERT : GOC_EXPR_FIELD, length);
    p->at += assertion;
    return expr;
}

/* What reports write between brackets where they mean no element in particular. */
static bool accept_placeholder(struct parser *p, enum goc_operation *out)
{
    const struct goc_syntax *syntax = p->syntax;
    if (cf_has_prefix(p->at, "…]") || cf_has_prefix(p->at, "...]"))
        *out = GOC_EXPR_INDEX;
    else if (cf_has_prefix(p->at, "beyond len]"))
        *out = GOC_EXPR_SPARE;
    else if (cf_has_prefix(p->at, "key]") &&
             (syntax->is_variable == NULL || !syntax->is_variable(syntax->context, p->at, strlen("key"))))
        *out = GOC_EXPR_ANY_KEY;
    else
        return false;
    p->at = strchr(p->at, ']') + 1;
    return true;
}

static struct goc_expr *parse_brackets(struct parser *p)
{
    struct goc_expr expr = { GOC_EXPR_INDEX };
    if (accept_placeholder(p, &expr.operation))
        return make(p, expr);
    if (peek(p) != ':' && (expr.first = parse_whole(p)) == NULL)
        return NULL;
    if (accept(p, ':')) {
        expr.operation = GOC_EXPR_SLICE;
        if (peek(p) != ']' && (expr.second = parse_whole(p)) == NULL)
            return NULL;
    }
    return closed_by(p, "]", make(p, expr));
}

/* As Go defines them, -x is 0 - x and ^x is all ones ^ x. */
static struct goc_expr *parse_unary(struct parser *p)
{
    if (++p->steps > MAX_STEPS)
        return fail(p, "a shorter expression");
    char c = peek(p);
    if (c != '\0' && strchr("*&!+-^", c) != NULL) {
        p->at++;
        struct goc_expr *operand = parse_unary(p);
        if (operand == NULL)
            return NULL;
        if (c == '*' || c == '&' || c == '!')
            return apply(make(p, (struct goc_expr){ c == '*'   ? GOC_EXPR_DEREFERENCE
                                                    : c == '&' ? GOC_EXPR_ADDRESS
                                                               : GOC_EXPR_NOT }),
                         operand);
        struct goc_expr *first =
            make_constant(p, (struct goc_scalar){ GOC_SCALAR_INTEGER, .bits = c == '^' ? UINT64_MAX : 0 });
        return make_binary(p, c == '^' ? GOC_BIT_XOR : c == '-' ? GOC_SUBTRACT : GOC_ADD, first, operand);
    }
    struct goc_expr *expr = parse_primary(p);
    while (expr != NULL && (accept(p, '.') || accept(p, '[')))
        expr = apply(p->at[-1] == '.' ? parse_selector(p) : parse_brackets(p), expr);
    return expr;
}

/* The longest that stands next; false if none does. */
static bool peek_operator(struct parser *p, enum goc_operator *out)
{
    size_t longest = 0;
    peek(p);
    for (enum goc_operator op = 0; op < GOC_HAS_PREFIX; op++) {
        if (cf_has_prefix(p->at, operators[op].name) && strlen(operators[op].name) > longest) {
            longest = strlen(operators[op].name);
            *out = op;
        }
    }
    return longest > 0;
}

static struct goc_expr *parse_binary(struct parser *p, int precedence)
{
    struct goc_expr *expr = parse_unary(p);
    enum goc_operator op = GOC_OR;
    while (expr != NULL && peek_operator(p, &op) && operators[op].precedence >= precedence) {
        p->at += strlen(operators[op].name);
        expr = make_binary(p, op, expr, parse_binary(p, operators[op].precedence + 1));
    }
    return expr;
}

static struct goc_expr *parse_labelled(struct parser *p)
{
    peek(p);
    const char *start = p->at;
    p->steps = 0;
    struct goc_expr *expr = parse_whole(p);
    size_t length = (size_t)(p->at - start);
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    return expr != NULL && (expr->label = cf_arena_copy(p->syntax->arena, start, length)) != NULL ? expr : NULL;
}

static struct goc_expr *parse_all(struct parser *p)
{
    struct goc_expr *first = NULL;
    struct goc_expr **link = &first;
    do {
        if ((*link = parse_labelled(p)) == NULL)
            return NULL;
        link = &(*link)->next;
    } while (p->syntax->is_list && accept(p, ','));
    return peek(p) == '\0' ? first : fail(p, *p->at == '=' ? "== to compare" : "the end");
}

enum cf_status goc_parse_expression(const struct goc_syntax *syntax, const char *source, struct goc_expr **out)
{
    struct parser p = { syntax, source };
    struct goc_expr *expr = parse_all(&p);
    if (expr == NULL && p.expected == NULL)
        return CF_NO_MEMORY;
    if (expr == NULL)
        return cf_fail(syntax->error, CF_USAGE,
                       "cannot read the expression at column %td: expected %s; write it like main.x.Field[\"key\"] or "
                       "(*main.T)(0xADDR)",
                       p.at - source + 1, p.expected);
    *out = expr;
    return CF_OK;
}

#include "analyzer/values/expr/expression.h"

#include "corefile/base/limits.h"
#include "corefile/base/text.h"
#include "corefile/base/unicode.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* Parsing functions give NULL on failure, with `expected` set unless memory ran out. */
struct parser {
    const char *at;
    const char *expected;
    size_t steps; /* bounds the depth of the tree, and so all recursion over it */
    struct cf_arena *arena;
};

static const struct goc_expr *parse_unary(struct parser *p);

static const struct goc_expr *fail(struct parser *p, const char *expected)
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

static const struct goc_expr *make(struct parser *p, struct goc_expr expr)
{
    if (++p->steps > 2 * (size_t)CF_MAX_NESTING)
        return fail(p, "a shorter expression");
    if (expr.text != NULL && (expr.text = cf_arena_copy(p->arena, expr.text, expr.text_size)) == NULL)
        return NULL;
    return cf_arena_copy(p->arena, &expr, sizeof expr);
}

static const struct goc_expr *apply(struct parser *p, struct goc_expr expr, const struct goc_expr *operand)
{
    expr.operand = operand;
    return operand != NULL ? make(p, expr) : NULL;
}

static const struct goc_expr *closed_by(struct parser *p, const char *closer, const struct goc_expr *expr)
{
    return expr == NULL || accept(p, *closer) ? expr : fail(p, closer);
}

static bool is_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

/* An import path can hold punctuation, but a name ends with a letter. */
static size_t name_length(const char *at, const char *punctuation)
{
    size_t length = 0;
    for (size_t i = 0; at[i] != '\0' && (is_letter(at[i]) || strchr(punctuation, at[i]) != NULL); i++)
        length = is_letter(at[i]) ? i + 1 : length;
    return length;
}

static bool read_digits(struct parser *p, size_t count, int base, uint32_t *out)
{
    char digits[9] = { 0 };
    if (strspn(p->at, base == 8 ? "01234567" : "0123456789abcdefABCDEF") < count)
        return false;
    memcpy(digits, p->at, count);
    *out = (uint32_t)strtoul(digits, NULL, base);
    p->at += count;
    return true;
}

static void append_rune(struct cf_text *text, uint32_t rune)
{
    uint8_t bytes[4];
    size_t size = rune < 0x80 ? 1 : rune < 0x800 ? 2 : rune < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, rune >>= 6)
        bytes[i] = 0x80 | (rune & 0x3f);
    bytes[0] = (uint8_t)(size == 1 ? rune : (0xf00U >> size) | rune);
    cf_text_append(text, bytes, size);
}

static bool read_escape(struct parser *p, struct cf_text *text)
{
    static const char letters[] = "abfnrtv\\\"'";
    static const char characters[] = "\a\b\f\n\r\t\v\\\"'";
    char letter = *p->at;
    const char *found = letter != '\0' ? strchr(letters, letter) : NULL;
    uint32_t value = found != NULL ? (uint32_t)characters[found - letters] : 0;
    bool unicode = letter == 'u' || letter == 'U';
    bool hexadecimal = unicode || letter == 'x';
    p->at += found != NULL || hexadecimal;
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 3;
    if (found == NULL && !read_digits(p, digits, hexadecimal ? 16 : 8, &value))
        return false;
    if (unicode)
        append_rune(text, value);
    else
        cf_text_append(text, &(uint8_t){ (uint8_t)value }, 1);
    return true;
}

static const struct goc_expr *parse_quoted(struct parser *p)
{
    char quote = *p->at++;
    struct cf_text text = cf_text_begin(p->arena);
    while (*p->at != quote) {
        if (*p->at == '\0')
            return fail(p, "a closing quote");
        if (*p->at++ != '\\' || quote == '`')
            cf_text_append(&text, p->at - 1, 1);
        else if (!read_escape(p, &text))
            return fail(p, "an escape sequence");
    }
    p->at++;
    /* As in Delve, "net/http".DefaultClient is a name. */
    size_t rest = quote == '"' && *p->at == '.' ? name_length(p->at, ".") : 0;
    cf_text_append(&text, p->at, rest);
    p->at += rest;
    const char *contents = cf_text_finish(&text);
    if (contents == NULL)
        return NULL;
    if (quote != '\'')
        return make(p, (struct goc_expr){ rest > 0 ? GOC_EXPR_NAME : GOC_EXPR_STRING, contents, text.len });
    uint32_t rune = 0;
    if (goc_utf8_decode(contents, &rune) != text.len && text.len != 1)
        return fail(p, "one character between single quotes");
    return make(p, (struct goc_expr){ GOC_EXPR_INTEGER, .number = rune });
}

static const struct goc_expr *parse_number(struct parser *p)
{
    bool negative = accept(p, '-');
    if (!isdigit((unsigned char)*p->at))
        return fail(p, "a number");
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(p->at, &end, 0);
    if (errno != 0 || is_letter(*end) || *end == '.' || (negative && number > (uint64_t)INT64_MIN))
        return fail(p, "an integer of at most 64 bits");
    p->at = end;
    return make(p, (struct goc_expr){ GOC_EXPR_INTEGER, .number = negative ? -number : number,
                                      .negative = negative && number != 0 });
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

static const struct goc_expr *parse_parenthesis(struct parser *p)
{
    struct goc_expr conversion = { GOC_EXPR_CONVERT, p->at, enclosed_length(p->at) };
    if (conversion.text_size == 0 || p->at[conversion.text_size + 1] != '(')
        return closed_by(p, ")", parse_unary(p));
    p->at += conversion.text_size + 2;
    return apply(p, conversion, closed_by(p, ")", parse_unary(p)));
}

static const struct goc_expr *parse_name(struct parser *p)
{
    struct goc_expr name = { GOC_EXPR_NAME, p->at, name_length(p->at, "./-~%") };
    if (name.text_size == 0)
        return fail(p, "a name");
    p->at += name.text_size;
    if (!accept(p, '('))
        return make(p, name);
    name.operation = cf_has_prefix(name.text, "len(")   ? GOC_EXPR_LEN
                     : cf_has_prefix(name.text, "cap(") ? GOC_EXPR_CAP
                                                        : GOC_EXPR_CONVERT;
    if (peek(p) == ')')
        return fail(p, "an operand, since no function can be called in a core");
    return apply(p, name, closed_by(p, ")", parse_unary(p)));
}

static const struct goc_expr *parse_primary(struct parser *p)
{
    char c = peek(p);
    if (c == '"' || c == '`' || c == '\'')
        return parse_quoted(p);
    if (c == '-' || isdigit((unsigned char)c))
        return parse_number(p);
    return accept(p, '(') ? parse_parenthesis(p) : parse_name(p);
}

static const struct goc_expr *parse_selector(struct parser *p, const struct goc_expr *operand)
{
    bool assertion = accept(p, '(');
    struct goc_expr expr = { assertion ? GOC_EXPR_ASSERT : GOC_EXPR_FIELD, p->at };
    expr.text_size = assertion ? enclosed_length(p->at) : name_length(p->at, "");
    if (expr.text_size == 0)
        return fail(p, assertion ? "a type and )" : "a field name");
    p->at += expr.text_size + assertion;
    return apply(p, expr, operand);
}

static const struct goc_expr *parse_brackets(struct parser *p, const struct goc_expr *operand)
{
    struct goc_expr expr = { GOC_EXPR_INDEX };
    if (peek(p) != ':' && (expr.first = parse_unary(p)) == NULL)
        return NULL;
    if (accept(p, ':')) {
        expr.operation = GOC_EXPR_SLICE;
        if (peek(p) != ']' && (expr.second = parse_unary(p)) == NULL)
            return NULL;
    }
    return closed_by(p, "]", apply(p, expr, operand));
}

static const struct goc_expr *parse_unary(struct parser *p)
{
    if (++p->steps > 2 * (size_t)CF_MAX_NESTING)
        return fail(p, "a shorter expression");
    if (accept(p, '*'))
        return apply(p, (struct goc_expr){ GOC_EXPR_DEREFERENCE }, parse_unary(p));
    if (accept(p, '&'))
        return apply(p, (struct goc_expr){ GOC_EXPR_ADDRESS }, parse_unary(p));
    const struct goc_expr *expr = parse_primary(p);
    while (expr != NULL && (accept(p, '.') || accept(p, '[')))
        expr = p->at[-1] == '.' ? parse_selector(p, expr) : parse_brackets(p, expr);
    return expr;
}

enum cf_status goc_parse_expression(const char *source, struct cf_arena *arena, struct cf_error *error,
                                    const struct goc_expr **out)
{
    struct parser p = { .at = source, .arena = arena };
    const struct goc_expr *expr = parse_unary(&p);
    if (expr != NULL && peek(&p) != '\0')
        expr = fail(&p, "the end");
    if (expr == NULL && p.expected == NULL)
        return CF_NO_MEMORY;
    if (expr == NULL)
        return cf_fail(error, CF_USAGE,
                       "cannot read the expression at column %td: expected %s; write it like main.x.Field[\"key\"] or "
                       "(*main.T)(0xADDR)",
                       p.at - source + 1, p.expected);
    *out = expr;
    return CF_OK;
}

#include "words.h"

#include "arguments.h"

#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

static bool ends_word(char c)
{
    return c == '\0' || strchr(blanks, c) != NULL;
}

static bool is_quote(char c)
{
    return c == '\'' || c == '"' || c == '`';
}

/* NULL if there is none. */
static char *closing_quote(char *opening)
{
    for (char *at = opening + 1; *at != '\0'; at++) {
        if (*at == *opening)
            return at;
        if (*opening == '"' && *at == '\\' && at[1] != '\0')
            at++;
    }
    return NULL;
}

/* NULL if a quote is left open. */
static char *token_end(char *at)
{
    for (size_t depth = 0; *at != '\0' && (depth > 0 || !ends_word(*at)); at++) {
        if (*at == '\\' && at[1] != '\0')
            at++;
        else if (*at == '(' || *at == '[')
            depth++;
        else if ((*at == ')' || *at == ']') && depth > 0)
            depth--;
        else if (is_quote(*at))
            at = closing_quote(at);
        if (at == NULL)
            return NULL;
    }
    return at;
}

/* If a binary operator and another token follow `end`, where that token starts. */
static char *right_operand(char *end)
{
    char *sign = end + strspn(end, blanks);
    char *after = sign + strspn(sign, "+-*/%<>=!&|^");
    char *operand = after + strspn(after, blanks);
    /* Without a blank after it, -, *, &, ! or / may start an option, another expression or a path. */
    bool is_binary =
        operand > after || strspn(sign, "<>=|") > 0 || strncmp(sign, "!=", 2) == 0 || strncmp(sign, "&&", 2) == 0;
    return after > sign && is_binary && *operand != '\0' && strncmp(sign, "--", 2) != 0 ? operand : NULL;
}

static void unquote(char *word)
{
    char *equals = strncmp(word, "--", 2) == 0 ? strchr(word, '=') : NULL;
    char *to = equals != NULL ? equals + 1 : word;
    char quote = *to;
    const char *end = is_quote(quote) ? closing_quote(to) : NULL;
    if (end == NULL || end[1] != '\0')
        return;
    for (const char *from = to + 1; from < end; from++) {
        if (quote == '"' && *from == '\\' && (from[1] == '"' || from[1] == '\\'))
            from++;
        *to++ = *from;
    }
    *to = '\0';
}

gocore_status split_words(char *line, struct words *words, gocore_error *error)
{
    *words = (struct words){ calloc(strlen(line) / 2 + 2, sizeof *words->items) };
    if (words->items == NULL)
        return out_of_memory(error);
    for (char *at = line + strspn(line, blanks); *at != '\0' && *at != '#'; at += strspn(at, blanks)) {
        char *word = at;
        bool is_operand = words->count > 0 && *word != '-';
        at = token_end(at);
        while (at != NULL && is_operand && right_operand(at) != NULL)
            at = token_end(right_operand(at));
        if (at == NULL)
            return wrong_usage(error, "a quote is not closed");
        if (*at != '\0')
            *at++ = '\0';
        unquote(word);
        /* Reports suggest commands with the program's name. */
        if (words->count > 0 || strcmp(word, "gocore") != 0)
            words->items[words->count++] = word;
    }
    return GOCORE_OK;
}

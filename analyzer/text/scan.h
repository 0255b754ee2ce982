/* Steps through a line. Each function moves `*at` only if it succeeds. */
#pragma once

#include "corefile/base/bytes.h"

#include <stdlib.h>

static inline bool goc_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool goc_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool goc_take(const char **at, const char *word)
{
    bool found = **at == word[0] && cf_has_prefix(*at, word);
    *at += found ? strlen(word) : 0;
    return found;
}

static inline bool goc_take_decimal(const char **at, uint64_t *out)
{
    if (!goc_is_digit(**at))
        return false;
    for (*out = 0; goc_is_digit(**at); ++*at)
        *out = *out * 10 + (uint64_t)(**at - '0');
    return true;
}

/* With its 0x. */
static inline bool goc_take_hex(const char **at, uint64_t *out)
{
    if ((*at)[0] != '0' || (*at)[1] != 'x')
        return false;
    *out = 0;
    for (*at += 2; goc_is_digit(**at) || (**at >= 'a' && **at <= 'f'); ++*at)
        *out = *out << 4 | (uint64_t)(goc_is_digit(**at) ? **at - '0' : **at - 'a' + 10);
    return true;
}

/* In `shape`, 9 stands for a digit and any other character for itself. */
static inline bool goc_take_shape(const char **at, const char *shape)
{
    size_t i = 0;
    while (shape[i] != '\0' && (shape[i] == '9' ? goc_is_digit((*at)[i]) : (*at)[i] == shape[i]))
        i++;
    *at += shape[i] == '\0' ? i : 0;
    return shape[i] == '\0';
}

/* The number after `key`, such as " pc=", anywhere in the line. */
static inline bool goc_find_hex(const char *line, const char *key, uint64_t *out)
{
    const char *at = strstr(line, key);
    return at != NULL && goc_take(&at, key) && goc_take_hex(&at, out);
}

/* Part of a line. */
struct goc_substring {
    const char *start;
    size_t length;
};

static inline struct goc_substring goc_between(const char *start, const char *end)
{
    return (struct goc_substring){ start, (size_t)(end - start) };
}

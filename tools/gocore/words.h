/*
 * Splits a line into words, so that Go's expressions and patterns need no quoting: quotes, brackets and a lone operator
 * hold a word together, and backslashes stay. Only quotes around a whole word, or a whole --option=value, are removed.
 * So is "gocore" at the start.
 */
#pragma once

#include <gocore/gocore.h>

struct words {
    char **items; /* NULL follows the last */
    int count;
};

/* The words lie in `line`, which is changed. The caller frees `items` either way. */
gocore_status split_words(char *line, struct words *words, gocore_error *error);

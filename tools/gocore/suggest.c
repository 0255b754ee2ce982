#include "suggest.h"

#include "help.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST = 32
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The Damerau-Levenshtein distance, in its restricted form. */
static size_t edit_distance(const char *a, size_t rows, const char *b, size_t columns)
{
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t replace = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]);
            cost[i][j] = least(replace, least(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void consider_name(struct suggestion *suggestion, const char *name)
{
    size_t length = suggestion->length;
    if (length < 2 || length > LONGEST || strlen(name) > LONGEST)
        return;
    size_t distance = edit_distance(suggestion->typed, length, name, strlen(name));
    bool is_close = distance <= (length + 1) / 3 || strncmp(name, suggestion->typed, length) == 0;
    if (is_close && (suggestion->best == NULL || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

void consider_commands(struct suggestion *suggestion)
{
    EACH_COMMAND (command)
        consider_name(suggestion, command->name);
}

/* Splits "a|b", the form in which code names what a Go release has renamed. */
#pragma once

#include <stdbool.h>
#include <string.h>

struct goc_alternatives {
    const char *rest;
    char name[200];
};

static inline bool goc_next_alternative(struct goc_alternatives *names)
{
    if (names->rest == NULL)
        return false;
    size_t length = strcspn(names->rest, "|");
    size_t kept = length < sizeof names->name ? length : sizeof names->name - 1;
    memcpy(names->name, names->rest, kept);
    names->name[kept] = '\0';
    names->rest = names->rest[length] == '|' ? names->rest + length + 1 : NULL;
    return true;
}

/* Finds the name that a mistyped word most likely stands for. */
#pragma once

#include <stddef.h>

/* Start with `typed` and zeroes. */
struct suggestion {
    const char *typed;
    size_t length;
    const char *best; /* NULL while no name is close */
    size_t distance;
};

void consider_name(struct suggestion *suggestion, const char *name);
void consider_commands(struct suggestion *suggestion);

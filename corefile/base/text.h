/* Builds a string in an arena. It keeps its first failure, so check only the result of cf_text_finish. */
#pragma once

#include "corefile/base/arena.h"

struct cf_text {
    struct cf_arena *arena;
    char *data;
    size_t len;
    size_t cap;
    bool failed;
};

static inline struct cf_text cf_text_begin(struct cf_arena *arena)
{
    return (struct cf_text){ .arena = arena };
}

void cf_text_append(struct cf_text *text, const void *bytes, size_t size);
void cf_text_printf(struct cf_text *text, const char *format, ...) CF_PRINTF(2, 3);
void cf_text_vprintf(struct cf_text *text, const char *format, va_list args) CF_PRINTF(2, 0);

/* The string so far, or NULL if memory ran out. */
const char *cf_text_finish(const struct cf_text *text);

/* Takes back all after the first `length` bytes. */
static inline void cf_text_truncate(struct cf_text *text, size_t length)
{
    if (length < text->len) {
        text->len = length;
        text->data[length] = '\0';
    }
}

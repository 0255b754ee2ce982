#include "corefile/base/text.h"

#include <stdio.h>
#include <string.h>

/* Room for `size` more bytes and a NUL. */
static bool reserve(struct cf_text *text, size_t size)
{
    if (text->failed || size < text->cap - text->len)
        return !text->failed;
    size_t cap = (text->len + size) * 2 + 32;
    char *data = size < SIZE_MAX / 4 ? cf_arena_grow(text->arena, text->data, text->cap, cap) : NULL;
    text->failed = data == NULL;
    if (data != NULL) {
        text->data = data;
        text->cap = cap;
    }
    return !text->failed;
}

void cf_text_append(struct cf_text *text, const void *bytes, size_t size)
{
    if (size == 0 || !reserve(text, size))
        return;
    memcpy(text->data + text->len, bytes, size);
    text->len += size;
    text->data[text->len] = '\0';
}

void cf_text_vprintf(struct cf_text *text, const char *format, va_list args)
{
    if (!reserve(text, 0))
        return;
    va_list again;
    va_copy(again, args);
    size_t room = text->cap - text->len;
    int length = vsnprintf(text->data + text->len, room, format, args);
    if (length > 0 && (size_t)length >= room && reserve(text, (size_t)length))
        vsnprintf(text->data + text->len, (size_t)length + 1, format, again);
    va_end(again);
    if (length > 0 && !text->failed)
        text->len += (size_t)length;
}

void cf_text_printf(struct cf_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    cf_text_vprintf(text, format, args);
    va_end(args);
}

const char *cf_text_finish(const struct cf_text *text)
{
    if (text->failed)
        return NULL;
    return text->data != NULL ? text->data : "";
}

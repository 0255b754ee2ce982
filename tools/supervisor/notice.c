#include "notice.h"

#include "analyzer/write/visible.h"

#include <stdio.h>

void notice(const char *format, ...)
{
    struct cf_arena arena = { 0 };
    va_list args;
    va_start(args, format);
    const char *text = cf_arena_vprintf(&arena, format, args);
    va_end(args);
    struct cf_text line = cf_text_begin(&arena);
    goc_append_visible(&line, text != NULL ? text : "out of memory");
    if (!line.failed)
        fprintf(stderr, "gocore: %s\n", cf_text_finish(&line));
    cf_arena_fini(&arena);
}

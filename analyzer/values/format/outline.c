#include "analyzer/values/format/outline.h"

#include <string.h>

enum {
    INDENT = 4,
    SHORT_ITEM = 12 /* items up to this long share lines */
};

struct outline {
    struct cf_text out;
    const char *at;
    size_t width;
    size_t line_start;
};

static const char marks[] = GOC_LIST_OPEN GOC_LIST_NEXT GOC_LIST_CLOSE;

/* The columns up to the end of the current item, or of the current list; counting stops past `limit`. */
static size_t measure(const char *at, bool whole_list, size_t limit)
{
    size_t columns = 0;
    for (size_t depth = 0; *at != '\0' && columns <= limit; at++) {
        if (depth == 0 && (*at == *GOC_LIST_CLOSE || (*at == *GOC_LIST_NEXT && !whole_list)))
            break;
        depth += (size_t)(*at == *GOC_LIST_OPEN) - (size_t)(*at == *GOC_LIST_CLOSE);
        columns += *at == *GOC_LIST_NEXT ? 2 : 1;
    }
    return columns;
}

static bool fits(const struct outline *outline, size_t columns)
{
    return outline->out.len - outline->line_start + columns + 2 <= outline->width;
}

static void start_line(struct outline *outline, int depth)
{
    outline->line_start = outline->out.len + 1;
    cf_text_printf(&outline->out, "\n%*s", depth * INDENT, "");
}

static bool has_short_items(const char *at)
{
    for (;; at++) {
        size_t length = strcspn(at, marks);
        at += length;
        if (length > SHORT_ITEM || *at != *GOC_LIST_NEXT)
            return length <= SHORT_ITEM && *at == *GOC_LIST_CLOSE;
    }
}

static void write_list(struct outline *outline, int depth);

static void write_item(struct outline *outline, int depth)
{
    for (;;) {
        size_t length = strcspn(outline->at, marks);
        cf_text_append(&outline->out, outline->at, length);
        outline->at += length;
        if (*outline->at != *GOC_LIST_OPEN)
            return;
        outline->at++;
        write_list(outline, depth);
    }
}

static void write_list(struct outline *outline, int depth)
{
    size_t columns = measure(outline->at, true, outline->width);
    bool broken = outline->width != 0 && columns > SHORT_ITEM && !fits(outline, columns);
    bool packed = broken && has_short_items(outline->at);
    cf_text_append(&outline->out, "{", 1);
    for (bool first = true;; first = false) {
        if (broken && (first || !packed || !fits(outline, measure(outline->at, false, outline->width))))
            start_line(outline, depth + 1);
        else if (!first)
            cf_text_append(&outline->out, " ", 1);
        write_item(outline, depth + 1);
        bool more = *outline->at == *GOC_LIST_NEXT;
        outline->at += *outline->at != '\0';
        if (more || broken)
            cf_text_append(&outline->out, ",", 1);
        if (!more)
            break;
    }
    if (broken)
        start_line(outline, depth);
    cf_text_append(&outline->out, "}", 1);
}

const char *goc_lay_out(struct cf_arena *arena, const char *marked, size_t width)
{
    struct outline outline = { .out = cf_text_begin(arena), .at = marked, .width = width };
    write_item(&outline, 0);
    return cf_text_finish(&outline.out);
}

/* The report for a terminal or a text file. */
#include "analyzer/write/plain.h"

#include <string.h>

struct text_writer {
    FILE *stream;
    struct cf_arena arena;
    struct cf_text buffer;
    struct goc_plain plain;
    size_t section_depth;
    bool skips_heading;
    bool started;
    bool owes_blank_line; /* held back, so that none comes first, last or twice */
};

static void begin(void *self, FILE *stream, const struct goc_doc_options *options)
{
    struct text_writer *text = self;
    text->stream = stream;
    text->buffer = cf_text_begin(&text->arena);
    text->plain = (struct goc_plain){ .out = &text->buffer, .color = options->color };
    text->skips_heading = options->verdict_first;
}

static enum cf_status end(void *self)
{
    struct text_writer *text = self;
    cf_arena_fini(&text->arena);
    return text->buffer.failed ? CF_NO_MEMORY : CF_OK;
}

static void flush(struct text_writer *text)
{
    if (text->buffer.len > 0 && !ferror(text->stream)) {
        if (text->started && text->owes_blank_line)
            fputc('\n', text->stream);
        fwrite(text->buffer.data, 1, text->buffer.len, text->stream);
    }
    text->buffer.len = 0;
    text->started = true;
    text->owes_blank_line = false;
}

static void line(void *self, struct goc_spans spans)
{
    struct text_writer *text = self;
    if (spans.len == 0) {
        text->owes_blank_line = true;
        return;
    }
    goc_plain_line(&text->plain, spans);
    flush(text);
}

static void table(void *self, const struct goc_table *rows)
{
    struct text_writer *text = self;
    goc_plain_table(&text->plain, rows);
    flush(text);
}

static void begin_section(void *self, const char *title)
{
    struct text_writer *text = self;
    const char *mark = text->section_depth++ == 0 ? "== " : "-- ";
    struct goc_span heading[] = { { GOC_DIM, mark, strlen(mark) }, { GOC_STRONG, title, strlen(title) } };
    text->owes_blank_line = true;
    if (!text->skips_heading && *title != '\0')
        line(self, (struct goc_spans){ heading, CF_COUNT(heading) });
    text->skips_heading = false;
}

static void end_section(void *self)
{
    struct text_writer *text = self;
    text->section_depth--;
    text->owes_blank_line = true;
}

static void begin_group(void *self, struct goc_spans title)
{
    struct text_writer *text = self;
    line(self, title);
    text->plain.depth++;
}

static void end_group(void *self)
{
    struct text_writer *text = self;
    text->plain.depth--;
}

const struct goc_writer goc_text_writer = {
    .size = sizeof(struct text_writer),
    .begin = begin,
    .end = end,
    .begin_section = begin_section,
    .end_section = end_section,
    .begin_group = begin_group,
    .end_group = end_group,
    .line = line,
    .table = table,
};

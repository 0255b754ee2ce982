/* The report for a terminal or a text file. */
#include "analyzer/write/plain.h"

struct text_writer {
    struct goc_plain plain;
    FILE *stream;
    bool skips_heading;
    bool started;
};

static void emit(void *self, const char *lines, size_t size, bool after_blank)
{
    struct text_writer *text = self;
    if (ferror(text->stream))
        return;
    if (text->started && after_blank)
        fputc('\n', text->stream);
    fwrite(lines, 1, size, text->stream);
    text->started = true;
}

static void begin(void *self, FILE *stream, const struct goc_doc_options *options)
{
    struct text_writer *text = self;
    *text = (struct text_writer){ { .emit = emit, .color = options->color }, stream, options->verdict_first };
    goc_plain_begin(&text->plain);
}

static void begin_section(void *self, const char *title)
{
    struct text_writer *text = self;
    goc_plain_begin_section(self, text->skips_heading ? "" : title);
    text->skips_heading = false;
}

const struct goc_writer goc_text_writer = {
    .size = sizeof(struct text_writer),
    .begin = begin,
    .end = goc_plain_end,
    .begin_section = begin_section,
    .end_section = goc_plain_end_section,
    .begin_group = goc_plain_begin_group,
    .end_group = goc_plain_end_group,
    .line = goc_plain_line,
    .table = goc_plain_table,
};

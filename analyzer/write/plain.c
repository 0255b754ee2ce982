#include "analyzer/write/plain.h"

#include "analyzer/write/visible.h"
#include "corefile/base/vec.h"

#include <string.h>

enum {
    INDENT = 2,
    GAP = 2,
    WIDEST_COLUMN = 72 /* a longer cell pushes only its own row to the right */
};

static const char *const colors[] = {
    [GOC_STRONG] = "1",    [GOC_DIM] = "2",   [GOC_ALERT] = "1;31", [GOC_GOOD] = "32",      [GOC_FUNCTION] = "33",
    [GOC_LOCATION] = "36", [GOC_TYPE] = "35", [GOC_ADDRESS] = "2",  [GOC_COMMAND] = "1;34",
};

static void append_spaces(struct cf_text *out, size_t count)
{
    static const char spaces[] = "                ";
    for (size_t step; count > 0; count -= step) {
        step = CF_MIN(count, sizeof spaces - 1);
        cf_text_append(out, spaces, step);
    }
}

static void append_spans(const struct goc_plain *plain, struct goc_spans spans)
{
    CF_EACH (span, &spans) {
        const char *color = plain->color ? colors[span->style] : NULL;
        if (color != NULL)
            cf_text_printf(plain->out, "\033[%sm%.*s\033[0m", color, (int)span->size, span->text);
        else
            cf_text_append(plain->out, span->text, span->size);
    }
}

static void end_line(struct cf_text *out)
{
    while (out->len > 0 && out->data[out->len - 1] == ' ')
        out->len--;
    cf_text_append(out, "\n", 1);
}

void goc_plain_line(const struct goc_plain *plain, struct goc_spans line)
{
    append_spaces(plain->out, plain->depth * INDENT);
    append_spans(plain, line);
    end_line(plain->out);
}

static size_t width_of(struct goc_spans spans)
{
    size_t width = 0;
    CF_EACH (span, &spans)
        width += goc_text_width(span->text, span->size);
    return width;
}

void goc_plain_table(const struct goc_plain *plain, const struct goc_table *table)
{
    size_t widths[GOC_MAX_COLUMNS] = { 0 };
    for (size_t i = 0; i < table->rows * table->columns; i++) {
        size_t width = width_of(table->cells[i]);
        if (width <= WIDEST_COLUMN)
            widths[i % table->columns] = CF_MAX(widths[i % table->columns], width);
    }
    for (size_t row = 0; row < table->rows; row++) {
        append_spaces(plain->out, plain->depth * INDENT);
        for (size_t column = 0; column < table->columns; column++) {
            struct goc_spans cell = table->cells[row * table->columns + column];
            size_t width = width_of(cell);
            size_t padding = widths[column] - CF_MIN(widths[column], width);
            append_spaces(plain->out, table->right_aligned[column] ? padding : 0);
            append_spans(plain, cell);
            append_spaces(plain->out, (table->right_aligned[column] ? 0 : padding) + (width + padding > 0 ? GAP : 0));
        }
        end_line(plain->out);
    }
}

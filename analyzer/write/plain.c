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

static void append_spans(struct goc_plain *plain, struct goc_text_spans spans)
{
    CF_EACH (span, &spans) {
        const char *color = plain->color ? colors[span->style] : NULL;
        if (color != NULL)
            cf_text_printf(&plain->lines, "\033[%sm%.*s\033[0m", color, (int)span->size, span->text);
        else
            cf_text_append(&plain->lines, span->text, span->size);
    }
}

static void end_line(struct cf_text *out)
{
    while (out->len > 0 && out->data[out->len - 1] == ' ')
        out->len--;
    cf_text_append(out, "\n", 1);
}

static void emit(struct goc_plain *plain)
{
    if (plain->lines.len > 0 && !plain->lines.failed)
        plain->emit(plain, plain->lines.data, plain->lines.len, plain->blank_pending);
    plain->lines.len = 0;
    plain->blank_pending = false;
}

void goc_plain_begin(struct goc_plain *plain)
{
    plain->lines = cf_text_begin(&plain->arena);
}

enum cf_status goc_plain_end(void *self)
{
    struct goc_plain *plain = self;
    cf_arena_fini(&plain->arena);
    return plain->lines.failed ? CF_NO_MEMORY : CF_OK;
}

void goc_plain_line(void *self, struct goc_text_spans line)
{
    struct goc_plain *plain = self;
    size_t most = plain->max_continuations > 0 ? plain->max_continuations : SIZE_MAX;
    plain->continuations = line.continuation ? plain->continuations + 1 : 0;
    plain->blank_pending |= line.len == 0;
    if (line.len == 0 || plain->continuations > most)
        return;
    if (plain->continuations == most) {
        cf_text_printf(&plain->lines, "    ... more lines left out");
    } else {
        append_spaces(&plain->lines, plain->group_depth * INDENT);
        append_spans(plain, line);
    }
    end_line(&plain->lines);
    emit(plain);
}

void goc_plain_begin_section(void *self, const char *title)
{
    struct goc_plain *plain = self;
    const char *mark = plain->section_depth++ == 0 ? "== " : "-- ";
    struct goc_text_span heading[] = { { GOC_DIM, mark, strlen(mark) }, { GOC_STRONG, title, strlen(title) } };
    plain->blank_pending = true;
    if (*title != '\0')
        goc_plain_line(self, (struct goc_text_spans){ heading, CF_COUNT(heading) });
}

void goc_plain_end_section(void *self)
{
    struct goc_plain *plain = self;
    plain->section_depth--;
    plain->blank_pending = true;
}

void goc_plain_begin_group(void *self, struct goc_text_spans title)
{
    struct goc_plain *plain = self;
    goc_plain_line(self, title);
    plain->group_depth++;
}

void goc_plain_end_group(void *self)
{
    struct goc_plain *plain = self;
    plain->group_depth--;
}

static size_t width_of(struct goc_text_spans spans)
{
    size_t width = 0;
    CF_EACH (span, &spans)
        width += goc_text_width(span->text, span->size);
    return width;
}

void goc_plain_table(void *self, const struct goc_table *table)
{
    struct goc_plain *plain = self;
    size_t widths[GOC_MAX_COLUMNS] = { 0 };
    for (size_t i = 0; i < table->rows * table->columns; i++) {
        size_t width = width_of(table->cells[i]);
        if (width <= WIDEST_COLUMN)
            widths[i % table->columns] = CF_MAX(widths[i % table->columns], width);
    }
    for (size_t row = 0; row < table->rows; row++) {
        append_spaces(&plain->lines, plain->group_depth * INDENT);
        for (size_t column = 0; column < table->columns; column++) {
            struct goc_text_spans cell = table->cells[row * table->columns + column];
            size_t width = width_of(cell);
            size_t padding = widths[column] - CF_MIN(widths[column], width);
            append_spaces(&plain->lines, table->right_aligned[column] ? padding : 0);
            append_spans(plain, cell);
            append_spaces(&plain->lines,
                          (table->right_aligned[column] ? 0 : padding) + (width + padding > 0 ? GAP : 0));
        }
        end_line(&plain->lines);
    }
    emit(plain);
}

/* Collects what presenters say into lines and tables, withholds data under --redact, and hands them to a writer. */
#include "analyzer/write/doc.h"

#include "analyzer/values/format/secrets.h"
#include "analyzer/write/visible.h"
#include "corefile/base/vec.h"

#include <string.h>

struct goc_doc {
    const struct goc_writer *writer;
    void *self;
    struct goc_doc_options options;
    struct cf_arena arena;
    struct cf_text formatted;
    struct cf_text text;                 /* of all spans, one after the other */
    CF_VEC(struct goc_text_span) spans;  /* of the current line or table; `text` is set when that ends */
    CF_VEC(struct goc_text_spans) cells; /* `items` is set when the table ends */
    bool right_aligned[GOC_MAX_COLUMNS];
    size_t columns; /* 0 outside a table */
    bool has_heading;
    bool awaits_title;
    bool continuation;
    bool just_redacted;
    bool failed;
};

enum cf_status goc_doc_open(const struct goc_writer *writer, FILE *stream, const struct goc_doc_options *options,
                            struct goc_doc **out)
{
    struct goc_doc *doc = calloc(1, sizeof *doc);
    void *self = doc != NULL ? cf_arena_alloc(&doc->arena, 1, writer->size) : NULL;
    if (self == NULL) {
        free(doc);
        return CF_NO_MEMORY;
    }
    doc->writer = writer;
    doc->self = self;
    doc->options = *options;
    doc->formatted = doc->text = cf_text_begin(&doc->arena);
    writer->begin(self, stream, &doc->options);
    *out = doc;
    return CF_OK;
}

static bool has_failed(const struct goc_doc *doc)
{
    return doc->failed || doc->text.failed || doc->formatted.failed;
}

static struct goc_text_spans finished_spans(struct goc_doc *doc)
{
    const char *text = doc->text.data;
    CF_EACH (span, &doc->spans) {
        span->text = text;
        text += span->size;
    }
    return (struct goc_text_spans){ doc->spans.items, has_failed(doc) ? 0 : doc->spans.len, doc->continuation };
}

static void clear(struct goc_doc *doc)
{
    doc->text.len = doc->spans.len = doc->cells.len = 0;
    doc->continuation = doc->just_redacted = false;
}

void goc_end_line(struct goc_doc *doc)
{
    if (doc->columns > 0)
        return;
    (doc->awaits_title ? doc->writer->begin_group : doc->writer->line)(doc->self, finished_spans(doc));
    doc->awaits_title = false;
    clear(doc);
}

/* Ends a table or a line that was left open. */
static void settle(struct goc_doc *doc)
{
    goc_end_table(doc);
    if (doc->spans.len > 0 || doc->awaits_title)
        goc_end_line(doc);
}

enum cf_status goc_doc_close(struct goc_doc *doc)
{
    settle(doc);
    enum cf_status status = doc->writer->end(doc->self);
    if (has_failed(doc))
        status = CF_NO_MEMORY;
    cf_arena_fini(&doc->arena);
    free(doc);
    return status;
}

static void add_span(struct goc_doc *doc, enum goc_style style, const char *text)
{
    size_t start = doc->text.len;
    goc_append_visible(&doc->text, text);
    if (doc->text.len == start)
        return;
    if (CF_PUSH(&doc->arena, &doc->spans, (struct goc_text_span){ style, NULL, doc->text.len - start }) != CF_OK)
        doc->failed = true;
    else if (doc->cells.len > 0)
        doc->cells.items[doc->cells.len - 1].len++;
}

static void add_text(struct goc_doc *doc, enum goc_style style, char *text)
{
    const char *breaks = doc->columns > 0 ? "\t" : "\t\n";
    for (char *end; (end = strpbrk(text, breaks)) != NULL; text = end + 1) {
        bool tab = *end == '\t';
        *end = '\0';
        add_span(doc, style, text);
        if (!tab)
            goc_end_line(doc);
        doc->continuation |= !tab;
        add_span(doc, tab ? style : GOC_DIM, tab ? "    " : "    | ");
    }
    add_span(doc, style, text);
}

CF_PRINTF(3, 0) static void say(struct goc_doc *doc, enum goc_style style, const char *format, va_list args)
{
    bool withheld = style == GOC_DATA && doc->options.redact;
    if (withheld && !doc->just_redacted)
        add_span(doc, GOC_DIM, "[redacted]");
    doc->just_redacted = withheld;
    if (withheld || (doc->columns > 0 && doc->cells.len == 0))
        return;
    doc->formatted.len = 0;
    cf_text_vprintf(&doc->formatted, format, args);
    if (doc->formatted.len > 0 && style == GOC_DATA && doc->options.conceal) {
        const char *concealed = goc_conceal(doc->formatted.arena, doc->formatted.data);
        if (concealed != doc->formatted.data) {
            doc->formatted.len = 0;
            cf_text_append(&doc->formatted, concealed, strlen(concealed));
        }
    }
    if (doc->formatted.len > 0)
        add_text(doc, style, doc->formatted.data);
}

void goc_say(struct goc_doc *doc, enum goc_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(doc, style, format, args);
    va_end(args);
}

void goc_line(struct goc_doc *doc, enum goc_style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(doc, style, format, args);
    va_end(args);
    goc_end_line(doc);
}

void goc_begin_section(struct goc_doc *doc, const char *title)
{
    settle(doc);
    goc_append_visible(&doc->text, title != NULL ? title : "");
    doc->writer->begin_section(doc->self, doc->text.len > 0 ? doc->text.data : "");
    clear(doc);
}

void goc_end_section(struct goc_doc *doc)
{
    settle(doc);
    doc->writer->end_section(doc->self);
}

void goc_begin_group(struct goc_doc *doc)
{
    settle(doc);
    doc->awaits_title = true;
}

void goc_end_group(struct goc_doc *doc)
{
    settle(doc);
    doc->writer->end_group(doc->self);
}

static void begin_cell(struct goc_doc *doc)
{
    doc->just_redacted = false;
    if (CF_PUSH(&doc->arena, &doc->cells, (struct goc_text_spans){ 0 }) != CF_OK)
        doc->failed = true;
}

void goc_begin_table(struct goc_doc *doc, const char *columns)
{
    settle(doc);
    doc->has_heading = columns[strspn(columns, "|>")] != '\0';
    do {
        doc->right_aligned[doc->columns++] = *columns == '>';
        columns += *columns == '>';
        int length = (int)strcspn(columns, "|");
        if (doc->has_heading)
            goc_cell(doc, GOC_DIM, "%.*s", length, columns);
        columns += length;
    } while (*columns++ == '|' && doc->columns < GOC_MAX_COLUMNS);
}

void goc_cell(struct goc_doc *doc, enum goc_style style, const char *format, ...)
{
    if (doc->columns > 0)
        begin_cell(doc);
    va_list args;
    va_start(args, format);
    say(doc, style, format, args);
    va_end(args);
}

void goc_end_table(struct goc_doc *doc)
{
    if (doc->columns == 0)
        return;
    while (!doc->failed && doc->cells.len % doc->columns != 0)
        begin_cell(doc);
    const struct goc_text_span *next = finished_spans(doc).items;
    struct goc_table table = { doc->cells.items, doc->right_aligned, doc->columns, doc->cells.len / doc->columns,
                               doc->has_heading };
    if (!has_failed(doc) && next != NULL && table.rows > table.has_heading) {
        CF_EACH (cell, &doc->cells) {
            cell->items = next;
            next += cell->len;
        }
        doc->writer->table(doc->self, &table);
    }
    doc->columns = 0;
    clear(doc);
}

void goc_bar_chart(struct goc_doc *doc, const char *title, const struct goc_bar *bars, size_t count)
{
    settle(doc);
    if (doc->writer->bar_chart != NULL && count > 0)
        doc->writer->bar_chart(doc->self, title, bars, count);
}

bool goc_doc_shows_pictures(const struct goc_doc *doc)
{
    return doc->writer->graph != NULL;
}

void goc_icicle_chart(struct goc_doc *doc, const struct goc_icicle *icicle)
{
    settle(doc);
    if (doc->writer->icicle != NULL)
        doc->writer->icicle(doc->self, icicle);
}

void goc_graph_picture(struct goc_doc *doc, const struct goc_graph *graph)
{
    settle(doc);
    if (doc->writer->graph != NULL && graph->node_count > 0)
        doc->writer->graph(doc->self, graph);
}

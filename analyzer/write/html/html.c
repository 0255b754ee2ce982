/* The report as one page that needs no network. */
#include "analyzer/write/html/pictures.h"
#include "analyzer/write/markup.h"
#include "analyzer/write/writer.h"
#include "corefile/base/vec.h"

enum {
    OPEN_GROUPS = 12,   /* of each section */
    LIVE_GROUPS = 1000, /* of each section; later ones are kept as text, which page.js renders on demand */
    FLUSH_SIZE = 1 << 16
};

static const unsigned char style_sheet[] = {
#include "page.css.inc"
};

static const unsigned char script[] = {
#include "page.js.inc"
// Strict mode, which page.js turns on, must come first.
#include "icicle.js.inc"
};

static const char style_classes[] = {
    [GOC_STRONG] = 's',   [GOC_DIM] = 'd',  [GOC_ALERT] = 'a',   [GOC_GOOD] = 'g',    [GOC_FUNCTION] = 'f',
    [GOC_LOCATION] = 'l', [GOC_TYPE] = 't', [GOC_ADDRESS] = 'd', [GOC_COMMAND] = 'c',
};

struct html_writer {
    FILE *stream;
    struct cf_arena arena;
    struct cf_text out;
    size_t section_depth;
    size_t group_depth;
    size_t groups;
    bool awaits_verdict;
    bool in_reserve;
    bool owes_gap;
};

static void flush(struct html_writer *html)
{
    if (html->out.len > 0 && !ferror(html->stream))
        fwrite(html->out.data, 1, html->out.len, html->stream);
    html->out.len = 0;
}

/* A group is one line, since page.js splits the groups that are kept as text at newlines. */
static void end_element(struct html_writer *html, const char *tags)
{
    goc_append_markup(&html->out, tags);
    if (html->group_depth == 0)
        goc_append_markup(&html->out, "\n");
    if (html->out.len >= FLUSH_SIZE)
        flush(html);
}

static void leave_reserve(struct html_writer *html)
{
    if (html->in_reserve && html->group_depth == 0) {
        html->in_reserve = false;
        end_element(html, "</script>");
    }
}

/* The attribute that sets an element off from what came before a blank line. */
static const char *take_gap(struct html_writer *html)
{
    bool gap = html->owes_gap;
    html->owes_gap = false;
    return gap ? " class=gap" : "";
}

static void begin(void *self, FILE *stream, const struct goc_doc_options *options)
{
    struct html_writer *html = self;
    *html = (struct html_writer){ .stream = stream, .awaits_verdict = options->verdict_first };
    struct cf_text *out = &html->out;
    *out = cf_text_begin(&html->arena);
    goc_append_markup(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                           "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
    goc_append_label(out, options->title);
    goc_append_markup(out, "</title>\n<style>\n");
    cf_text_append(out, style_sheet, sizeof style_sheet);
    goc_append_markup(out, "</style>\n</head>\n<body>\n<header><h1>");
    goc_append_label(out, options->title);
    goc_append_markup(out, "</h1><nav></nav><span id=\"tools\" hidden><span id=\"found\" role=\"status\"></span> "
                           "<input id=\"search\" type=\"search\" placeholder=\"Search groups\" aria-label=\"Search "
                           "groups\"> <button id=\"fold\">Fold or unfold all</button></span></header>\n<main>\n");
}

static enum cf_status end(void *self)
{
    struct html_writer *html = self;
    leave_reserve(html);
    goc_append_markup(&html->out, "</main>\n<script>\n");
    cf_text_append(&html->out, script, sizeof script);
    goc_append_markup(&html->out, "</script>\n</body>\n</html>\n");
    flush(html);
    cf_arena_fini(&html->arena);
    return html->out.failed ? CF_NO_MEMORY : CF_OK;
}

static void append_spans(struct cf_text *out, struct goc_text_spans spans)
{
    CF_EACH (span, &spans) {
        char tag[] = "<i class=?>";
        bool styled = (*strchr(tag, '?') = style_classes[span->style]) != '\0';
        goc_append_markup(out, styled ? tag : "");
        goc_append_escaped(out, span->text, span->size);
        goc_append_markup(out, styled ? "</i>" : "");
    }
}

static void line(void *self, struct goc_text_spans spans)
{
    struct html_writer *html = self;
    if (spans.len == 0) {
        html->owes_gap = true;
        return;
    }
    leave_reserve(html);
    cf_text_printf(&html->out, "<p%s>", take_gap(html));
    append_spans(&html->out, spans);
    end_element(html, "</p>");
}

static void table(void *self, const struct goc_table *rows)
{
    struct html_writer *html = self;
    leave_reserve(html);
    cf_text_printf(&html->out, "<div class=rows><table%s>", take_gap(html));
    for (size_t row = 0; row < rows->rows; row++) {
        const char *tag = row == 0 && rows->has_heading ? "th" : "td";
        goc_append_markup(&html->out, "<tr>");
        for (size_t column = 0; column < rows->columns; column++) {
            cf_text_printf(&html->out, "<%s%s>", tag, rows->right_aligned[column] ? " class=r" : "");
            append_spans(&html->out, rows->cells[row * rows->columns + column]);
            cf_text_printf(&html->out, "</%s>", tag);
        }
        end_element(html, "</tr>");
    }
    end_element(html, "</table></div>");
}

static void begin_section(void *self, const char *title)
{
    struct html_writer *html = self;
    leave_reserve(html);
    int level = html->section_depth++ == 0 ? 2 : 3;
    cf_text_printf(&html->out, "<section%s><h%d>", html->awaits_verdict ? " class=verdict" : "", level);
    goc_append_escaped(&html->out, title, strlen(title));
    end_element(html, level == 2 ? "</h2>" : "</h3>");
    html->awaits_verdict = html->owes_gap = false;
    html->groups = 0;
}

static void end_section(void *self)
{
    struct html_writer *html = self;
    leave_reserve(html);
    html->section_depth--;
    end_element(html, "</section>");
}

static void begin_group(void *self, struct goc_text_spans title)
{
    struct html_writer *html = self;
    if (html->group_depth++ == 0 && ++html->groups > LIVE_GROUPS && !html->in_reserve) {
        goc_append_markup(&html->out, "<script type=\"text/plain\" class=\"reserve\">");
        html->in_reserve = true;
    }
    bool open = html->groups <= OPEN_GROUPS || html->group_depth > 1;
    cf_text_printf(&html->out, "<details%s%s><summary>", take_gap(html), open ? " open" : "");
    append_spans(&html->out, title);
    goc_append_markup(&html->out, "</summary><div>");
}

static void end_group(void *self)
{
    struct html_writer *html = self;
    html->group_depth--;
    end_element(html, "</div></details>");
}

static void bar_chart(void *self, const char *title, const struct goc_bar *bars, size_t count)
{
    struct html_writer *html = self;
    leave_reserve(html);
    goc_append_bar_chart(&html->out, title, bars, count);
    end_element(html, "");
}

static void icicle(void *self, const struct goc_icicle *picture)
{
    struct html_writer *html = self;
    leave_reserve(html);
    goc_append_icicle(&html->out, picture);
    end_element(html, "");
}

static void graph(void *self, const struct goc_graph *picture)
{
    struct html_writer *html = self;
    leave_reserve(html);
    goc_append_graph(&html->out, picture);
    end_element(html, "");
}

const struct goc_writer goc_html_writer = {
    .size = sizeof(struct html_writer),
    .begin = begin,
    .end = end,
    .begin_section = begin_section,
    .end_section = end_section,
    .begin_group = begin_group,
    .end_group = end_group,
    .line = line,
    .table = table,
    .bar_chart = bar_chart,
    .icicle = icicle,
    .graph = graph,
};

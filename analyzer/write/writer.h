/* What a format for people implements. It gets whole lines and tables, already redacted and made visible. */
#pragma once

#include "analyzer/write/doc.h"

#include <stdio.h>

enum {
    GOC_MAX_COLUMNS = 32
};

struct goc_span {
    enum goc_style style;
    const char *text; /* valid UTF-8 without control characters */
    size_t size;
};

struct goc_spans {
    const struct goc_span *items;
    size_t len;
    bool continuation; /* a further line of some text that holds newlines */
};

struct goc_table {
    const struct goc_spans *cells; /* row after row */
    const bool *right_aligned;
    size_t columns;
    size_t rows;
    bool has_heading; /* the first row is one */
};

struct goc_doc_options {
    const char *title;
    bool redact;
    bool color;
    bool verdict_first; /* the first section needs no heading */
};

/* `self` is `size` zeroed bytes. Arguments last only for the call. Formats without pictures leave those NULL. */
struct goc_writer {
    size_t size;
    void (*begin)(void *self, FILE *stream, const struct goc_doc_options *options);
    enum cf_status (*end)(void *self);
    void (*begin_section)(void *self, const char *title);
    void (*end_section)(void *self);
    void (*begin_group)(void *self, struct goc_spans title);
    void (*end_group)(void *self);
    void (*line)(void *self, struct goc_spans line);
    void (*table)(void *self, const struct goc_table *table);
    void (*bar_chart)(void *self, const char *title, const struct goc_bar *bars, size_t count);
    void (*graph)(void *self, const struct goc_graph *graph);
};

extern const struct goc_writer goc_text_writer;
extern const struct goc_writer goc_markdown_writer;
extern const struct goc_writer goc_html_writer;

/* Closing gives the first failure other than the stream's own, which the stream keeps. */
CF_MUST enum cf_status goc_doc_open(const struct goc_writer *writer, FILE *stream,
                                    const struct goc_doc_options *options, struct goc_doc **out);
CF_MUST enum cf_status goc_doc_close(struct goc_doc *doc);

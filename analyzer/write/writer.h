/* What a format for people implements. It gets whole lines and tables, already redacted and made visible. */
#pragma once

#include "corefile/base/status.h"

#include <stdio.h>

enum {
    GOC_MAX_COLUMNS = 32
};

/* What a piece of text is. That decides its colour, and whether --redact keeps it. */
enum goc_style {
    GOC_DATA,  /* anything that the program's data could have reached; the only style that --redact withholds */
    GOC_PLAIN, /* our own words and counts */
    GOC_STRONG,
    GOC_DIM,
    GOC_ALERT,
    GOC_GOOD,
    GOC_FUNCTION,
    GOC_LOCATION,
    GOC_TYPE, /* types, and names of globals and fields */
    GOC_ADDRESS,
    GOC_COMMAND, /* something to type */
};

struct goc_bar {
    const char *label;
    uint64_t used;  /* bytes */
    uint64_t total; /* bytes; 0 for a plain bar */
};

/* The first node is the root. Each other comes after its parent, and is no larger. */
struct goc_icicle_node {
    const char *step; /* shown before the name; may be empty */
    const char *name;
    uint32_t parent;
    uint64_t value; /* with all below it */
    uint64_t count; /* of objects; 0 if it has none */
    int64_t growth;
};
struct goc_icicle {
    const char *title;
    const struct goc_icicle_node *nodes;
    size_t count;
    bool in_bytes;
    bool has_growth;
};

struct goc_graph_node {
    const char *label; /* lines are separated by \n */
    bool resource;     /* a lock or channel, not a goroutine */
    bool alert;
};
struct goc_graph_edge {
    size_t from;
    size_t to;
    const char *label;
    bool alert;
};
struct goc_graph {
    const struct goc_graph_node *nodes;
    size_t node_count;
    const struct goc_graph_edge *edges;
    size_t edge_count;
};

struct goc_text_span {
    enum goc_style style;
    const char *text; /* valid UTF-8 without control characters */
    size_t size;
};

struct goc_text_spans {
    const struct goc_text_span *items;
    size_t len;
    bool continuation; /* a further line of some text that holds newlines */
};

struct goc_table {
    const struct goc_text_spans *cells; /* row after row */
    const bool *right_aligned;
    size_t columns;
    size_t rows;
    bool has_heading; /* the first row is one */
};

struct goc_doc_options {
    const char *title;
    bool redact;
    bool conceal; /* passwords and tokens in the program's data; see goc_conceal */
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
    void (*begin_group)(void *self, struct goc_text_spans title);
    void (*end_group)(void *self);
    void (*line)(void *self, struct goc_text_spans line);
    void (*table)(void *self, const struct goc_table *table);
    void (*bar_chart)(void *self, const char *title, const struct goc_bar *bars, size_t count);
    void (*icicle)(void *self, const struct goc_icicle *icicle);
    void (*graph)(void *self, const struct goc_graph *graph);
};

extern const struct goc_writer goc_text_writer;
extern const struct goc_writer goc_markdown_writer;
extern const struct goc_writer goc_html_writer;

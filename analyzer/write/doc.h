/* A report as a document, for people. Text, Markdown and HTML each render it, and do their own escaping. */
#pragma once

#include "corefile/base/status.h"

struct goc_doc;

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

/* Sections nest. The first is the verdict; Markdown folds the others. */
void goc_begin_section(struct goc_doc *doc, const char *title);
void goc_end_section(struct goc_doc *doc);

/*
 * Adds to the current line or table cell. Leading spaces and alignment within a line are kept, and a tab is four
 * spaces. A newline counts as data: what follows it is shown behind a bar, so that it cannot pass for a line of the
 * report.
 */
void goc_say(struct goc_doc *doc, enum goc_style style, const char *format, ...) CF_PRINTF(3, 4);
/* Ends the line; on an empty one, leaves a blank line. */
void goc_end_line(struct goc_doc *doc);
/* goc_say, then goc_end_line. */
void goc_line(struct goc_doc *doc, enum goc_style style, const char *format, ...) CF_PRINTF(3, 4);

/* The next line is a title, and those after it are indented below it. HTML can fold and search groups. They nest. */
void goc_begin_group(struct goc_doc *doc);
void goc_end_group(struct goc_doc *doc);

/* `columns` is like "Type|>Count|>Bytes", where > aligns right; no heading row is shown if all titles are empty. */
void goc_begin_table(struct goc_doc *doc, const char *columns);
/* Starts the next cell with this text; goc_say adds to it. A row ends when it is full. */
void goc_cell(struct goc_doc *doc, enum goc_style style, const char *format, ...) CF_PRINTF(3, 4);
void goc_end_table(struct goc_doc *doc);

/* Pictures repeat what the text says, so a format without them leaves them out. Their labels hold no program data. */
struct goc_bar {
    const char *label;
    uint64_t used;  /* bytes */
    uint64_t total; /* bytes; 0 for a plain bar */
};
void goc_bar_chart(struct goc_doc *doc, const char *title, const struct goc_bar *bars, size_t count);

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
/* For a picture that is costly to prepare. */
bool goc_doc_shows_pictures(const struct goc_doc *doc);
void goc_graph_picture(struct goc_doc *doc, const struct goc_graph *graph);

/* Short texts for use as arguments: goc_say(doc, GOC_PLAIN, "%s live", goc_human_size(bytes).text). */
struct goc_human {
    char text[40];
};
struct goc_human goc_human_size(uint64_t bytes);          /* 22.1 MiB */
struct goc_human goc_human_count(uint64_t count);         /* 20,000 */
struct goc_human goc_human_duration(int64_t nanoseconds); /* 59m59s */
struct goc_human goc_human_time(int64_t unix_seconds);    /* 2026-03-01T03:00:00Z */
static inline const char *goc_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

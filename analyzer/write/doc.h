/* A report as a document, for people. Text, Markdown and HTML each render it, and do their own escaping. */
#pragma once

#include "analyzer/write/human.h"
#include "analyzer/write/writer.h"

struct goc_doc;

/* Closing gives the first failure other than the stream's own, which the stream keeps. */
CF_MUST enum cf_status goc_doc_open(const struct goc_writer *writer, FILE *stream,
                                    const struct goc_doc_options *options, struct goc_doc **out);
CF_MUST enum cf_status goc_doc_close(struct goc_doc *doc);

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
void goc_bar_chart(struct goc_doc *doc, const char *title, const struct goc_bar *bars, size_t count);

/* For a picture that is costly to prepare. */
bool goc_doc_shows_pictures(const struct goc_doc *doc);
void goc_icicle_chart(struct goc_doc *doc, const struct goc_icicle *icicle);
void goc_graph_picture(struct goc_doc *doc, const struct goc_graph *graph);

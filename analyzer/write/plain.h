/* Lines and tables laid out for a fixed-width font, as a terminal and Markdown's code blocks show them. */
#pragma once

#include "analyzer/write/writer.h"
#include "corefile/base/text.h"

/* The first member of a writer that uses the functions below. */
struct goc_plain {
    /* Takes one or more lines, each with its newline. `after_blank`: a blank line precedes them, unless they are first.
     */
    void (*emit)(void *self, const char *lines, size_t size, bool after_blank);
    bool color;
    size_t max_continuations; /* of one text that holds newlines; 0 for no limit */

    struct cf_arena arena; /* the writer may use it too */
    struct cf_text lines;
    size_t group_depth;
    size_t section_depth;
    size_t continuations;
    bool blank_pending; /* held back, so that none comes first, last or twice */
};

/* Call it once the first three members are set. */
void goc_plain_begin(struct goc_plain *plain);

/* These fit struct goc_writer. */
enum cf_status goc_plain_end(void *self);
void goc_plain_begin_section(void *self, const char *title);
void goc_plain_end_section(void *self);
void goc_plain_begin_group(void *self, struct goc_text_spans title);
void goc_plain_end_group(void *self);
void goc_plain_line(void *self, struct goc_text_spans line);
void goc_plain_table(void *self, const struct goc_table *table);

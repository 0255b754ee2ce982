/* Lines and tables laid out for a fixed-width font, as a terminal and Markdown's code blocks show them. */
#pragma once

#include "analyzer/write/writer.h"
#include "corefile/base/text.h"

struct goc_plain {
    struct cf_text *out;
    size_t depth; /* of groups */
    bool color;
};

/* Each line that these append ends with a newline. */
void goc_plain_line(const struct goc_plain *plain, struct goc_spans line);
void goc_plain_table(const struct goc_plain *plain, const struct goc_table *table);

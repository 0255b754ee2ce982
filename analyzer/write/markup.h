/* Text within HTML, SVG and the HTML that Markdown allows. */
#pragma once

#include "corefile/base/text.h"

#include <string.h>

/* `text` is visible already. */
void goc_append_escaped(struct cf_text *out, const char *text, size_t size);

/* Any bytes. */
void goc_append_label(struct cf_text *out, const char *label);

static inline void goc_append_markup(struct cf_text *out, const char *markup)
{
    cf_text_append(out, markup, strlen(markup));
}

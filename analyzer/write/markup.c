#include "analyzer/write/markup.h"

#include "analyzer/write/visible.h"

void goc_append_escaped(struct cf_text *out, const char *text, size_t size)
{
    static const char *const entities[UINT8_MAX + 1] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['`'] = "&#96;"
    };
    size_t start = 0;
    for (size_t at = 0; at < size; at++) {
        const char *entity = entities[(uint8_t)text[at]];
        if (entity == NULL)
            continue;
        cf_text_append(out, text + start, at - start);
        goc_append_markup(out, entity);
        start = at + 1;
    }
    if (start < size)
        cf_text_append(out, text + start, size - start);
}

void goc_append_label(struct cf_text *out, const char *label)
{
    struct cf_text visible = cf_text_begin(out->arena);
    goc_append_visible(&visible, label != NULL ? label : "");
    goc_append_escaped(out, visible.data, visible.len);
    out->failed |= visible.failed;
}

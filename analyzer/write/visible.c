#include "analyzer/write/visible.h"

static void append_escape(struct cf_text *out, uint32_t code_point)
{
    if (code_point == '\n' || code_point == '\r' || code_point == '\t')
        cf_text_printf(out, "\\%c", code_point == '\n' ? 'n' : code_point == '\r' ? 'r' : 't');
    else if (code_point < 0x80)
        cf_text_printf(out, "\\x%02x", code_point);
    else
        cf_text_printf(out, "\\u%04x", code_point);
}

static void append_cleaned(struct cf_text *out, const char *text, bool show_hidden)
{
    while (*text != '\0') {
        uint32_t code_point = ' ';
        size_t length = goc_plain_run(text);
        if (length == 0)
            length = goc_utf8_decode(text, &code_point);
        if (length == 0)
            cf_text_printf(out, "\\x%02x", (uint8_t)*text++);
        else if (show_hidden && goc_is_hidden_character(code_point))
            append_escape(out, code_point);
        else
            cf_text_append(out, text, length);
        text += length;
    }
}

void goc_append_visible(struct cf_text *out, const char *text)
{
    append_cleaned(out, text, true);
}

void goc_append_valid(struct cf_text *out, const char *text)
{
    append_cleaned(out, text, false);
}

/* wcwidth would need a locale, which is the calling program's to set. */
size_t goc_text_width(const char *text, size_t size)
{
    static const struct goc_character_range wide[] = {
        { 0x1100, 0x115f }, { 0x2e80, 0xa4cf },   { 0xac00, 0xd7a3 },   { 0xf900, 0xfaff },
        { 0xff00, 0xff60 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3ffff },
    };
    size_t width = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code_point;
        size_t length = goc_utf8_decode(text + at, &code_point);
        at += length > 0 ? length : 1;
        width += goc_in_ranges(code_point, wide, CF_COUNT(wide)) ? 2 : 1;
    }
    return width;
}

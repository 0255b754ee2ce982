#include "analyzer/write/visible.h"

struct range {
    uint32_t first;
    uint32_t last;
};

static bool in_ranges(uint32_t code_point, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count && code_point >= ranges[i].first; i++)
        if (code_point <= ranges[i].last)
            return true;
    return false;
}

size_t goc_utf8_decode(const char *text, uint32_t *code_point)
{
    static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    uint8_t first = (uint8_t)text[0];
    *code_point = first;
    if (first < 0x80)
        return 1;
    if (first < 0xc2 || first > 0xf4)
        return 0;
    size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint32_t value = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | ((uint8_t)text[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

bool goc_is_hidden_character(uint32_t code_point)
{
    static const struct range hidden[] = {
        { 0, 0x1f },        { 0x7f, 0x9f },     { 0x61c, 0x61c },   { 0x200b, 0x200b }, { 0x200e, 0x200f },
        { 0x2028, 0x202e }, { 0x2060, 0x2069 }, { 0xfeff, 0xfeff }, { 0xfffe, 0xffff },
    };
    return in_ranges(code_point, hidden, CF_COUNT(hidden));
}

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
    static const struct range wide[] = {
        { 0x1100, 0x115f }, { 0x2e80, 0xa4cf },   { 0xac00, 0xd7a3 },   { 0xf900, 0xfaff },
        { 0xff00, 0xff60 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3ffff },
    };
    size_t width = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code_point;
        size_t length = goc_utf8_decode(text + at, &code_point);
        at += length > 0 ? length : 1;
        width += in_ranges(code_point, wide, CF_COUNT(wide)) ? 2 : 1;
    }
    return width;
}

size_t goc_utf8_prefix(const char *text, size_t size, size_t room)
{
    if (size <= room)
        return size;
    while (room > 0 && (text[room] & 0xc0) == 0x80)
        room--;
    return room;
}

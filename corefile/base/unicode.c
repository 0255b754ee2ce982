#include "corefile/base/unicode.h"

#include <string.h>

/* Of the sequence that starts with this byte; 0 if none does. */
static size_t sequence_length(uint8_t first)
{
    return first < 0x80 ? 1 : first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first <= 0xf4 ? 4 : 0;
}

bool goc_in_ranges(uint32_t code_point, const struct goc_character_range *ranges, size_t count)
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
    size_t length = sequence_length(first);
    if (length <= 1)
        return length;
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

size_t goc_utf8_encode(uint32_t code_point, char out[static 4])
{
    static const uint8_t leads[] = { [2] = 0xc0, [3] = 0xe0, [4] = 0xf0 };
    size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3f));
    out[0] = (char)(leads[length] | code_point);
    return length;
}

size_t goc_utf8_whole(const void *text, size_t size)
{
    const uint8_t *bytes = text;
    for (size_t last = 1; last < 4 && last <= size; last++)
        if ((bytes[size - last] & 0xc0) != 0x80)
            return sequence_length(bytes[size - last]) > last ? size - last : size;
    return size;
}

size_t goc_utf8_prefix(const void *text, size_t size, size_t room)
{
    return size <= room ? size : goc_utf8_whole(text, room);
}

void goc_utf8_trim(char *buffer, size_t size)
{
    if (strlen(buffer) == size - 1)
        buffer[goc_utf8_whole(buffer, size - 1)] = '\0';
}

bool goc_is_hidden_character(uint32_t code_point)
{
    static const struct goc_character_range hidden[] = {
        { 0, 0x1f },        { 0x7f, 0x9f },     { 0x61c, 0x61c },   { 0x200b, 0x200b }, { 0x200e, 0x200f },
        { 0x2028, 0x202e }, { 0x2060, 0x2069 }, { 0xfeff, 0xfeff }, { 0xfffe, 0xffff },
    };
    return goc_in_ranges(code_point, hidden, sizeof hidden / sizeof *hidden);
}

#include "analyzer/triage/encoding.h"

#include "analyzer/write/visible.h"
#include "corefile/base/cursor.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    END_OF_FILE_MARK = 0x1a,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 0x3ff,
    REPLACEMENT = 0xfffd
};

static void append_code_point(struct cf_text *out, uint32_t code_point)
{
    static const uint8_t leads[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
    if (code_point == 0 || code_point == BYTE_ORDER_MARK || code_point == END_OF_FILE_MARK)
        return;
    size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    uint8_t bytes[4];
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code_point & 0x3f));
    bytes[0] = (uint8_t)(leads[length] | code_point);
    cf_text_append(out, bytes, length);
}

static void decode_utf16(struct cf_text *out, struct cf_bytes file, bool big_endian)
{
    for (struct cf_cursor in = cf_cursor_at(file, 0, big_endian); cf_cursor_left(&in) >= 2;) {
        uint32_t unit = (uint32_t)cf_cursor_uint(&in, 2);
        if ((unit & ~SURROGATE_BITS) == HIGH_SURROGATE)
            unit = 0x10000 + ((unit & SURROGATE_BITS) << 10) + (cf_cursor_uint(&in, 2) & SURROGATE_BITS);
        append_code_point(out, (unit & ~SURROGATE_BITS) == LOW_SURROGATE ? REPLACEMENT : unit);
    }
}

static void decode_utf8(struct cf_text *out, struct cf_bytes file)
{
    for (size_t at = 0, length; at < file.size; at += length) {
        for (length = 0; at + length < file.size && (uint8_t)(file.data[at + length] - ' ') < 0x7f - ' ';)
            length++;
        cf_text_append(out, file.data + at, length);
        if (length > 0)
            continue;
        char sequence[5] = "";
        uint32_t code_point;
        memcpy(sequence, file.data + at, file.size - at < 4 ? file.size - at : 4);
        length = goc_utf8_decode(sequence, &code_point);
        append_code_point(out, length > 0 ? code_point : file.data[at]);
        length += length == 0;
    }
}

const char *goc_decode_text(struct cf_arena *arena, struct cf_bytes file)
{
    struct cf_text out = cf_text_begin(arena);
    /* JSON starts with an ASCII character, so in UTF-16 without a mark, one of its first two bytes is 0. */
    uint64_t start = file.size >= 2 ? cf_decode_uint(file.data, 2, true) : UINT16_MAX;
    if (start == BYTE_ORDER_MARK || start >> 8 == 0)
        decode_utf16(&out, file, true);
    else if (start == 0xfffe || (start & 0xff) == 0)
        decode_utf16(&out, file, false);
    else
        decode_utf8(&out, file);
    return cf_text_finish(&out);
}

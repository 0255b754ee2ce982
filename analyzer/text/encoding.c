#include "analyzer/text/encoding.h"

#include "corefile/base/unicode.h"

#include <sys/mman.h>

enum {
    BYTE_ORDER_MARK = 0xfeff,
    END_OF_FILE_MARK = 0x1a,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 0x3ff,
    REPLACEMENT = 0xfffd,
    RELEASE_STEP = 4 << 20
};

/* Logs and JSON start with an ASCII character, so in UTF-16 without a mark, one of the first two bytes is 0. */
enum goc_encoding goc_encoding_of(struct cf_bytes start)
{
    uint64_t unit = start.size >= 2 ? cf_decode_uint(start.data, 2, true) : 0;
    if (unit == BYTE_ORDER_MARK || (unit != 0 && unit >> 8 == 0))
        return GOC_UTF16_BE;
    return unit == 0xfffe || (unit != 0 && (unit & 0xff) == 0) ? GOC_UTF16_LE : GOC_UTF8;
}

/* Not by iconv, which loads a module that a static build lacks. */
uint32_t goc_take_utf16(struct cf_cursor *in)
{
    uint32_t unit = (uint32_t)cf_cursor_uint(in, 2);
    if (unit < HIGH_SURROGATE || unit > (LOW_SURROGATE | SURROGATE_BITS))
        return unit;
    struct cf_cursor ahead = *in;
    uint32_t low = (uint32_t)cf_cursor_uint(&ahead, 2);
    if (unit >= LOW_SURROGATE || (low & ~SURROGATE_BITS) != LOW_SURROGATE)
        return REPLACEMENT;
    *in = ahead;
    return 0x10000 + ((unit & SURROGATE_BITS) << 10) + (low & SURROGATE_BITS);
}

static void append_code_point(struct cf_text *out, uint32_t code_point)
{
    char bytes[4];
    if (code_point != 0 && code_point != BYTE_ORDER_MARK && code_point != END_OF_FILE_MARK)
        cf_text_append(out, bytes, goc_utf8_encode(code_point, bytes));
}

static void append_utf8(struct cf_text *out, struct cf_bytes bytes)
{
    for (size_t at = 0, length; at < bytes.size; at += length) {
        for (length = 0; at + length < bytes.size && (uint8_t)(bytes.data[at + length] - ' ') < 0x7f - ' ';)
            length++;
        cf_text_append(out, bytes.data + at, length);
        if (length > 0)
            continue;
        char sequence[5] = "";
        uint32_t code_point;
        memcpy(sequence, bytes.data + at, bytes.size - at < 4 ? bytes.size - at : 4);
        length = goc_utf8_decode(sequence, &code_point);
        append_code_point(out, length > 0 ? code_point : bytes.data[at]);
        length += length == 0;
    }
}

void goc_append_decoded(struct cf_text *out, struct cf_bytes bytes, enum goc_encoding encoding)
{
    if (encoding == GOC_UTF8) {
        append_utf8(out, bytes);
        return;
    }
    for (struct cf_cursor in = cf_cursor_at(bytes, 0, encoding == GOC_UTF16_BE); cf_cursor_left(&in) >= 2;)
        append_code_point(out, goc_take_utf16(&in));
}

const char *goc_decode_text(struct cf_arena *arena, struct cf_bytes file)
{
    struct cf_text out = cf_text_begin(arena);
    goc_append_decoded(&out, file, goc_encoding_of(file));
    return cf_text_finish(&out);
}

void goc_release_pages(const struct cf_file *file, size_t offset, size_t *released)
{
    for (; file->mapping != NULL && offset >= *released + RELEASE_STEP; *released += RELEASE_STEP)
        madvise((char *)file->mapping + *released, RELEASE_STEP, MADV_DONTNEED);
}

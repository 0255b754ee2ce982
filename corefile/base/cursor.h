/* Reads a buffer from front to back. Past the end it gives zeros and sets `failed`, so check once, after a group. */
#pragma once

#include "corefile/base/bytes.h"

struct cf_cursor {
    struct cf_bytes bytes;
    size_t at;
    bool big_endian;
    bool failed;
};

static inline struct cf_cursor cf_cursor_at(struct cf_bytes bytes, uint64_t offset, bool big_endian)
{
    bool outside = offset > bytes.size;
    return (struct cf_cursor){ bytes, outside ? bytes.size : offset, big_endian, outside };
}

static inline size_t cf_cursor_left(const struct cf_cursor *cursor)
{
    return cursor->bytes.size - cursor->at;
}

static inline struct cf_bytes cf_cursor_take(struct cf_cursor *cursor, uint64_t length)
{
    if (length > cf_cursor_left(cursor)) {
        cursor->failed = true;
        cursor->at = cursor->bytes.size;
        return (struct cf_bytes){ 0 };
    }
    cursor->at += length;
    return cf_bytes_slice(cursor->bytes, cursor->at - length, length);
}

static inline uint64_t cf_cursor_uint(struct cf_cursor *cursor, size_t width)
{
    struct cf_bytes raw = cf_cursor_take(cursor, width);
    return raw.data != NULL ? cf_decode_uint(raw.data, width, cursor->big_endian) : 0;
}

static inline int64_t cf_cursor_int(struct cf_cursor *cursor, size_t width)
{
    return cf_sign_extend(cf_cursor_uint(cursor, width), width);
}

/* Unsigned LEB128, which is also Go's varint. */
static inline uint64_t cf_cursor_uleb(struct cf_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 70 && cursor->at < cursor->bytes.size; shift += 7) {
        uint8_t byte = cursor->bytes.data[cursor->at++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

static inline int64_t cf_cursor_sleb(struct cf_cursor *cursor)
{
    size_t start = cursor->at;
    uint64_t value = cf_cursor_uleb(cursor);
    size_t bits = (cursor->at - start) * 7;
    if (!cursor->failed && bits < 64 && (cursor->bytes.data[cursor->at - 1] & 0x40) != 0)
        value |= ~(uint64_t)0 << bits;
    return (int64_t)value;
}

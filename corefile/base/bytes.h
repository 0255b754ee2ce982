/* Borrowed bytes, and integers in the target's width and byte order. */
#pragma once

#include "corefile/base/status.h"

#include <endian.h>
#include <string.h>

struct cf_bytes {
    const uint8_t *data;
    size_t size;
};

/* Whether [offset, offset + length) lies within `size`, without overflow. */
static inline bool cf_fits(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

/* The part at `offset`, or no bytes (data is NULL) if it does not fit. */
static inline struct cf_bytes cf_bytes_slice(struct cf_bytes bytes, uint64_t offset, uint64_t length)
{
    if (bytes.data == NULL || !cf_fits(offset, length, bytes.size))
        return (struct cf_bytes){ 0 };
    return (struct cf_bytes){ bytes.data + offset, length };
}

/* The string at `offset`, or NULL if no NUL ends it within the bytes. */
static inline const char *cf_bytes_string(struct cf_bytes bytes, uint64_t offset)
{
    if (offset >= bytes.size || memchr(bytes.data + offset, 0, bytes.size - offset) == NULL)
        return NULL;
    return (const char *)bytes.data + offset;
}

/* `width` is 0 to 8. */
static inline uint64_t cf_decode_uint(const uint8_t *raw, size_t width, bool big_endian)
{
    if (width == sizeof(uint64_t)) {
        uint64_t value;
        memcpy(&value, raw, sizeof value);
        return big_endian ? be64toh(value) : le64toh(value);
    }
    if (width == sizeof(uint32_t)) {
        uint32_t value;
        memcpy(&value, raw, sizeof value);
        return big_endian ? be32toh(value) : le32toh(value);
    }
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | raw[big_endian ? i : width - 1 - i];
    return value;
}

static inline void cf_encode_uint(uint8_t *raw, size_t width, bool big_endian, uint64_t value)
{
    for (size_t i = 0; i < width; i++, value >>= 8)
        raw[big_endian ? width - 1 - i : i] = (uint8_t)value;
}

static inline int64_t cf_sign_extend(uint64_t value, size_t width)
{
    if (width == 0 || width >= sizeof value)
        return (int64_t)value;
    uint64_t sign = (uint64_t)1 << (width * 8 - 1);
    return (int64_t)(((value & (sign * 2 - 1)) ^ sign) - sign);
}

/* `alignment` is a power of two. */
static inline uint64_t cf_align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline bool cf_has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `text` may be NULL. */
static inline bool cf_has_any_prefix(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; text != NULL && i < count; i++)
        if (cf_has_prefix(text, prefixes[i]))
            return true;
    return false;
}

static inline bool cf_has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* What follows the last slash. */
static inline const char *cf_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

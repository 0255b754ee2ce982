/* A minidump is a directory of streams, which point at further data by file offsets. All is little-endian. */
#pragma once

#include "corefile/base/cursor.h"
#include "corefile/base/text.h"

enum cf_stream {
    CF_STREAM_THREADS = 3,
    CF_STREAM_MODULES = 4,
    CF_STREAM_MEMORY = 5,
    CF_STREAM_EXCEPTION = 6,
    CF_STREAM_SYSTEM = 7,
    CF_STREAM_MEMORY_64 = 9,
    CF_STREAM_MISC = 15,
    CF_STREAM_MEMORY_INFO = 16,
    CF_STREAM_THREAD_NAMES = 24,
    CF_STREAM_COUNT
};

struct cf_minidump {
    struct cf_bytes file;
    int64_t time;
    uint64_t declared_size;                   /* the least that the file should hold */
    struct cf_bytes streams[CF_STREAM_COUNT]; /* as much of each as the file holds */
};

/* Records of one size. */
struct cf_records {
    struct cf_bytes bytes;
    size_t size;
    size_t count;
};

bool cf_is_minidump(struct cf_bytes start);

/* False if the file ends inside its header. */
bool cf_minidump_parse(struct cf_bytes file, struct cf_minidump *out);

/* 0 outside the bytes. */
static inline uint64_t cf_minidump_uint(struct cf_bytes bytes, uint64_t offset, size_t width)
{
    struct cf_cursor cursor = cf_cursor_at(bytes, offset, false);
    return cf_cursor_uint(&cursor, width);
}

/* Those of `count` records from `offset` on that are whole. */
struct cf_records cf_records_in(struct cf_bytes bytes, uint64_t offset, uint64_t size, uint64_t count);

/* A stream that is a 32-bit count and then records. */
struct cf_records cf_minidump_list(const struct cf_minidump *dump, enum cf_stream stream, size_t size);

static inline struct cf_bytes cf_record_at(const struct cf_records *records, size_t index)
{
    return cf_bytes_slice(records->bytes, index * records->size, records->size);
}

/* The bytes that the size and file offset at `offset` of a record describe; none if they are not all there. */
struct cf_bytes cf_minidump_located(const struct cf_minidump *dump, struct cf_bytes record, size_t offset);

/* Appends the UTF-16 string at a file offset as UTF-8, with slashes for its backslashes, and then a NUL. */
void cf_minidump_string(const struct cf_minidump *dump, uint64_t offset, size_t max_units, struct cf_text *out);

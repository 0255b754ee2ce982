#include "corefile/minidump/streams.h"

#include "corefile/base/unicode.h"
#include "corefile/base/vec.h"

enum {
    HEADER_SIZE = 32,
    DIRECTORY_ENTRY_SIZE = 12
};

bool cf_is_minidump(struct cf_bytes start)
{
    return start.size >= 6 && memcmp(start.data, "MDMP\x93\xa7", 6) == 0;
}

struct cf_records cf_records_in(struct cf_bytes bytes, uint64_t offset, uint64_t size, uint64_t count)
{
    struct cf_bytes rest = cf_bytes_slice(bytes, offset, bytes.size - offset);
    return (struct cf_records){ rest, size, size > 0 ? CF_MIN(count, rest.size / size) : 0 };
}

bool cf_minidump_parse(struct cf_bytes file, struct cf_minidump *out)
{
    uint64_t count = cf_minidump_uint(file, 8, 4);
    uint64_t directory_at = cf_minidump_uint(file, 12, 4);
    *out = (struct cf_minidump){ file, (int64_t)cf_minidump_uint(file, 20, 4),
                                 directory_at + count * DIRECTORY_ENTRY_SIZE };
    struct cf_records directory = cf_records_in(file, directory_at, DIRECTORY_ENTRY_SIZE, count);
    for (size_t i = 0; i < directory.count; i++) {
        struct cf_bytes entry = cf_record_at(&directory, i);
        uint64_t type = cf_minidump_uint(entry, 0, 4);
        uint64_t size = cf_minidump_uint(entry, 4, 4);
        uint64_t offset = cf_minidump_uint(entry, 8, 4);
        if (type == 0 || type >= CF_STREAM_COUNT || out->streams[type].data != NULL)
            continue;
        /* Wine counts the memory itself as part of its list, modulo 4 GiB. */
        if (type != CF_STREAM_MEMORY_64)
            out->declared_size = CF_MAX(out->declared_size, offset + size);
        out->streams[type] = cf_bytes_slice(
            file, offset, type == CF_STREAM_MEMORY_64 ? file.size - offset : CF_MIN(size, file.size - offset));
    }
    return file.size >= HEADER_SIZE;
}

struct cf_records cf_minidump_list(const struct cf_minidump *dump, enum cf_stream stream, size_t size)
{
    struct cf_bytes bytes = dump->streams[stream];
    uint64_t count = cf_minidump_uint(bytes, 0, 4);
    bool padded = bytes.size == 8 + count * size; /* some writers align the records */
    return cf_records_in(bytes, padded ? 8 : 4, size, count);
}

struct cf_bytes cf_minidump_located(const struct cf_minidump *dump, struct cf_bytes record, size_t offset)
{
    return cf_bytes_slice(dump->file, cf_minidump_uint(record, offset + 4, 4), cf_minidump_uint(record, offset, 4));
}

void cf_minidump_string(const struct cf_minidump *dump, uint64_t offset, size_t max_units, struct cf_text *out)
{
    uint64_t size = cf_minidump_uint(dump->file, offset, 4);
    struct cf_bytes units = cf_bytes_slice(dump->file, offset + 4, CF_MIN(size, 2 * max_units));
    for (size_t at = 0; at + 2 <= units.size; at += 2) {
        uint32_t point = cf_minidump_uint(units, at, 2);
        uint32_t next = cf_minidump_uint(units, at + 2, 2);
        if ((point & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            point = 0x10000 + ((point & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        char bytes[4];
        point = point == '\\' ? '/' : (point & ~0x7ffU) == 0xd800 ? 0xfffd : point;
        cf_text_append(out, bytes, goc_utf8_encode(point, bytes));
    }
    cf_text_append(out, "", 1);
}

#include "analyzer/binary/pclntab.h"

#include "corefile/base/cursor.h"

static const struct goc_pclntab_format formats[] = {
    /* Go 1.20 and later */
    { .magic = 0xfffffff1,
      .has_start_line = true,
      .inline_size = 16,
      .inline_id = 0,
      .inline_name = 4,
      .inline_parent_pc = 8,
      .inline_start_line = 12 },
    /* Go 1.18 and 1.19 */
    { .magic = 0xfffffff0, .inline_size = 20, .inline_id = 2, .inline_name = 12, .inline_parent_pc = 16 },
};

enum {
    U32 = 4,
    MAGIC_SIZE = 6,       /* with its two zero bytes */
    INDEX_ENTRY_SIZE = 8, /* a function's entry offset, then the offset of its record */
    PART_COUNT = 5,
};

enum cf_status goc_pclntab_parse(struct cf_bytes bytes, bool big_endian, struct goc_pclntab *out)
{
    struct goc_pclntab table = { .big_endian = big_endian };
    struct cf_cursor cursor = cf_cursor_at(bytes, 0, big_endian);
    uint64_t magic = cf_cursor_uint(&cursor, U32);
    for (size_t i = 0; i < CF_COUNT(formats); i++)
        if (formats[i].magic == magic)
            table.format = &formats[i];
    uint64_t padding = cf_cursor_uint(&cursor, 2);
    table.pc_quantum = (uint8_t)cf_cursor_uint(&cursor, 1);
    table.word_size = (uint8_t)cf_cursor_uint(&cursor, 1);
    if (table.format == NULL || padding != 0 || table.pc_quantum == 0 || table.pc_quantum > 4 ||
        (table.word_size != 4 && table.word_size != 8))
        return CF_INVALID;
    uint64_t func_count = cf_cursor_uint(&cursor, table.word_size);
    cf_cursor_take(&cursor, 2 * table.word_size); /* the file count, and a text start that Go 1.26 no longer fills */

    uint64_t starts[PART_COUNT + 1] = { [PART_COUNT] = bytes.size };
    for (size_t i = 0; i < PART_COUNT; i++)
        starts[i] = cf_cursor_uint(&cursor, table.word_size);
    struct cf_bytes *parts[PART_COUNT] = { &table.names, &table.units, &table.files, &table.pc_tables, &table.funcs };
    for (size_t i = 0; i < PART_COUNT; i++) {
        *parts[i] = cf_bytes_slice(bytes, starts[i], starts[i + 1] - starts[i]);
        if (cursor.failed || starts[i] < cursor.at || parts[i]->size == 0)
            return CF_INVALID;
    }
    if (func_count == 0 || func_count >= table.funcs.size / INDEX_ENTRY_SIZE)
        return CF_INVALID;
    table.func_count = func_count;
    *out = table;
    return CF_OK;
}

static enum cf_status search_segment(const struct cf_image *image, cf_addr start, uint32_t magic,
                                     struct goc_pclntab *out)
{
    uint8_t pattern[MAGIC_SIZE] = { 0 };
    cf_encode_uint(pattern, U32, image->arch->big_endian, magic);
    struct cf_bytes bytes = cf_image_bytes_at(image, start);
    for (size_t at = 0; at < bytes.size; at++) {
        const uint8_t *found = memmem(bytes.data + at, bytes.size - at, pattern, sizeof pattern);
        if (found == NULL)
            break;
        at = (size_t)(found - bytes.data);
        if (goc_pclntab_parse(cf_bytes_slice(bytes, at, bytes.size - at), image->arch->big_endian, out) == CF_OK) {
            out->address = start + at;
            return CF_OK;
        }
    }
    return CF_NOT_FOUND;
}

enum cf_status goc_pclntab_find(const struct cf_image *image, struct goc_pclntab *out)
{
    CF_EACH (section, &image->sections) {
        if (section->name != NULL && cf_has_suffix(section->name, ".gopclntab") &&
            goc_pclntab_parse(section->bytes, image->arch->big_endian, out) == CF_OK) {
            out->address = section->address;
            return CF_OK;
        }
    }
    /* An external linker merges it into another section. */
    for (size_t i = 0; i < CF_COUNT(formats); i++)
        CF_EACH (segment, &image->segments)
            if (search_segment(image, segment->address, formats[i].magic, out) == CF_OK)
                return CF_OK;
    return CF_NOT_FOUND;
}

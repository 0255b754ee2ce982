#include "corefile/pe/headers.h"

#include "corefile/base/cursor.h"

enum {
    SIGNATURE_POINTER = 0x3c,
    SECTION_HEADER_SIZE = 40,
    MAGIC_64 = 0x20b,
    FILE_IS_DLL = 0x2000,
    FIRST_PAGE = 4096,
    MAX_BUILD_ID_OFFSET = 32 << 10 /* an external linker puts the C library's start-up code first */
};

bool cf_is_pe(struct cf_bytes start)
{
    return start.size >= 2 && memcmp(start.data, "MZ", 2) == 0;
}

static const struct cf_arch *arch_of(uint16_t machine)
{
    return machine == 0x8664 ? &cf_amd64 : machine == 0x14c ? &cf_386 : machine == 0xaa64 ? &cf_arm64 : NULL;
}

static uint64_t uint_at(struct cf_bytes bytes, size_t offset, size_t width)
{
    struct cf_cursor cursor = cf_cursor_at(bytes, offset, false);
    return cf_cursor_uint(&cursor, width);
}

static void parse_optional_header(struct cf_bytes header, struct cf_pe *pe)
{
    bool wide = uint_at(header, 0, 2) == MAGIC_64;
    pe->entry = uint_at(header, 16, 4);
    pe->base = wide ? uint_at(header, 24, 8) : uint_at(header, 28, 4);
    pe->image_size = uint_at(header, 56, 4);
    pe->headers_size = uint_at(header, 60, 4);
    struct cf_cursor cursor = cf_cursor_at(header, wide ? 108 : 92, false);
    uint64_t count = cf_cursor_uint(&cursor, 4);
    for (size_t i = 0; i < CF_MIN(count, CF_PE_DIRECTORY_COUNT); i++) {
        pe->directories[i].start = cf_cursor_uint(&cursor, 4);
        pe->directories[i].size = cf_cursor_uint(&cursor, 4);
    }
}

bool cf_pe_parse(struct cf_bytes start, struct cf_pe *out)
{
    struct cf_cursor cursor = cf_cursor_at(start, uint_at(start, SIGNATURE_POINTER, 4), false);
    if (!cf_is_pe(start) || cf_cursor_uint(&cursor, 4) != ('P' | 'E' << 8))
        return false;
    *out = (struct cf_pe){ .machine = cf_cursor_uint(&cursor, 2) };
    out->arch = arch_of(out->machine);
    out->section_count = cf_cursor_uint(&cursor, 2);
    out->time_stamp = cf_cursor_uint(&cursor, 4);
    out->symbols_at = cf_cursor_uint(&cursor, 4);
    out->symbol_count = cf_cursor_uint(&cursor, 4);
    uint64_t optional_size = cf_cursor_uint(&cursor, 2);
    out->is_library = (cf_cursor_uint(&cursor, 2) & FILE_IS_DLL) != 0;
    parse_optional_header(cf_cursor_take(&cursor, optional_size), out);
    out->section_table = cf_cursor_take(&cursor, out->section_count * SECTION_HEADER_SIZE);
    return !cursor.failed;
}

enum cf_status cf_pe_read_loaded(const struct cf_mem *mem, cf_addr start, struct cf_pe *out)
{
    struct cf_bytes page = { .size = 2 };
    CF_TRY(cf_mem_view(mem, start, page.size, &page.data));
    if (!cf_is_pe(page))
        return CF_INVALID;
    /* Where the file stands in for the memory, it gives only the headers. */
    page.size = CF_MIN(cf_mem_region(mem, start)->end - start, FIRST_PAGE);
    CF_TRY(cf_mem_view(mem, start, page.size, &page.data));
    return cf_pe_parse(page, out) ? CF_OK : CF_INVALID;
}

struct cf_pe_section cf_pe_section_at(const struct cf_pe *pe, size_t index)
{
    struct cf_bytes raw = cf_bytes_slice(pe->section_table, index * SECTION_HEADER_SIZE, SECTION_HEADER_SIZE);
    uint64_t flags = uint_at(raw, 36, 4);
    struct cf_pe_section section = {
        .memory = { uint_at(raw, 12, 4), uint_at(raw, 8, 4) },
        .file_size = uint_at(raw, 16, 4),
        .offset = uint_at(raw, 20, 4),
        .writable = (flags >> 31 & 1) != 0,
        .executable = (flags >> 29 & 1) != 0,
        .discardable = (flags >> 25 & 1) != 0,
    };
    if (raw.data != NULL)
        memcpy(section.name, raw.data, sizeof section.name - 1);
    return section;
}

void cf_pe_go_build_id(struct cf_bytes code, struct cf_build_ids *ids)
{
    static const char mark[] = "\xff Go build ID: \"";
    size_t size = CF_MIN(code.size, MAX_BUILD_ID_OFFSET);
    const uint8_t *found = size > 0 ? memmem(code.data, size, mark, strlen(mark)) : NULL;
    if (found == NULL)
        return;
    size_t length = 0;
    for (found += strlen(mark); found < code.data + code.size && length + 1 < sizeof ids->go && *found != '"' &&
                                *found >= ' ' && *found <= '~';
         found++)
        ids->go[length++] = (char)*found;
    ids->go[length] = '\0';
}

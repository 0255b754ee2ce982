/*
 * Given the real file, libdw inflates every debug section at once, with zlib: most of the time of a whole report. So it
 * gets an ELF image of headers alone, whose sections point at buffers that are filled on demand. That holds only
 * while libdw neither copies nor reads them early. tests/types/test_debug_sections.c checks that, and fill_start too.
 */
#include "analyzer/types/dwarf/sections.h"

#include "corefile/base/cursor.h"
#include "corefile/base/parallel.h"

#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
    MAX_INFLATION = 1032, /* the best that deflate can do */
    NAME_SIZE = 24,
    GUARD_SIZE = 64, /* zeros after a section end any string or number that runs off it */
    FIRST_SECTION = 2,
    HUGE_PAGE = 2 << 20,
    MAX_LIST_SIZE = 1 << 14,  /* that is read before the whole section has been needed */
    READ_AHEAD = 1 << 13,     /* for the same function's other lists */
    WORTH_A_THREAD = 1 << 18, /* inflated bytes, besides those of the largest section */
    UNSURE_END = 1 << 9,      /* of what libdeflate wrote before it ran out of room: it copies matches in whole words */
};

static const char names[GOC_DEBUG_SECTION_COUNT][NAME_SIZE] = {
    [GOC_DEBUG_INFO] = ".debug_info",
    [GOC_DEBUG_ABBREV] = ".debug_abbrev",
    [GOC_DEBUG_ADDR] = ".debug_addr",
    [GOC_DEBUG_STR] = ".debug_str",
    [GOC_DEBUG_RANGES] = ".debug_ranges",
    [GOC_DEBUG_RNGLISTS] = ".debug_rnglists",
    [GOC_DEBUG_LOC] = ".debug_loc",
    [GOC_DEBUG_LOCLISTS] = ".debug_loclists",
    [GOC_DEBUG_LINE] = ".debug_line",
    [GOC_DEBUG_LINE_STR] = ".debug_line_str",
    [GOC_DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [GOC_DEBUG_ARANGES] = ".debug_aranges",
};

struct headers {
    Elf64_Ehdr header;
    Elf64_Shdr sections[FIRST_SECTION + GOC_DEBUG_SECTION_COUNT];
    char names[1 + GOC_DEBUG_SECTION_COUNT][NAME_SIZE];
};

static struct goc_debug_contents locate(const struct cf_image *image, const char *name)
{
    const struct cf_section *section = cf_image_section(image, name);
    bool old_style = section == NULL;
    if (old_style) {
        char old_name[NAME_SIZE + 2];
        (void)snprintf(old_name, sizeof old_name, ".z%s", name + 1);
        section = cf_image_section(image, old_name);
    }
    if (section == NULL || section->bytes.data == NULL)
        return (struct goc_debug_contents){ 0 };

    struct goc_debug_contents contents = { .compression = section->compression };
    contents.size = contents.compression != CF_COMPRESSION_NONE ? section->inflated_size : section->bytes.size;
    struct cf_cursor cursor = cf_cursor_at(section->bytes, 0, true);
    if (old_style) {
        cf_cursor_take(&cursor, strlen("ZLIB"));
        contents.compression = CF_COMPRESSION_ZLIB;
        contents.size = cf_cursor_uint(&cursor, 8);
    }
    contents.stored = cf_cursor_take(&cursor, cf_cursor_left(&cursor));
    if (cursor.failed || contents.size / MAX_INFLATION > contents.stored.size || contents.size > UINT32_MAX)
        return (struct goc_debug_contents){ .damaged = true };
    return contents;
}

/* One call in place of a fault for each page. */
static void prepare_pages(const struct goc_debug_contents *contents, size_t size)
{
    if (size >= HUGE_PAGE)
        (void)madvise(contents->data, size, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
    (void)madvise(contents->data, size, MADV_POPULATE_WRITE);
#endif
}

static enum libdeflate_result inflate_to(const struct goc_debug_contents *contents, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    enum libdeflate_result result = inflater != NULL
                                        ? libdeflate_zlib_decompress(inflater, contents->stored.data,
                                                                     contents->stored.size, contents->data, size, NULL)
                                        : LIBDEFLATE_BAD_DATA;
    libdeflate_free_decompressor(inflater);
    return result;
}

static bool fill(const struct goc_debug_contents *contents)
{
    const struct cf_bytes *stored = &contents->stored;
    prepare_pages(contents, contents->size);
    if (contents->compression == CF_COMPRESSION_ZSTD)
        return ZSTD_decompress(contents->data, contents->size, stored->data, stored->size) == contents->size;
    if (contents->compression == CF_COMPRESSION_ZLIB)
        return inflate_to(contents, contents->size) == LIBDEFLATE_SUCCESS;
    if (contents->compression != CF_COMPRESSION_NONE || contents->size > stored->size)
        return false;
    memcpy(contents->data, stored->data, contents->size);
    return true;
}

struct cf_bytes goc_debug_section(struct goc_debug_sections *sections, enum goc_debug_section which)
{
    struct goc_debug_contents *contents = &sections->contents[which];
    if (contents->data != NULL && contents->filled < contents->size) {
        contents->filled = contents->size;
        contents->damaged = !fill(contents);
        if (contents->damaged)
            memset(contents->data, 0, contents->size);
    }
    if (contents->data == NULL || contents->damaged)
        return (struct cf_bytes){ 0 };
    return (struct cf_bytes){ contents->data, contents->size };
}

struct filling {
    struct goc_debug_sections *sections;
    const enum goc_debug_section *which;
};

static enum cf_status fill_one(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct filling *filling = context;
    goc_debug_section(filling->sections, filling->which[index]);
    return CF_OK;
}

enum cf_status goc_debug_sections_fill(struct goc_debug_sections *sections, struct goc_debug_needs needs)
{
    uint64_t total = 0;
    uint64_t largest = 0;
    for (size_t i = 0; i < needs.count; i++) {
        const struct goc_debug_contents *contents = &sections->contents[needs.which[i]];
        size_t size = contents->filled < contents->size ? contents->size : 0;
        total += size;
        largest = CF_MAX(largest, size);
    }
    size_t jobs = total - largest >= WORTH_A_THREAD ? needs.jobs : 1;
    return cf_parallel(jobs, needs.count, fill_one, &(struct filling){ sections, needs.which });
}

/* libdeflate stops where its room ends, without saying how far it got. The buffer was zeros, so its contents tell. */
static size_t fill_start(const struct goc_debug_contents *contents, size_t size)
{
    prepare_pages(contents, size);
    if (inflate_to(contents, size) != LIBDEFLATE_INSUFFICIENT_SPACE)
        return 0;
    while (size > UNSURE_END && contents->data[size - 1] == 0)
        size--;
    return size - UNSURE_END;
}

/* Inflating cannot be resumed, so each try goes at least four times as far as the last. */
struct cf_bytes goc_debug_section_to(struct goc_debug_sections *sections, enum goc_debug_section which, uint64_t offset)
{
    struct goc_debug_contents *contents = &sections->contents[which];
    uint64_t wanted = CF_MIN(offset, contents->size) + MAX_LIST_SIZE;
    uint64_t reach = CF_MAX(wanted + READ_AHEAD + wanted / 16, 4 * (uint64_t)contents->filled);
    if (wanted > contents->filled && contents->compression == CF_COMPRESSION_ZLIB && reach < contents->size / 4 * 3)
        contents->filled = fill_start(contents, reach);
    if (wanted > contents->filled || contents->damaged)
        return goc_debug_section(sections, which);
    return (struct cf_bytes){ contents->data, contents->filled };
}

#define PUT(field, value) cf_encode_uint((uint8_t *)&(field), sizeof(field), big_endian, (value))

/* Of the real file, libdw needs only the byte order: each unit states its own address size. */
static void write_headers(struct headers *headers, bool big_endian)
{
    memcpy(headers->header.e_ident, ELFMAG, SELFMAG);
    headers->header.e_ident[EI_CLASS] = ELFCLASS64;
    headers->header.e_ident[EI_DATA] = big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    headers->header.e_ident[EI_VERSION] = EV_CURRENT;
    PUT(headers->header.e_type, ET_EXEC);
    PUT(headers->header.e_version, EV_CURRENT);
    PUT(headers->header.e_ehsize, sizeof headers->header);
    PUT(headers->header.e_shoff, offsetof(struct headers, sections));
    PUT(headers->header.e_shentsize, sizeof headers->sections[0]);
    PUT(headers->header.e_shnum, CF_COUNT(headers->sections));
    PUT(headers->header.e_shstrndx, 1);
    PUT(headers->sections[1].sh_type, SHT_STRTAB);
    PUT(headers->sections[1].sh_offset, offsetof(struct headers, names));
    PUT(headers->sections[1].sh_size, sizeof headers->names);
    memcpy(headers->names[1], names, sizeof names);
    for (size_t i = 0; i < GOC_DEBUG_SECTION_COUNT; i++) {
        PUT(headers->sections[FIRST_SECTION + i].sh_name, (i + 1) * NAME_SIZE);
        PUT(headers->sections[FIRST_SECTION + i].sh_type, SHT_PROGBITS);
    }
}

static size_t room_for(const struct goc_debug_contents *contents)
{
    return contents->size + GUARD_SIZE + HUGE_PAGE;
}

static enum cf_status attach(struct goc_debug_sections *sections, size_t which)
{
    struct goc_debug_contents *contents = &sections->contents[which];
    if (contents->size == 0)
        return CF_OK;
    void *room = mmap(NULL, room_for(contents), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return CF_NO_MEMORY;
    contents->room = room;
    contents->data = contents->room + (-(uintptr_t)room & (HUGE_PAGE - 1));
    Elf_Data *data = elf_getdata(elf_getscn(sections->headers, FIRST_SECTION + which), NULL);
    if (data == NULL)
        return CF_NO_MEMORY;
    data->d_buf = contents->data;
    data->d_size = contents->size;
    return CF_OK;
}

enum cf_status goc_debug_sections_init(struct goc_debug_sections *sections, const struct cf_image *image,
                                       struct goc_debug_needs needs)
{
    *sections = (struct goc_debug_sections){ 0 };
    for (size_t i = 0; i < GOC_DEBUG_SECTION_COUNT; i++)
        sections->contents[i] = locate(image, names[i]);
    if (sections->contents[GOC_DEBUG_INFO].size == 0)
        return sections->contents[GOC_DEBUG_INFO].damaged ? CF_INVALID : CF_NOT_FOUND;

    struct headers *headers = CF_NEW(&sections->arena, struct headers, 1);
    if (headers == NULL || elf_version(EV_CURRENT) == EV_NONE)
        return CF_NO_MEMORY;
    write_headers(headers, image->arch->big_endian);
    sections->headers = elf_memory((char *)headers, sizeof *headers);
    if (sections->headers == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < GOC_DEBUG_SECTION_COUNT; i++)
        CF_TRY(attach(sections, i));
    CF_TRY(goc_debug_sections_fill(sections, needs));
    if (goc_debug_section(sections, GOC_DEBUG_INFO).data == NULL ||
        goc_debug_section(sections, GOC_DEBUG_ABBREV).data == NULL)
        return CF_INVALID;
    sections->dwarf = dwarf_begin_elf(sections->headers, DWARF_C_READ, NULL);
    return sections->dwarf != NULL ? CF_OK : CF_INVALID;
}

void goc_debug_sections_fini(struct goc_debug_sections *sections)
{
    dwarf_end(sections->dwarf);
    elf_end(sections->headers);
    for (size_t i = 0; i < GOC_DEBUG_SECTION_COUNT; i++) {
        if (sections->contents[i].data != NULL)
            (void)munmap(sections->contents[i].room, room_for(&sections->contents[i]));
    }
    cf_arena_fini(&sections->arena);
}

/* Headers are read here rather than by libelf, which gives up on a cut file and copies a foreign one's tables. */
#include "corefile/elf/elf.h"

#include "corefile/base/limits.h"

#include <elf.h>
#include <inttypes.h>

/* The program or section headers. */
struct table {
    uint64_t offset;
    uint64_t entry_size;
    uint64_t count;
};

struct raw_section {
    struct cf_elf_section section;
    uint32_t name;
    uint32_t info;
};

static struct cf_cursor entry_at(const struct cf_elf *elf, const struct table *table, uint64_t index)
{
    bool present = table->offset <= elf->file->bytes.size;
    return cf_cursor_at(elf->file->bytes, present ? table->offset + index * table->entry_size : UINT64_MAX,
                        elf->arch->big_endian);
}

static void declare(struct cf_elf *elf, uint64_t offset, uint64_t size)
{
    if (size > 0 && cf_fits(offset, size, UINT64_MAX))
        elf->declared_size = CF_MAX(elf->declared_size, offset + size);
}

static bool read_section(const struct cf_elf *elf, const struct table *table, uint64_t index, struct raw_section *out)
{
    size_t word = elf->arch->word_size;
    struct cf_cursor cursor = entry_at(elf, table, index);
    *out = (struct raw_section){ .name = cf_cursor_uint(&cursor, 4) };
    out->section.type = cf_cursor_uint(&cursor, 4);
    out->section.flags = cf_cursor_uint(&cursor, word);
    out->section.address = cf_cursor_uint(&cursor, word);
    uint64_t offset = cf_cursor_uint(&cursor, word);
    out->section.size = cf_cursor_uint(&cursor, word);
    out->section.link = cf_cursor_uint(&cursor, 4);
    out->info = cf_cursor_uint(&cursor, 4);
    if (out->section.type != SHT_NOBITS && out->section.type != SHT_NULL)
        out->section.bytes = cf_bytes_slice(elf->file->bytes, offset, out->section.size);
    return !cursor.failed && table->offset != 0 && table->entry_size >= 16 + 6 * word;
}

static enum cf_status read_sections(struct cf_elf *elf, struct cf_arena *arena, const struct table *table,
                                    uint64_t names_index)
{
    struct raw_section names;
    struct raw_section raw;
    if (!read_section(elf, table, names_index, &names))
        return CF_OK;
    for (uint64_t i = 0; i < CF_MIN(table->count, CF_MAX_SEGMENTS) && read_section(elf, table, i, &raw); i++) {
        const char *name = cf_bytes_string(names.section.bytes, raw.name);
        raw.section.name = name != NULL ? name : "";
        CF_TRY(CF_PUSH(arena, &elf->sections, raw.section));
    }
    return CF_OK;
}

static bool read_segment(const struct cf_elf *elf, const struct table *table, uint64_t index,
                         struct cf_elf_segment *out)
{
    size_t word = elf->arch->word_size;
    struct cf_cursor cursor = entry_at(elf, table, index);
    out->type = cf_cursor_uint(&cursor, 4);
    if (word == 8)
        out->flags = cf_cursor_uint(&cursor, 4);
    out->offset = cf_cursor_uint(&cursor, word);
    out->address = cf_cursor_uint(&cursor, word);
    cf_cursor_take(&cursor, word);
    out->file_size = cf_cursor_uint(&cursor, word);
    out->memory_size = cf_cursor_uint(&cursor, word);
    if (word == 4)
        out->flags = cf_cursor_uint(&cursor, 4);
    out->flags &= PF_R | PF_W | PF_X | CF_PF_CUT;
    return !cursor.failed && table->entry_size >= 8 + 6 * word;
}

static enum cf_status read_segments(struct cf_elf *elf, struct cf_arena *arena, const struct table *table)
{
    struct cf_elf_segment segment;
    for (uint64_t i = 0; i < table->count && read_segment(elf, table, i, &segment); i++) {
        declare(elf, segment.offset, segment.file_size);
        CF_TRY(CF_PUSH(arena, &elf->segments, segment));
    }
    return CF_OK;
}

/* The true count is in a section header at the end of the file. If that is cut off, the table ends where data starts.
 */
static uint64_t count_segments_up_to_data(const struct cf_elf *elf, const struct table *table)
{
    struct cf_elf_segment segment;
    uint64_t data = UINT64_MAX;
    uint64_t count = 0;
    while (count <= CF_MAX_SEGMENTS && table->offset + (count + 1) * table->entry_size <= data &&
           read_segment(elf, table, count, &segment) && (segment.type == PT_LOAD || segment.type == PT_NOTE)) {
        if (segment.file_size > 0 && segment.offset > table->offset)
            data = CF_MIN(data, segment.offset);
        count++;
    }
    return count;
}

static enum cf_status read_tables(struct cf_elf *elf, struct cf_arena *arena, struct cf_cursor *header,
                                  struct cf_error *error)
{
    struct table segments = { .offset = cf_cursor_uint(header, elf->arch->word_size) };
    struct table sections = { .offset = cf_cursor_uint(header, elf->arch->word_size) };
    elf->flags = cf_cursor_uint(header, 4);
    cf_cursor_take(header, 2);
    segments.entry_size = cf_cursor_uint(header, 2);
    segments.count = cf_cursor_uint(header, 2);
    sections.entry_size = cf_cursor_uint(header, 2);
    sections.count = cf_cursor_uint(header, 2);
    uint64_t names_index = cf_cursor_uint(header, 2);
    if (header->failed)
        return cf_fail(error, CF_INVALID, "%s ends inside its ELF header; copy it again", elf->file->path);

    struct raw_section first;
    bool has_first = read_section(elf, &sections, 0, &first);
    if (segments.count == PN_XNUM)
        segments.count = has_first ? first.info : count_segments_up_to_data(elf, &segments);
    if (has_first && sections.count == 0)
        sections.count = first.section.size;
    if (has_first && names_index == SHN_XINDEX)
        names_index = first.section.link;
    if (segments.count > CF_MAX_SEGMENTS)
        return cf_fail(error, CF_LIMIT, "%s has %" PRIu64 " segments; gocore reads at most %d", elf->file->path,
                       segments.count, CF_MAX_SEGMENTS);
    declare(elf, segments.offset, segments.count * segments.entry_size);
    declare(elf, sections.offset, CF_MIN(sections.count, CF_MAX_SEGMENTS) * sections.entry_size);
    if (read_segments(elf, arena, &segments) != CF_OK || read_sections(elf, arena, &sections, names_index) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory reading %s", elf->file->path);
    return CF_OK;
}

bool cf_is_elf(struct cf_bytes start)
{
    return start.size >= SELFMAG && memcmp(start.data, ELFMAG, SELFMAG) == 0;
}

enum cf_status cf_elf_read(const struct cf_file *file, struct cf_arena *arena, struct cf_error *error,
                           struct cf_elf *out)
{
    const char *path = file->path;
    struct cf_bytes bytes = file->bytes;
    if (bytes.size < sizeof(Elf32_Ehdr))
        return cf_fail(error, CF_INVALID, "%s ends inside its ELF header; copy it again", path);

    uint8_t word_size = bytes.data[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    struct cf_cursor header = cf_cursor_at(bytes, EI_NIDENT, bytes.data[EI_DATA] == ELFDATA2MSB);
    *out = (struct cf_elf){ .file = file, .os_abi = bytes.data[EI_OSABI] };
    out->type = cf_cursor_uint(&header, 2);
    uint16_t machine = cf_cursor_uint(&header, 2);
    cf_cursor_take(&header, 4);
    out->entry = cf_cursor_uint(&header, word_size);
    out->arch = cf_arch_of_elf(machine, word_size, header.big_endian);
    char name[96];
    if (out->arch == NULL)
        return cf_fail(error, CF_UNSUPPORTED, "%s is for %s, which gocore does not read", path,
                       cf_machine_name(machine, word_size, header.big_endian, name, sizeof name));
    return read_tables(out, arena, &header, error);
}

uint64_t cf_elf_declared_size(struct cf_bytes start)
{
    struct cf_arena arena = { 0 };
    struct cf_elf elf;
    enum cf_status status = cf_elf_read(&(struct cf_file){ .path = "", .bytes = start }, &arena, NULL, &elf);
    cf_arena_fini(&arena);
    return status == CF_OK ? elf.declared_size : 0;
}

const struct cf_elf_section *cf_elf_section(const struct cf_elf *elf, const char *name)
{
    CF_EACH (section, &elf->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

struct cf_bytes cf_elf_segment_bytes(const struct cf_elf *elf, const struct cf_elf_segment *segment)
{
    struct cf_bytes file = elf->file->bytes;
    return cf_bytes_slice(file, segment->offset, CF_MIN(segment->file_size, file.size - segment->offset));
}

static struct cf_bytes find_note(const struct cf_elf *elf, struct cf_bytes notes, const char *owner, uint32_t type)
{
    struct cf_note note;
    for (struct cf_cursor cursor = cf_cursor_at(notes, 0, elf->arch->big_endian); cf_note_next(&cursor, &note);)
        if (note.type == type && strcmp(note.owner, owner) == 0)
            return note.contents;
    return (struct cf_bytes){ 0 };
}

struct cf_bytes cf_elf_note(const struct cf_elf *elf, const char *owner, uint32_t type)
{
    struct cf_bytes found = { 0 };
    CF_EACH (section, &elf->sections)
        if (found.data == NULL && section->type == SHT_NOTE)
            found = find_note(elf, section->bytes, owner, type);
    CF_EACH (segment, &elf->segments)
        if (found.data == NULL && segment->type == PT_NOTE)
            found = find_note(elf, cf_elf_segment_bytes(elf, segment), owner, type);
    return found;
}

#include "corefile/elf/image.h"

#include "corefile/elf/elf.h"

#include <elf.h>
#include <stdio.h>

enum {
    NOTE_GO_BUILD_ID = 4,
    COMPRESS_ZSTD = 2 /* older <elf.h> lack ELFCOMPRESS_ZSTD */
};

struct symbol_table {
    struct cf_bytes entries;
    struct cf_bytes names; /* its last byte is a NUL, so every offset in it starts a string */
};

struct symbol_tables {
    CF_VEC(struct symbol_table) all;
};

static void set_go(struct cf_build_ids *ids, struct cf_bytes id)
{
    size_t length = CF_MIN(id.size, sizeof ids->go - 1);
    for (size_t i = 0; i < length; i++)
        ids->go[i] = (char)(id.data[i] == 0 || (id.data[i] >= ' ' && id.data[i] <= '~') ? id.data[i] : '?');
    ids->go[length] = '\0';
}

static void set_gnu(struct cf_build_ids *ids, struct cf_bytes id)
{
    for (size_t i = 0; i < id.size && 2 * i + 2 < sizeof ids->gnu; i++)
        snprintf(ids->gnu + 2 * i, 3, "%02x", id.data[i]);
}

void cf_elf_build_ids(struct cf_bytes notes, bool big_endian, struct cf_build_ids *ids)
{
    struct cf_note note;
    for (struct cf_cursor cursor = cf_cursor_at(notes, 0, big_endian); cf_note_next(&cursor, &note);) {
        if (note.type == NOTE_GO_BUILD_ID && strcmp(note.owner, "Go") == 0)
            set_go(ids, note.contents);
        if (note.type == NT_GNU_BUILD_ID && strcmp(note.owner, "GNU") == 0)
            set_gnu(ids, note.contents);
    }
}

static enum cf_status add_segments(struct cf_image *image, const struct cf_elf *elf)
{
    CF_EACH (raw, &elf->segments) {
        if (raw->type == PT_DYNAMIC)
            image->dynamic = raw->address;
        if (raw->type != PT_LOAD)
            continue;
        if (image->segments.len == 0)
            image->base = raw->address - raw->offset;
        struct cf_segment segment = {
            .address = raw->address,
            .memory_size = raw->memory_size,
            .offset = raw->offset,
            .bytes = cf_elf_segment_bytes(elf, raw),
            .readable = (raw->flags & PF_R) != 0,
            .writable = (raw->flags & PF_W) != 0,
            .executable = (raw->flags & PF_X) != 0,
        };
        CF_TRY(CF_PUSH(&image->arena, &image->segments, segment));
    }
    /* Linkers put the program headers right after the ELF header. */
    bool wide = elf->arch->word_size == 8;
    image->segment_table = cf_bytes_slice(elf->file->bytes, wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr),
                                          elf->segments.len * (wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)));
    return CF_OK;
}

static void read_compression_header(const struct cf_arch *arch, struct cf_section *section)
{
    struct cf_cursor cursor = cf_cursor_at(section->bytes, 0, arch->big_endian);
    uint64_t type = cf_cursor_uint(&cursor, 4);
    cf_cursor_take(&cursor, arch->word_size - 4);
    section->inflated_size = cf_cursor_uint(&cursor, arch->word_size);
    cf_cursor_take(&cursor, arch->word_size);
    section->compression = type == ELFCOMPRESS_ZLIB ? CF_COMPRESSION_ZLIB
                           : type == COMPRESS_ZSTD  ? CF_COMPRESSION_ZSTD
                                                    : CF_COMPRESSION_UNKNOWN;
    section->bytes = cursor.failed ? (struct cf_bytes){ 0 } : cf_cursor_take(&cursor, cf_cursor_left(&cursor));
}

static enum cf_status add_sections(struct cf_image *image, const struct cf_elf *elf)
{
    CF_EACH (raw, &elf->sections) {
        struct cf_section section = { raw->name, raw->address, raw->bytes };
        if ((raw->flags & SHF_COMPRESSED) != 0)
            read_compression_header(elf->arch, &section);
        CF_TRY(CF_PUSH(&image->arena, &image->sections, section));
    }
    return CF_OK;
}

static enum cf_status add_symbol_tables(struct cf_image *image, const struct cf_elf *elf)
{
    struct symbol_tables *tables = image->back_end = CF_NEW(&image->arena, struct symbol_tables, 1);
    if (tables == NULL)
        return CF_NO_MEMORY;
    CF_EACH (section, &elf->sections) {
        if ((section->type != SHT_SYMTAB && section->type != SHT_DYNSYM) || section->link >= elf->sections.len)
            continue;
        const struct cf_elf_section *names = &elf->sections.items[section->link];
        if (names->type != SHT_STRTAB || ((section->flags | names->flags) & SHF_COMPRESSED) != 0 ||
            names->bytes.size == 0)
            continue;
        struct symbol_table table = { section->bytes, names->bytes };
        const uint8_t *last = memrchr(table.names.data, 0, table.names.size);
        table.names.size = last != NULL ? (size_t)(last - table.names.data) + 1 : 0;
        CF_TRY(CF_PUSH(&image->arena, &tables->all, table));
    }
    return CF_OK;
}

static enum cf_symbol_kind symbol_kind(uint8_t info)
{
    int type = ELF64_ST_TYPE(info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && ELF64_ST_BIND(info) == STB_GLOBAL))
        return CF_SYMBOL_CODE;
    return type == STT_OBJECT ? CF_SYMBOL_DATA : CF_SYMBOL_OTHER;
}

#define SYMBOL_FIELD(member)                                                                                           \
    (wide ? cf_decode_uint(entry + offsetof(Elf64_Sym, member), sizeof(Elf64_Sym){ 0 }.member, big_endian)             \
          : cf_decode_uint(entry + offsetof(Elf32_Sym, member), sizeof(Elf32_Sym){ 0 }.member, big_endian))

/* Passes over symbols that are undefined or have no name. */
static inline bool next_in_table(const struct symbol_table *table, bool wide, bool big_endian,
                                 struct cf_symbol_walk *walk, struct cf_symbol *out)
{
    size_t size = wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    for (size_t index = walk->index; (index + 1) * size <= table->entries.size; index++) {
        const uint8_t *entry = table->entries.data + index * size;
        uint64_t name = SYMBOL_FIELD(st_name);
        if (symbol_kind(SYMBOL_FIELD(st_info)) != walk->kind || name == 0 || name >= table->names.size ||
            SYMBOL_FIELD(st_shndx) == SHN_UNDEF)
            continue;
        *out =
            (struct cf_symbol){ (const char *)table->names.data + name, SYMBOL_FIELD(st_value), SYMBOL_FIELD(st_size) };
        walk->index = index + 1;
        return true;
    }
    return false;
}

static bool next_symbol(const struct cf_image *image, struct cf_symbol_walk *walk, struct cf_symbol *out)
{
    const struct symbol_tables *tables = image->back_end;
    const struct cf_arch *arch = image->arch;
    for (; walk->table < tables->all.len; walk->table++, walk->index = 0) {
        if (!next_in_table(&tables->all.items[walk->table], arch->word_size == 8, arch->big_endian, walk, out))
            continue;
        if (arch == &cf_arm && walk->kind == CF_SYMBOL_CODE)
            out->address &= ~(cf_addr)1; /* the Thumb bit */
        return true;
    }
    return false;
}

static enum cf_image_kind kind_of(const struct cf_elf *elf)
{
    if (elf->type == ET_DYN)
        return cf_elf_section(elf, ".interp") != NULL ? CF_IMAGE_EXECUTABLE : CF_IMAGE_LIBRARY;
    return elf->type == ET_EXEC ? CF_IMAGE_EXECUTABLE : CF_IMAGE_OTHER;
}

static const struct cf_os *os_of(const struct cf_elf *elf)
{
    const struct cf_os *os = NULL;
    for (size_t i = 0; elf->os_abi != ELFOSABI_NONE && (os = cf_os_at(i)) != NULL; i++)
        if (os->executable_os_abi == elf->os_abi)
            break;
    return os;
}

static enum cf_status read_image(struct cf_image *image, struct cf_error *error)
{
    struct cf_elf elf;
    CF_TRY(cf_elf_read(image->file, &image->arena, error, &elf));
    const struct cf_elf_section *text = cf_elf_section(&elf, ".text");
    image->arch = elf.arch;
    image->os = os_of(&elf);
    image->kind = kind_of(&elf);
    image->relocatable = elf.type != ET_EXEC;
    image->has_code = text == NULL || text->type != SHT_NOBITS;
    image->has_symbols = cf_elf_section(&elf, ".symtab") != NULL;
    image->entry = elf.entry;
    set_go(&image->ids, cf_elf_note(&elf, "Go", NOTE_GO_BUILD_ID));
    set_gnu(&image->ids, cf_elf_note(&elf, "GNU", NT_GNU_BUILD_ID));
    if (add_segments(image, &elf) != CF_OK || add_sections(image, &elf) != CF_OK ||
        add_symbol_tables(image, &elf) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory reading %s", image->file->path);
    return CF_OK;
}

const struct cf_image_format cf_elf_image_format = { "an ELF file", cf_is_elf, read_image, next_symbol };

#include "analyzer/native/loaded.h"

#include "corefile/base/cursor.h"
#include "corefile/base/walk.h"
#include "corefile/elf/elf.h"
#include "corefile/elf/image.h"
#include "corefile/os/windows.h"
#include "corefile/pe/headers.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>

enum {
    MAX_LOADED = 1 << 14,
    MAX_HEADERS = 256,
    MAX_DYNAMIC_ENTRIES = 1024,
    FIRST_PAGE = 4096
};

/* The offset of a member in the 32-bit or the 64-bit form of an ELF structure. */
#define ELF_OFFSET(mem, type, member)                                                                                  \
    ((mem)->word_size == 8 ? offsetof(Elf64_##type, member) : offsetof(Elf32_##type, member))

static uint64_t word_in(const struct cf_mem *mem, const uint8_t *raw, size_t offset)
{
    return cf_decode_uint(raw + offset, mem->word_size, mem->big_endian);
}

/* Widens the file's extent by one of its segments. Loadable ones come in address order. */
static void place_segment(struct goc_loaded *loaded, const struct cf_elf_segment *segment)
{
    if (segment->type == PT_LOAD)
        loaded->end = CF_MAX(loaded->end, loaded->bias + segment->address + segment->memory_size);
    if (segment->type == PT_DYNAMIC)
        loaded->dynamic = loaded->bias + segment->address;
}

static cf_addr link_base(const struct cf_elf_segment *segments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (segments[i].type == PT_LOAD)
            return segments[i].address - segments[i].offset;
    return 0;
}

void goc_loaded_place(struct goc_loaded *loaded, const struct cf_image *image, cf_addr bias)
{
    loaded->bias = bias;
    loaded->start = bias + image->base;
    loaded->end = loaded->start;
    CF_EACH (segment, &image->segments)
        loaded->end = CF_MAX(loaded->end, bias + segment->address + segment->memory_size);
    if (image->dynamic != 0)
        loaded->dynamic = bias + image->dynamic;
}

static enum cf_status read_segments(const struct cf_mem *mem, cf_addr header, struct cf_elf_segment out[MAX_HEADERS],
                                    size_t *count)
{
    const size_t size = mem->word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    uint64_t offset;
    uint64_t listed;
    const uint8_t *raw;
    CF_TRY(cf_mem_word(mem, header + ELF_OFFSET(mem, Ehdr, e_phoff), &offset));
    CF_TRY(cf_mem_uint(mem, header + ELF_OFFSET(mem, Ehdr, e_phnum), 2, &listed));
    if (listed == 0 || listed > MAX_HEADERS)
        return CF_LIMIT;
    CF_TRY(cf_mem_view(mem, header + offset, listed * size, &raw));
    for (*count = 0; *count < listed; raw += size)
        out[(*count)++] = (struct cf_elf_segment){
            .type = cf_decode_uint(raw, 4, mem->big_endian),
            .address = word_in(mem, raw, ELF_OFFSET(mem, Phdr, p_vaddr)),
            .offset = word_in(mem, raw, ELF_OFFSET(mem, Phdr, p_offset)),
            .memory_size = word_in(mem, raw, ELF_OFFSET(mem, Phdr, p_memsz)),
        };
    return CF_OK;
}

static void read_notes(const struct cf_mem *mem, struct goc_loaded *loaded, cf_addr addr, uint64_t size)
{
    struct cf_bytes notes = { .size = CF_MIN(size, (uint64_t)FIRST_PAGE) };
    if (cf_mem_view(mem, addr, notes.size, &notes.data) == CF_OK)
        cf_elf_build_ids(notes, mem->big_endian, &loaded->ids);
}

/* Go's linker ends the first page with its notes, but gives a program header to only one of them. */
static void read_unlisted_notes(const struct cf_mem *mem, struct goc_loaded *loaded)
{
    const uint8_t *page;
    if (cf_mem_view(mem, loaded->start, FIRST_PAGE, &page) != CF_OK)
        return;
    const size_t owner_at = sizeof(Elf32_Nhdr);
    for (size_t at = 0; at + owner_at + 4 <= FIRST_PAGE; at += 4) {
        const uint8_t *owner = page + at + owner_at;
        if ((memcmp(owner, "GNU", 4) == 0 || memcmp(owner, "Go\0", 4) == 0) &&
            cf_decode_uint(page + at, 4, mem->big_endian) == 4)
            cf_elf_build_ids((struct cf_bytes){ page + at, FIRST_PAGE - at }, mem->big_endian, &loaded->ids);
    }
}

static enum cf_status read_pe_header(const struct cf_mem *mem, struct goc_loaded *loaded)
{
    struct cf_pe pe;
    CF_TRY(cf_pe_read_loaded(mem, loaded->start, &pe));
    loaded->has_header = true;
    loaded->end = loaded->start + pe.image_size;
    cf_pe_id(pe.time_stamp, pe.image_size, loaded->ids.pe);
    struct cf_bytes code = { .size = FIRST_PAGE };
    if (pe.section_count > 0 &&
        cf_mem_view(mem, loaded->start + cf_pe_section_at(&pe, 0).memory.start, code.size, &code.data) == CF_OK)
        cf_pe_go_build_id(code, &loaded->ids);
    return CF_OK;
}

/* CF_INVALID if the memory is there and holds something else. */
static enum cf_status read_header(const struct cf_mem *mem, struct goc_loaded *loaded)
{
    uint8_t magic[SELFMAG];
    CF_TRY(cf_mem_read(mem, loaded->start, magic, sizeof magic));
    if (memcmp(magic, ELFMAG, SELFMAG) != 0)
        return read_pe_header(mem, loaded);
    struct cf_elf_segment segments[MAX_HEADERS];
    size_t count;
    read_unlisted_notes(mem, loaded);
    /* patchelf can move the table past the one page that a core keeps. The IDs may still be there. */
    if (read_segments(mem, loaded->start, segments, &count) != CF_OK) {
        loaded->has_header = loaded->ids.go[0] != '\0' || loaded->ids.gnu[0] != '\0';
        return CF_OK;
    }
    loaded->has_header = true;
    loaded->bias = loaded->start - link_base(segments, count);
    for (size_t i = 0; i < count; i++) {
        place_segment(loaded, &segments[i]);
        if (segments[i].type == PT_NOTE)
            read_notes(mem, loaded, loaded->bias + segments[i].address, segments[i].memory_size);
    }
    return CF_OK;
}

static enum cf_status add(struct cf_arena *arena, struct goc_loaded_files *files, const struct goc_loaded *loaded)
{
    struct goc_loaded *copy = cf_arena_copy(arena, loaded, sizeof *loaded);
    return copy != NULL ? CF_PUSH(arena, &files->all, copy) : CF_NO_MEMORY;
}

static enum cf_status list_mapped_files(const struct cf_process *process, struct cf_arena *arena,
                                        struct goc_loaded_files *files)
{
    const struct cf_mapped_file *maps = process->files.items;
    for (size_t i = 0; i < process->files.len && files->all.len < MAX_LOADED;) {
        struct goc_loaded loaded = { .path = maps[i].path, .start = maps[i].start };
        bool from_start = maps[i].offset == 0;
        bool has_code = maps[i].pe_id != NULL;
        if (has_code)
            snprintf(loaded.ids.pe, sizeof loaded.ids.pe, "%s", maps[i].pe_id);
        /* Small files map their first page more than once, so offset 0 alone does not start another. */
        do {
            const struct cf_region *region = cf_mem_region(process->mem, maps[i].start);
            has_code |= region == NULL || region->executable;
            loaded.end = maps[i++].end;
        } while (i < process->files.len && strcmp(maps[i].path, loaded.path) == 0 &&
                 (maps[i].offset != 0 || maps[i].start - loaded.start <= 1U << 21));
        if (from_start && has_code && read_header(process->mem, &loaded) != CF_INVALID)
            CF_TRY(add(arena, files, &loaded));
    }
    return CF_OK;
}

static enum cf_status list_headers_in_memory(const struct cf_process *process, struct cf_arena *arena,
                                             struct goc_loaded_files *files)
{
    for (size_t i = 0; i < process->mem->region_count && files->all.len < MAX_LOADED; i++) {
        const struct cf_region *region = &process->mem->regions[i];
        struct goc_loaded loaded = { .start = region->start, .end = region->end };
        if (!region->writable && region->start != process->vdso && read_header(process->mem, &loaded) == CF_OK)
            CF_TRY(add(arena, files, &loaded));
    }
    return CF_OK;
}

static struct goc_loaded *find_executable(const struct cf_process *process, const struct goc_loaded_files *files)
{
    if (process->entry != 0)
        return goc_loaded_at(files, process->entry);
    if (process->program_headers != 0)
        return goc_loaded_at(files, process->program_headers);
    return process->files.len > 0 && files->all.len > 0 ? files->all.items[0] : NULL;
}

enum cf_status goc_loaded_list(const struct cf_process *process, struct cf_arena *arena, struct goc_loaded_files *out)
{
    struct goc_loaded_files files = { 0 };
    CF_TRY(process->files.len > 0 ? list_mapped_files(process, arena, &files)
                                  : list_headers_in_memory(process, arena, &files));
    files.executable = find_executable(process, &files);
    if (files.executable == NULL) {
        CF_TRY(add(arena, &files, &(struct goc_loaded){ 0 }));
        files.executable = files.all.items[files.all.len - 1];
    }
    if (files.executable->path == NULL)
        files.executable->path = process->executable_path;

    struct goc_loaded vdso = { .path = "[vdso]", .start = process->vdso };
    if (process->vdso != 0 && read_header(process->mem, &vdso) == CF_OK)
        CF_TRY(add(arena, &files, &vdso));
    *out = files;
    return CF_OK;
}

struct goc_loaded *goc_loaded_at(const struct goc_loaded_files *files, cf_addr addr)
{
    CF_EACH (loaded, &files->all)
        if (addr >= (*loaded)->start && addr < (*loaded)->end)
            return *loaded;
    return NULL;
}

/* DT_DEBUG points to the loader's r_debug, whose second word heads the list on every system. */
static enum cf_status first_link(const struct cf_mem *mem, cf_addr dynamic, cf_addr *out)
{
    for (size_t i = 0; dynamic != 0 && i < MAX_DYNAMIC_ENTRIES; i++, dynamic += 2 * mem->word_size) {
        const uint8_t *entry;
        CF_TRY(cf_mem_view(mem, dynamic, 2 * (size_t)mem->word_size, &entry));
        if (word_in(mem, entry, 0) == DT_NULL)
            break;
        if (word_in(mem, entry, 0) == DT_DEBUG)
            return cf_mem_word(mem, word_in(mem, entry, mem->word_size) + mem->word_size, out);
    }
    return CF_NOT_FOUND;
}

/* The start of the loader's link_map. */
struct link {
    cf_addr base;
    cf_addr name;
    cf_addr dynamic;
    cf_addr next;
};

static enum cf_status read_link(const struct cf_mem *mem, cf_addr addr, struct link *out)
{
    const size_t word = mem->word_size;
    const uint8_t *raw;
    CF_TRY(cf_mem_view(mem, addr, 4 * word, &raw));
    *out = (struct link){ word_in(mem, raw, 0), word_in(mem, raw, word), word_in(mem, raw, 2 * word),
                          word_in(mem, raw, 3 * word) };
    return CF_OK;
}

enum cf_status goc_loaded_add_link_map(const struct cf_process *process, struct cf_arena *arena,
                                       struct goc_loaded_files *files)
{
    const struct cf_mem *mem = process->mem;
    struct cf_walk walk = cf_walk_begin(MAX_LOADED);
    struct link link;
    if (process->files.len > 0 || first_link(mem, files->executable->dynamic, &link.next) != CF_OK)
        return CF_OK;
    while (link.next != 0 && cf_walk_step(&walk, link.next) == CF_OK && read_link(mem, link.next, &link) == CF_OK) {
        char name[PATH_MAX];
        if (cf_mem_c_string(mem, link.name, name, sizeof name) != CF_OK || name[0] == '\0')
            continue;
        const char *path = cf_arena_copy(arena, name, strlen(name));
        if (path == NULL)
            return CF_NO_MEMORY;
        struct goc_loaded *known = goc_loaded_at(files, link.dynamic);
        /* The dynamic section follows the code, so it bounds the library well enough. */
        if (known == NULL)
            CF_TRY(
                add(arena, files, &(struct goc_loaded){ path, link.base, link.dynamic + 1, .dynamic = link.dynamic }));
        else if (known->path == NULL)
            known->path = path;
    }
    return CF_OK;
}

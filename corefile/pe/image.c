#include "corefile/pe/image.h"

#include "corefile/os/windows.h"
#include "corefile/pe/headers.h"

enum {
    SYMBOL_SIZE = 18,
    SHORT_NAME_SIZE = 8,
    MAX_NAME_SIZE = 4096, /* any number of symbols can share one name */
    CLASS_EXTERNAL = 2,
    CLASS_STATIC = 3
};

struct symbol {
    struct cf_symbol symbol;
    enum cf_symbol_kind kind;
};

struct symbols {
    CF_VEC(struct symbol) all;
};

/* Names of more than eight bytes follow the symbols. */
static const char *long_name(const struct cf_image *image, const struct cf_pe *pe, uint64_t offset)
{
    struct cf_bytes file = image->file->bytes;
    uint64_t at = pe->symbols_at + (uint64_t)pe->symbol_count * SYMBOL_SIZE + offset;
    return cf_bytes_string(cf_bytes_slice(file, at, CF_MIN(file.size - at, MAX_NAME_SIZE)), 0);
}

static enum cf_status add_section(struct cf_image *image, const struct cf_pe *pe, const struct cf_pe_section *raw)
{
    struct cf_bytes file = image->file->bytes;
    uint64_t size = CF_MIN(raw->file_size, raw->memory.size); /* the file has padding after it */
    struct cf_section section = {
        .name = raw->name[0] == '/' ? long_name(image, pe, strtoul(raw->name + 1, NULL, 10))
                                    : cf_arena_copy(&image->arena, raw->name, strlen(raw->name)),
        .address = pe->base + raw->memory.start,
        .bytes = cf_bytes_slice(file, raw->offset, CF_MIN(size, file.size - raw->offset)),
    };
    section.name = section.name != NULL ? section.name : "";
    CF_TRY(CF_PUSH(&image->arena, &image->sections, section));
    if (raw->executable && image->ids.go[0] == '\0')
        cf_pe_go_build_id(section.bytes, &image->ids);
    image->has_code |= raw->executable && raw->file_size > 0;
    struct cf_segment segment = { section.address, raw->memory.size, raw->offset, section.bytes, true,
                                  raw->writable,   raw->executable };
    return raw->discardable ? CF_OK : CF_PUSH(&image->arena, &image->segments, segment);
}

static enum cf_status add_sections(struct cf_image *image, const struct cf_pe *pe)
{
    struct cf_segment headers = { pe->base, pe->headers_size,
                                  .bytes = cf_bytes_slice(image->file->bytes, 0, pe->headers_size), .readable = true };
    CF_TRY(CF_PUSH(&image->arena, &image->segments, headers));
    for (size_t i = 0; i < pe->section_count; i++) {
        struct cf_pe_section raw = cf_pe_section_at(pe, i);
        CF_TRY(add_section(image, pe, &raw));
    }
    return CF_OK;
}

static enum cf_status add_symbol(struct cf_image *image, const struct cf_pe *pe, const uint8_t *entry)
{
    struct symbols *symbols = image->back_end;
    size_t index = cf_decode_uint(entry + 12, 2, false) - 1;
    if (index >= pe->section_count || (entry[16] != CLASS_EXTERNAL && entry[16] != CLASS_STATIC) || entry[0] == '.')
        return CF_OK;
    struct cf_pe_section section = cf_pe_section_at(pe, index);
    struct symbol symbol = { .kind = section.executable ? CF_SYMBOL_CODE : CF_SYMBOL_DATA };
    symbol.symbol.address = pe->base + section.memory.start + cf_decode_uint(entry + 8, 4, false);
    symbol.symbol.name = cf_decode_uint(entry, 4, false) == 0
                             ? long_name(image, pe, cf_decode_uint(entry + 4, 4, false))
                             : cf_arena_copy(&image->arena, entry, SHORT_NAME_SIZE);
    return symbol.symbol.name != NULL && symbol.symbol.name[0] != '.' ? CF_PUSH(&image->arena, &symbols->all, symbol)
                                                                      : CF_OK;
}

static enum cf_status add_symbols(struct cf_image *image, const struct cf_pe *pe)
{
    struct symbols *symbols = image->back_end = CF_NEW(&image->arena, struct symbols, 1);
    if (symbols == NULL)
        return CF_NO_MEMORY;
    struct cf_bytes table =
        cf_bytes_slice(image->file->bytes, pe->symbols_at, (uint64_t)pe->symbol_count * SYMBOL_SIZE);
    /* A symbol's last byte counts the auxiliary records after it. */
    for (size_t at = 0; at < table.size; at += (size_t)SYMBOL_SIZE * (1 + table.data[at + SYMBOL_SIZE - 1]))
        CF_TRY(add_symbol(image, pe, table.data + at));
    image->has_symbols = symbols->all.len > 0;
    return CF_OK;
}

static bool next_symbol(const struct cf_image *image, struct cf_symbol_walk *walk, struct cf_symbol *out)
{
    const struct symbols *symbols = image->back_end;
    while (walk->index < symbols->all.len) {
        const struct symbol *symbol = &symbols->all.items[walk->index++];
        if (symbol->kind == walk->kind) {
            *out = symbol->symbol;
            return true;
        }
    }
    return false;
}

static enum cf_status read_image(struct cf_image *image, struct cf_error *error)
{
    const char *path = image->file->path;
    struct cf_pe pe;
    if (!cf_pe_parse(image->file->bytes, &pe))
        return cf_fail(error, CF_INVALID,
                       "%s starts as a Windows executable, but its headers are cut or damaged; copy it again", path);
    if (pe.arch == NULL)
        return cf_fail(error, CF_UNSUPPORTED, "%s is for a CPU that gocore does not read on Windows (PE machine %#x)",
                       path, pe.machine);
    image->arch = pe.arch;
    image->os = &cf_windows;
    image->kind = pe.is_library ? CF_IMAGE_LIBRARY : CF_IMAGE_EXECUTABLE;
    image->relocatable = true;
    image->base = pe.base;
    image->entry = pe.base; /* dumps name a module by its start, never by its first instruction */
    cf_pe_id(pe.time_stamp, pe.image_size, image->ids.pe);
    if (add_sections(image, &pe) != CF_OK || add_symbols(image, &pe) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory reading %s", path);
    return CF_OK;
}

const struct cf_image_format cf_pe_image_format = { "a PE file", cf_is_pe, read_image, next_symbol };

#include "analyzer/runtime/access/modules.h"

#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/value.h"

enum {
    MAX_TEXT_PARTS = 256
};

enum {
    MD_HEADER,
    MD_MIN_PC,
    MD_TEXT,
    MD_TEXT_END,
    MD_TYPES,
    MD_TYPES_END,
    MD_DATA,
    MD_DATA_END,
    MD_BSS,
    MD_BSS_END,
    MD_NOPTR_DATA,
    MD_NOPTR_DATA_END,
    MD_NOPTR_BSS,
    MD_NOPTR_BSS_END,
    MD_FUNC_DATA,
    MD_READ_ONLY,
};

static const struct goc_field_spec moduledata_fields[] = {
    [MD_HEADER] = { "pcHeader" },
    [MD_MIN_PC] = { "minpc" },
    [MD_TEXT] = { "text" },
    [MD_TEXT_END] = { "etext" },
    [MD_TYPES] = { "types" },
    [MD_TYPES_END] = { "etypes" },
    [MD_DATA] = { "data" },
    [MD_DATA_END] = { "edata" },
    [MD_BSS] = { "bss" },
    [MD_BSS_END] = { "ebss" },
    [MD_NOPTR_DATA] = { "noptrdata" },
    [MD_NOPTR_DATA_END] = { "enoptrdata" },
    [MD_NOPTR_BSS] = { "noptrbss" },
    [MD_NOPTR_BSS_END] = { "enoptrbss" },
    [MD_FUNC_DATA] = { "gofunc" },
    [MD_READ_ONLY] = { "rodata" },
};
static const struct goc_layout_spec moduledata_spec = GOC_LAYOUT_SPEC("runtime.moduledata", moduledata_fields);

/* Bytes that may hold moduledata. Those of the binary's file have link-time addresses, which `bias` moves. */
struct haystack {
    struct cf_bytes bytes;
    cf_addr addr;
    cf_addr bias;
};

static struct goc_range range_of(const struct goc_record *record, int start_field, cf_addr bias)
{
    return (struct goc_range){ goc_record_uint(record, start_field) + bias,
                               goc_record_uint(record, start_field + 1) + bias };
}

static bool fill_module(const struct goc_record *record, cf_addr bias, struct goc_module *module)
{
    struct goc_module filled = *module;
    filled.moduledata = record->addr;
    filled.text = range_of(record, MD_TEXT, bias);
    filled.types = range_of(record, MD_TYPES, bias);
    filled.data = range_of(record, MD_DATA, bias);
    filled.bss = range_of(record, MD_BSS, bias);
    filled.noptr_data = range_of(record, MD_NOPTR_DATA, bias);
    filled.noptr_bss = range_of(record, MD_NOPTR_BSS, bias);
    filled.func_data = goc_record_uint(record, MD_FUNC_DATA) + bias;
    filled.read_only = goc_record_uint(record, MD_READ_ONLY) + bias;

    const struct cf_image *image = module->binary->image;
    if (!goc_range_has(filled.text, goc_record_uint(record, MD_MIN_PC) + bias) ||
        cf_image_bytes_at(image, filled.text.start - module->bias).size < filled.text.end - filled.text.start ||
        cf_image_bytes_at(image, filled.func_data - module->bias).size == 0 || filled.types.start > filled.types.end)
        return false;
    *module = filled;
    return true;
}

/* moduledata is the only writable datum that points to the line table's header. */
static bool search(const struct goc_layout *layout, struct haystack in, struct goc_module *module)
{
    const struct goc_pclntab *table = &module->binary->pclntab;
    cf_addr header = table->address + module->bias - in.bias;
    for (size_t at = 0; cf_fits(at, layout->extent, in.bytes.size); at += table->word_size) {
        struct goc_record record = { layout, in.bytes.data + at, in.addr + at, table->big_endian };
        if (goc_record_uint(&record, MD_HEADER) == header && fill_module(&record, in.bias, module))
            return true;
    }
    return false;
}

/* The file comes first: it survives a cut core. But some linkers leave a PIE's pointers to the loader. */
static bool find_moduledata(struct goc_runtime *rt, const struct goc_layout *layout, struct goc_module *module)
{
    const struct cf_image *image = module->binary->image;
    const struct cf_section *own = cf_image_section(image, ".go.module");
    if (own != NULL &&
        search(layout, (struct haystack){ own->bytes, own->address + module->bias, module->bias }, module))
        return true;
    for (int from_memory = 0; from_memory <= 1; from_memory++) {
        for (size_t i = image->segments.len; i-- > 0;) {
            const struct cf_segment *segment = &image->segments.items[i];
            if (!segment->writable)
                continue;
            cf_addr start = cf_align_up(segment->address, rt->arch->word_size);
            struct haystack in = { cf_image_bytes_at(image, start), start + module->bias,
                                   from_memory ? 0 : module->bias };
            if (from_memory && cf_mem_view(rt->mem, in.addr, in.bytes.size, &in.bytes.data) != CF_OK)
                continue;
            if (search(layout, in, module))
                return true;
        }
    }
    return false;
}

/* A large program for a CPU with short branches has several text sections, with the linker's stubs between them. */
static enum cf_status read_text_parts(struct goc_runtime *rt, const struct goc_layout *layout,
                                      struct goc_module *module)
{
    struct goc_value parts = goc_field(goc_value_at(rt, layout->type, module->moduledata), "textsectmap");
    uint64_t count;
    if (goc_read_length(parts, &count) != CF_OK || count < 2 || count > MAX_TEXT_PARTS)
        return CF_OK;
    for (uint64_t i = 0; i < count; i++) {
        struct goc_text_part part;
        if (goc_read_uint(goc_field(goc_index(parts, i), "vaddr"), &part.offset) == CF_OK &&
            goc_read_uint(goc_field(goc_index(parts, i), "baseaddr"), &part.address) == CF_OK)
            CF_TRY(CF_PUSH(&rt->program->arena, &module->text_parts, part));
    }
    return CF_OK;
}

enum cf_status goc_module_read(struct goc_runtime *rt, struct goc_module *module)
{
    const struct goc_layout *layout = goc_layout(rt, &moduledata_spec);
    if (layout == NULL)
        return CF_UNSUPPORTED;
    if (!find_moduledata(rt, layout, module))
        return CF_NOT_FOUND;
    return read_text_parts(rt, layout, module);
}

/* Debug sections, as far as they are read here and not by libdw. The input is .debug_abbrev, then .debug_info. */
#include "analyzer/types/dwarf/source.h"
#include "tests/fuzz/fuzz.h"

static void read_all(struct goc_dwarf *dwarf)
{
    struct goc_module module = { .types = { 0x1000, 0x2000 } };
    struct goc_program program = { .modules = { &module, 1, 1 } };
    struct goc_types *types = goc_types_new(&program);
    if (types != NULL && goc_add_dwarf_source(types, dwarf, &module) == CF_OK) {
        const struct goc_global *globals;
        size_t count;
        if (goc_globals(types, &globals, &count) != CF_OK)
            count = 0;
        for (size_t i = 0; i < count; i++)
            if (globals[i].type != NULL)
                goc_type_parts(globals[i].type);
        goc_type_named(types, "int");
        goc_type_of_descriptor(types, 0x1010);
    }
    goc_types_close(types);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || data[1] > size - 2)
        return 0;
    struct cf_section sections[] = {
        { ".debug_abbrev", .bytes = { data + 2, data[1] } },
        { ".debug_info", .compression = data[0] == 1 ? CF_COMPRESSION_ZLIB : CF_COMPRESSION_NONE,
          .inflated_size = 4 * size, .bytes = { data + 2 + data[1], size - 2 - data[1] } },
    };
    struct cf_image image = { .arch = cf_arch_named("amd64"), .sections = { sections, CF_COUNT(sections) } };
    struct goc_dwarf *dwarf = NULL;
    if (goc_dwarf_open(&image, &dwarf) == CF_OK)
        read_all(dwarf);
    goc_dwarf_close(dwarf);
    return 0;
}

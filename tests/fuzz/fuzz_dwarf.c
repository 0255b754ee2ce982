/* Debug sections, as far as they are read here and not by libdw. The input is .debug_abbrev, then .debug_info. */
#include "analyzer/types/dwarf/source.h"
#include "tests/fuzz/fuzz.h"

static bool is_any_package(const char *package)
{
    return package != NULL;
}

static void read_all(struct goc_dwarf *dwarf)
{
    struct goc_module module = { .types = { 0x1000, 0x2000 } };
    struct goc_dwarf_source *source = NULL;
    if (goc_dwarf_source_open(dwarf, &module, &source) != CF_OK)
        return;
    struct goc_global_list globals = { 0 };
    if (goc_dwarf_type_source.list_globals(source, is_any_package, &source->arena, &globals) == CF_OK) {
        CF_EACH (global, &globals.all) {
            if (global->type != NULL)
                goc_type_parts(global->type);
        }
    }
    goc_dwarf_type_source.type_named(source, "int");
    goc_dwarf_type_source.type_of_descriptor(source, 0x1010);
    goc_dwarf_type_source.close(source);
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

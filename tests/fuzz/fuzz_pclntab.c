/* The input is a line table, and also the data that its functions refer to. */
#include "tests/fuzz/fuzz.h"

#include "analyzer/binary/program.h"

enum {
    FUNCS_VISITED = 16,
    PCS_VISITED = 8
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cf_file file = { .path = "input", .bytes = { data, size } };
    struct cf_segment segment = { .memory_size = size, .bytes = file.bytes };
    struct cf_image image = { .file = &file,
                              .arch = cf_arch_named(size % 2 ? "s390x" : "amd64"),
                              .segments = { &segment, 1, 1 } };
    struct goc_binary binary = { .image = &image };
    if (goc_pclntab_find(&image, &binary.pclntab) != CF_OK)
        return 0;
    struct goc_module module = { .binary = &binary, .text = { 0, UINT32_MAX } };
    struct goc_program program = { .modules = { &module, 1, 1 }, .generic_methods = true };
    struct goc_func func;
    for (size_t i = 0; i < FUNCS_VISITED; i++)
        for (cf_addr step = 0; step < PCS_VISITED && goc_func_by_index(&module, i, &func); step++)
            goc_site_at(&program, func.entry + (func.end - func.entry) * step / PCS_VISITED);
    goc_func_named(&program, "runtime.main", &func);
    goc_program_fini(&program);
    return 0;
}

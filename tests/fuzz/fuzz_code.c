/* The first byte chooses a CPU. The rest is a function, which is decoded and followed. */
#include "analyzer/dataflow/flow.h"
#include "analyzer/runtime/access/cpu.h"
#include "tests/fuzz/fuzz.h"

enum {
    ENTRY = 0x10000
};

static void locate_registers(struct goc_code *code)
{
    const struct goc_blocks *blocks = goc_code_blocks(code);
    CF_EACH (index, &blocks->order) {
        const struct goc_cursor *cursor = goc_code_seek(code, *index, blocks->all.items[*index].end - 1);
        for (int reg = 0; reg < CF_REG_COUNT; reg++) {
            struct goc_recipe recipe;
            goc_cursor_locate(cursor, goc_cursor_register(cursor, reg), false, &recipe);
            if (goc_code_origin(code, goc_cursor_register(cursor, reg), &recipe))
                goc_cursor_pass(cursor, &recipe);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const cpus[] = { "amd64",   "386",   "arm64", "arm",      "ppc64le", "s390x",
                                        "riscv64", "ppc64", "mips",  "mips64le", "loong64" };
    if (size < 2)
        return 0;
    const struct cf_arch *arch = cf_arch_named(cpus[data[0] / 2 % CF_COUNT(cpus)]);
    struct cf_region region = { ENTRY, ENTRY + size - 1, .readable = true, .bytes = data + 1 };
    struct goc_binary binary = { 0 };
    struct goc_module module = { &binary };
    struct goc_program program = { 0 };
    struct goc_func func = { .module = &module, .name = "main.f", .entry = region.start, .end = region.end };
    struct cf_mem *mem;
    struct goc_disasm *disasm;
    if (cf_mem_open(arch->word_size, arch->big_endian, &region, 1, &mem) != CF_OK)
        return 0;
    struct goc_query query;
    goc_query_init(&query);
    struct goc_runtime rt = { .mem = mem, .arch = arch, .cpu = goc_cpu_of(arch), .program = &program, .query = &query };
    if (goc_disasm_open(arch, mem, &disasm) == CF_OK) {
        struct goc_code *code;
        if (goc_code_follow(&rt, disasm, &func, data[0] % 2 != 0, query.arena, &code) == CF_OK)
            locate_registers(code);
        goc_disasm_close(disasm);
    }
    goc_query_fini(&query);
    cf_mem_close(mem);
    return 0;
}

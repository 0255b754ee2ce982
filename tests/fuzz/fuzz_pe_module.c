/* The input as a loaded PE module, which is its own stack too: exports and the codes for unwinding. */
#include "analyzer/native/pe_module.h"
#include "analyzer/native/pe_unwind.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const cf_addr start = 0x10000;
    struct cf_region region = { start, start + size, .bytes = data };
    struct cf_process process = { 0 };
    if (size == 0 || cf_mem_open(8, false, &region, 1, &process.mem) != CF_OK)
        return 0;
    struct goc_loaded loaded = { .start = start, .end = region.end, .ids.pe = "0" };
    for (cf_addr pc = start; pc < CF_MIN(region.end, start + 4096); pc += 61) {
        struct cf_regs regs = { .pc = pc };
        struct goc_native_symbol symbol = { 0 };
        cf_regs_set(&regs, cf_amd64.sp_reg, start);
        cf_regs_set(&regs, cf_amd64.fp_reg, start + 64);
        if (goc_pe_symbol_at(&process, &loaded, symbol, pc, &process.arena, &symbol) && symbol.start > pc)
            abort();
        if (goc_pe_step(process.mem, &loaded, pc % 2, &regs) == CF_OK && !cf_regs_has(&regs, cf_amd64.sp_reg))
            abort();
    }
    cf_mem_close(process.mem);
    cf_arena_fini(&process.arena);
    return 0;
}

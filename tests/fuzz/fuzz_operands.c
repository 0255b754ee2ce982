/* The input is one function, on every CPU in turn. */
#include "tests/fuzz/fuzz.h"

#include "analyzer/binary/code/operands.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const cpus[] = { "amd64",   "386",   "arm64", "arm",      "ppc64le", "s390x",
                                        "riscv64", "ppc64", "mips",  "mips64le", "loong64" };
    const struct goc_range within = { 0x100000, 0x40000000 };
    struct cf_arena arena = { 0 };
    for (size_t i = 0; i < CF_COUNT(cpus); i++) {
        struct goc_operands found;
        if (goc_operands_scan(cf_arch_named(cpus[i]), (struct cf_bytes){ data, size }, 0x10000, within, &arena,
                              &found) != CF_OK)
            abort();
        CF_EACH (addr, &found.addrs) {
            if (!goc_range_has(within, *addr) || (addr > found.addrs.items && addr[-1] >= *addr))
                abort();
        }
    }
    cf_arena_fini(&arena);
    return 0;
}

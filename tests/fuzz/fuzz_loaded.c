/* The first page of a loaded file, and the loader's list that it leads to, as a core holds them. */
#include "analyzer/native/loaded.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const cf_addr start = 0x400000;
    struct cf_region region = { start, start + size, CF_OK, .readable = true, .executable = true, .bytes = data };
    struct cf_process process = { .entry = start };
    if (size == 0 || cf_mem_open(size % 2 == 0 ? 8 : 4, size % 4 == 3, &region, 1, &process.mem) != CF_OK)
        return 0;
    struct goc_loaded_files files;
    if (goc_loaded_list(&process, &process.arena, &files) == CF_OK &&
        goc_loaded_add_link_map(&process, &process.arena, &files) == CF_OK)
        goc_build_ids_text(&process.arena, &files.executable->ids);
    cf_mem_close(process.mem);
    cf_arena_fini(&process.arena);
    return 0;
}

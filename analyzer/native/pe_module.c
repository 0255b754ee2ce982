#include "analyzer/native/pe_module.h"

#include "corefile/pe/headers.h"

enum {
    FUNCTION_SIZE = 12,
    FLAG_CHAINED = 4 << 3,
    MAX_CHAIN = 32,
    MAX_EXPORTS = 1 << 16,
    MAX_NAME = 512,
    UNSIZED_REACH = 256 /* further on, it is as likely a function that is not exported */
};

bool goc_pe_is_in_memory(const struct cf_mem *mem, const struct goc_loaded *loaded)
{
    struct cf_pe pe;
    uint64_t word;
    return loaded->ids.pe[0] != '\0' && cf_pe_read_loaded(mem, loaded->start, &pe) == CF_OK &&
           cf_mem_word(mem, loaded->start + pe.directories[CF_PE_EXPORTS].start, &word) == CF_OK;
}

static enum cf_status read_function(const struct cf_mem *mem, cf_addr addr, struct goc_pe_function *out)
{
    const uint8_t *raw;
    CF_TRY(cf_mem_view(mem, addr, FUNCTION_SIZE, &raw));
    *out = (struct goc_pe_function){ cf_decode_uint(raw, 4, false), cf_decode_uint(raw + 4, 4, false),
                                     cf_decode_uint(raw + 8, 4, false) };
    return CF_OK;
}

enum cf_status goc_pe_function_at(const struct cf_mem *mem, const struct goc_loaded *loaded, cf_addr pc,
                                  struct goc_pe_function *out)
{
    struct cf_pe pe;
    CF_TRY(cf_pe_read_loaded(mem, loaded->start, &pe));
    struct cf_pe_range table = pe.directories[CF_PE_FUNCTIONS];
    if (pe.arch != &cf_amd64 || table.size == 0)
        return CF_UNSUPPORTED;
    for (size_t low = 0, high = table.size / FUNCTION_SIZE; low < high;) {
        size_t middle = low + (high - low) / 2;
        CF_TRY(read_function(mem, loaded->start + table.start + middle * FUNCTION_SIZE, out));
        if (pc - loaded->start < out->start)
            high = middle;
        else if (pc - loaded->start >= out->end)
            low = middle + 1;
        else /* an odd address is that of another entry, which this one shares */
            return (out->unwind_info & 1) != 0 ? read_function(mem, loaded->start + out->unwind_info - 1, out) : CF_OK;
    }
    return CF_NOT_FOUND;
}

enum cf_status goc_pe_chained_function(const struct cf_mem *mem, const struct goc_loaded *loaded,
                                       struct goc_pe_function *function)
{
    uint8_t header[4];
    cf_addr info = loaded->start + function->unwind_info;
    CF_TRY(cf_mem_read(mem, info, header, sizeof header));
    if ((header[0] & FLAG_CHAINED) == 0)
        return CF_NOT_FOUND;
    return read_function(mem, info + sizeof header + 2 * cf_align_up(header[2], 2), function);
}

/* Of a system call's two names, people know the one with Nt. Names are sorted, so the first is kept. */
static enum cf_status find_export(const struct cf_mem *mem, const struct goc_loaded *loaded, cf_addr pc,
                                  struct cf_arena *arena, struct goc_native_symbol *best)
{
    struct cf_pe pe;
    const uint8_t *directory;
    CF_TRY(cf_pe_read_loaded(mem, loaded->start, &pe));
    if (pe.directories[CF_PE_EXPORTS].size == 0)
        return CF_NOT_FOUND;
    CF_TRY(cf_mem_view(mem, loaded->start + pe.directories[CF_PE_EXPORTS].start, 40, &directory));
    size_t count = CF_MIN(cf_decode_uint(directory + 20, 4, false), MAX_EXPORTS);
    size_t named = CF_MIN(cf_decode_uint(directory + 24, 4, false), MAX_EXPORTS);
    const uint8_t *addresses;
    const uint8_t *ordinals;
    CF_TRY(cf_mem_view(mem, loaded->start + cf_decode_uint(directory + 28, 4, false), 4 * count, &addresses));
    CF_TRY(cf_mem_view(mem, loaded->start + cf_decode_uint(directory + 36, 4, false), 2 * named, &ordinals));
    cf_addr nearest = best->name != NULL ? best->start : 0;
    size_t chosen = named;
    for (size_t i = 0; i < named; i++) {
        size_t ordinal = cf_decode_uint(ordinals + 2 * i, 2, false);
        cf_addr start = ordinal < count ? loaded->start + cf_decode_uint(addresses + 4 * ordinal, 4, false) : 0;
        if (start <= pc && start > nearest) {
            nearest = start;
            chosen = i;
        }
    }
    uint64_t name_at;
    char name[MAX_NAME];
    if (chosen == named)
        return CF_NOT_FOUND;
    CF_TRY(cf_mem_uint(mem, loaded->start + cf_decode_uint(directory + 32, 4, false) + 4 * chosen, 4, &name_at));
    CF_TRY(cf_mem_c_string(mem, loaded->start + name_at, name, sizeof name));
    *best = (struct goc_native_symbol){ cf_arena_copy(arena, name, strlen(name)), nearest };
    return CF_OK;
}

bool goc_pe_symbol_at(const struct cf_process *process, const struct goc_loaded *loaded,
                      struct goc_native_symbol nearest, cf_addr pc, struct cf_arena *arena,
                      struct goc_native_symbol *out)
{
    const struct cf_mem *mem = process->mem;
    struct goc_pe_function part = { 0 };
    bool bounded = goc_pe_function_at(mem, loaded, pc, &part) == CF_OK;
    struct goc_pe_function first = part;
    for (int i = 0; bounded && i < MAX_CHAIN && goc_pe_chained_function(mem, loaded, &first) == CF_OK;)
        i++;
    cf_addr start = bounded ? loaded->start + first.start : pc;
    /* A file's own symbols name every function, but exports only some. */
    bool is_export = find_export(mem, loaded, start, arena, &nearest) == CF_OK;
    if (nearest.name == NULL || nearest.start > pc ||
        (bounded ? nearest.start < start : is_export && pc - nearest.start >= UNSIZED_REACH))
        return false;
    *out = nearest;
    out->end = bounded ? CF_MAX(loaded->start + part.end, pc + 1) : CF_MAX(nearest.start + UNSIZED_REACH, pc + 1);
    return true;
}

/* The tables of a loaded PE module, read from memory: a full dump holds them, and else the module's file stands in. */
#pragma once

#include "analyzer/native/loaded.h"

/* An entry of amd64's table for unwinding. Addresses are relative to the start of the module. */
struct goc_pe_function {
    uint32_t start;
    uint32_t end;
    uint32_t unwind_info;
};

/* Whether the dump holds the module's tables, so that its file is not needed. */
bool goc_pe_is_in_memory(const struct cf_mem *mem, const struct goc_loaded *loaded);

/* CF_NOT_FOUND for a leaf function, which needs no entry. */
CF_MUST enum cf_status goc_pe_function_at(const struct cf_mem *mem, const struct goc_loaded *loaded, cf_addr pc,
                                          struct goc_pe_function *out);

/* A part of a function may continue the unwinding of another. CF_NOT_FOUND if it is the first. */
CF_MUST enum cf_status goc_pe_chained_function(const struct cf_mem *mem, const struct goc_loaded *loaded,
                                               struct goc_pe_function *function);

/* The function at `pc`, named by an export or by `nearest`, the file's last symbol before it, whose name may be NULL.
 */
bool goc_pe_symbol_at(const struct cf_process *process, const struct goc_loaded *loaded,
                      struct goc_native_symbol nearest, cf_addr pc, struct cf_arena *arena,
                      struct goc_native_symbol *out);

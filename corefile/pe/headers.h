/* The headers of a PE file, which are the same on disk and at the start of a loaded module. */
#pragma once

#include "corefile/image/image.h"

enum cf_pe_directory {
    CF_PE_EXPORTS = 0,
    CF_PE_FUNCTIONS = 3, /* for unwinding */
    CF_PE_DIRECTORY_COUNT
};

/* Addresses are relative to the start of the module. */
struct cf_pe_range {
    uint32_t start;
    uint32_t size;
};

struct cf_pe {
    uint16_t machine;
    const struct cf_arch *arch; /* NULL for a CPU that gocore does not know */
    bool is_library;
    uint32_t time_stamp;
    uint32_t symbols_at; /* in the file */
    uint32_t symbol_count;
    uint32_t entry;
    cf_addr base;
    uint32_t image_size;
    uint32_t headers_size;
    struct cf_pe_range directories[CF_PE_DIRECTORY_COUNT];
    struct cf_bytes section_table;
    size_t section_count;
};

struct cf_pe_section {
    char name[9];
    struct cf_pe_range memory;
    uint32_t offset;
    uint32_t file_size;
    bool writable;
    bool executable;
    bool discardable; /* the program has no use for it, as with debug information */
};

bool cf_is_pe(struct cf_bytes start);

/* False if the headers are cut or are none. */
bool cf_pe_parse(struct cf_bytes start, struct cf_pe *out);

/* The same for the module that was loaded at `start`. CF_INVALID if the memory holds something else. */
CF_MUST enum cf_status cf_pe_read_loaded(const struct cf_mem *mem, cf_addr start, struct cf_pe *out);

struct cf_pe_section cf_pe_section_at(const struct cf_pe *pe, size_t index);

/* Go's linker puts its build ID at the start of the code, since PE has no notes. */
void cf_pe_go_build_id(struct cf_bytes code, struct cf_build_ids *ids);

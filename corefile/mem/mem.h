/* A process's memory as a virtual address space. A failed read says unmapped, not dumped or truncated. */
#pragma once

#include "corefile/base/bytes.h"

struct cf_region {
    cf_addr start;
    cf_addr end;
    enum cf_status status; /* CF_OK if it can be read; else CF_NOT_DUMPED or CF_TRUNCATED */
    bool readable;
    bool writable;
    bool executable;
    bool from_file; /* the bytes come from a binary, not from the core */
    const uint8_t *bytes;
};

struct cf_mem {
    uint8_t word_size;
    bool big_endian;
    struct cf_region *regions; /* sorted, without overlap */
    size_t region_count;
};

/* The region that holds `addr`, or NULL. */
const struct cf_region *cf_mem_region(const struct cf_mem *mem, cf_addr addr);

CF_MUST enum cf_status cf_mem_read(const struct cf_mem *mem, cf_addr addr, void *out, size_t size);

/*
 * Borrows `size` bytes for the life of the address space. Ask for no more than will be read: `shrink` keeps, and a live
 * process copies, what was asked for. A range that spans regions works too.
 */
CF_MUST enum cf_status cf_mem_view(const struct cf_mem *mem, cf_addr addr, size_t size, const uint8_t **out);

CF_MUST enum cf_status cf_mem_uint(const struct cf_mem *mem, cf_addr addr, size_t width, uint64_t *out);
CF_MUST enum cf_status cf_mem_word(const struct cf_mem *mem, cf_addr addr, uint64_t *out);

/* A NUL-terminated string, cut to fit `size`. */
CF_MUST enum cf_status cf_mem_c_string(const struct cf_mem *mem, cf_addr addr, char *out, size_t size);

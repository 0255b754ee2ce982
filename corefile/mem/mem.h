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
    bool from_file;       /* the bytes come from a binary, not from the core */
    const uint8_t *bytes; /* for back ends; analyses call cf_mem_view */
};

/* Told of each range before it is read, perhaps from several threads. A failure fails the read. */
struct cf_mem_observer {
    enum cf_status (*touch)(void *context, const struct cf_region *region, cf_addr addr, size_t size);
    void *context;
};

struct cf_mem {
    uint8_t word_size;
    bool big_endian;
    struct cf_region *regions; /* sorted, without overlap */
    size_t region_count;
    struct cf_mem_observer observer;
    struct cf_mem_store *store; /* NULL in one that a test lays out by hand */
};

/* Copies `regions`, which may be unsorted. Where two overlap, the one that starts first wins. */
CF_MUST enum cf_status cf_mem_open(uint8_t word_size, bool big_endian, const struct cf_region *regions, size_t count,
                                   struct cf_mem **out);
void cf_mem_close(struct cf_mem *mem);

/* Lets `region` show wherever nothing can be read, except in writable memory. Pointers to regions become invalid. */
CF_MUST enum cf_status cf_mem_underlay(struct cf_mem *mem, struct cf_region region);

/* The region that holds `addr`, or NULL. */
const struct cf_region *cf_mem_region(const struct cf_mem *mem, cf_addr addr);

CF_MUST enum cf_status cf_mem_read(const struct cf_mem *mem, cf_addr addr, void *out, size_t size);

/*
 * Borrows `size` bytes for the life of the address space. Ask for no more than will be read: `shrink` keeps, and a live
 * process copies, what was asked for. A range that spans regions works too.
 */
CF_MUST enum cf_status cf_mem_view(const struct cf_mem *mem, cf_addr addr, size_t size, const uint8_t **out);

/* Starts to fetch bytes that will be read soon, so that a loop over scattered structures need not wait for each. */
static inline void cf_mem_prefetch(const struct cf_mem *mem, cf_addr addr, size_t size)
{
    enum {
        CACHE_LINE = 64
    };
    const uint8_t *bytes;
    if (cf_mem_view(mem, addr, size, &bytes) == CF_OK)
        for (size_t at = 0; at < size; at += CACHE_LINE)
            __builtin_prefetch(bytes + at);
}

CF_MUST enum cf_status cf_mem_uint(const struct cf_mem *mem, cf_addr addr, size_t width, uint64_t *out);
CF_MUST enum cf_status cf_mem_word(const struct cf_mem *mem, cf_addr addr, uint64_t *out);

/* A NUL-terminated string, cut to fit `size`. */
CF_MUST enum cf_status cf_mem_c_string(const struct cf_mem *mem, cf_addr addr, char *out, size_t size);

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
    struct cf_region largest;   /* a copy of the largest readable region: in a large process, the heap */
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
CF_MUST enum cf_status cf_mem_uint(const struct cf_mem *mem, cf_addr addr, size_t width, uint64_t *out);

/* These two serve the next two, which read the largest region without a call. */
CF_MUST enum cf_status cf_mem_view_any(const struct cf_mem *mem, cf_addr addr, size_t size, const uint8_t **out);
static inline bool cf_mem_in_largest(const struct cf_mem *mem, cf_addr addr, size_t size)
{
    return addr >= mem->largest.start && addr < mem->largest.end && size <= mem->largest.end - addr &&
           mem->observer.touch == NULL;
}

/*
 * Borrows `size` bytes for the life of the address space. Ask for no more than will be read: `shrink` keeps, and a live
 * process copies, what was asked for. A range that spans regions works too.
 */
CF_MUST static inline enum cf_status cf_mem_view(const struct cf_mem *mem, cf_addr addr, size_t size,
                                                 const uint8_t **out)
{
    if (!cf_mem_in_largest(mem, addr, size))
        return cf_mem_view_any(mem, addr, size, out);
    *out = mem->largest.bytes + (addr - mem->largest.start);
    return CF_OK;
}

CF_MUST static inline enum cf_status cf_mem_word(const struct cf_mem *mem, cf_addr addr, uint64_t *out)
{
    if (mem->word_size != sizeof *out || !cf_mem_in_largest(mem, addr, sizeof *out))
        return cf_mem_uint(mem, addr, mem->word_size, out);
    *out = cf_decode_uint(mem->largest.bytes + (addr - mem->largest.start), sizeof *out, mem->big_endian);
    return CF_OK;
}

/*
 * Starts to fetch bytes that will be read soon, so that a loop over scattered structures need not wait for each. It is
 * no read: any address will do, and the observer is not told.
 */
void cf_mem_prefetch(const struct cf_mem *mem, cf_addr addr, size_t size);

/* A NUL-terminated string, cut to fit `size`. */
CF_MUST enum cf_status cf_mem_c_string(const struct cf_mem *mem, cf_addr addr, char *out, size_t size);

#include "corefile/mem/mem.h"

#include "corefile/base/map.h"
#include "corefile/base/vec.h"

#include <pthread.h>

enum {
    MAX_JOINED_VIEW = 1 << 30,
    CACHE_LINE = 64
};

/* A copy of a range whose parts do not lie side by side in the file. */
struct joined_view {
    size_t size;
    uint8_t bytes[];
};

struct cf_mem_store {
    struct cf_mem mem;
    pthread_mutex_t lock; /* for the next two */
    struct cf_arena arena;
    struct cf_map joined; /* by address */
};

static int compare_regions(const void *a, const void *b)
{
    const struct cf_region *left = a;
    const struct cf_region *right = b;
    return left->start != right->start ? CF_ORDER(left->start, right->start) : CF_ORDER(left->status, right->status);
}

/* Appends the part of `region` within [start, end), if there is any. */
static void append_part(struct cf_mem *mem, struct cf_region region, cf_addr start, cf_addr end)
{
    start = CF_MAX(start, region.start);
    end = CF_MIN(end, region.end);
    if (start >= end)
        return;
    if (region.bytes != NULL)
        region.bytes += start - region.start;
    region.start = start;
    region.end = end;
    mem->regions[mem->region_count++] = region;
}

static cf_addr covered_end(const struct cf_mem *mem)
{
    return mem->region_count > 0 ? mem->regions[mem->region_count - 1].end : 0;
}

static void note_largest(struct cf_mem *mem)
{
    mem->largest = (struct cf_region){ 0 };
    for (const struct cf_region *region = mem->regions; region < mem->regions + mem->region_count; region++)
        if (region->status == CF_OK && region->end - region->start > mem->largest.end - mem->largest.start)
            mem->largest = *region;
}

enum cf_status cf_mem_open(uint8_t word_size, bool big_endian, const struct cf_region *regions, size_t count,
                           struct cf_mem **out)
{
    struct cf_mem_store *store = calloc(1, sizeof *store);
    struct cf_region *sorted = calloc(count + 1, sizeof *sorted);
    if (store == NULL || sorted == NULL) {
        free(store);
        free(sorted);
        return CF_NO_MEMORY;
    }
    pthread_mutex_init(&store->lock, NULL);
    store->mem = (struct cf_mem){ .word_size = word_size, .big_endian = big_endian, .regions = sorted, .store = store };
    if (count > 0)
        qsort(memcpy(sorted, regions, count * sizeof *sorted), count, sizeof *sorted, compare_regions);
    for (size_t i = 0; i < count; i++)
        append_part(&store->mem, sorted[i], covered_end(&store->mem), UINT64_MAX);
    note_largest(&store->mem);
    *out = &store->mem;
    return CF_OK;
}

void cf_mem_close(struct cf_mem *mem)
{
    if (mem == NULL)
        return;
    pthread_mutex_destroy(&mem->store->lock);
    cf_arena_fini(&mem->store->arena);
    free(mem->regions);
    free(mem->store);
}

enum cf_status cf_mem_underlay(struct cf_mem *mem, struct cf_region region)
{
    struct cf_mem merged = { .regions = malloc((2 * mem->region_count + 3) * sizeof region) };
    if (merged.regions == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < mem->region_count; i++) {
        struct cf_region old = mem->regions[i];
        append_part(&merged, region, covered_end(&merged), old.start);
        if (old.status != CF_OK && !old.writable) {
            append_part(&merged, old, 0, region.start);
            append_part(&merged, region, old.start, old.end);
        }
        append_part(&merged, old, covered_end(&merged), UINT64_MAX);
    }
    append_part(&merged, region, covered_end(&merged), UINT64_MAX);
    free(mem->regions);
    mem->regions = merged.regions;
    mem->region_count = merged.region_count;
    note_largest(mem);
    return CF_OK;
}

/* Addresses defeat branch prediction, so the search has no branch but its loop. */
static inline const struct cf_region *find_region(const struct cf_mem *mem, cf_addr addr)
{
    const struct cf_region *region = mem->regions;
    size_t count = mem->region_count;
    if (count == 0)
        return NULL;
    while (count > 1) {
        size_t half = count / 2;
        region = region[half].start <= addr ? region + half : region;
        count -= half;
    }
    return addr - region->start < region->end - region->start ? region : NULL;
}

const struct cf_region *cf_mem_region(const struct cf_mem *mem, cf_addr addr)
{
    return cf_mem_in_largest(mem, addr, 1) ? &mem->largest : find_region(mem, addr);
}

/* As much of the range as its first region holds. */
static enum cf_status first_piece(const struct cf_mem *mem, cf_addr addr, size_t size, struct cf_bytes *out)
{
    const struct cf_region *region = find_region(mem, addr);
    if (region == NULL)
        return CF_UNMAPPED;
    CF_TRY(region->status);
    size = CF_MIN(size, region->end - addr);
    if (mem->observer.touch != NULL)
        CF_TRY(mem->observer.touch(mem->observer.context, region, addr, size));
    *out = (struct cf_bytes){ region->bytes + (addr - region->start), size };
    return CF_OK;
}

enum cf_status cf_mem_read(const struct cf_mem *mem, cf_addr addr, void *out, size_t size)
{
    if (cf_mem_in_largest(mem, addr, size) && size > 0) {
        memcpy(out, mem->largest.bytes + (addr - mem->largest.start), size);
        return CF_OK;
    }
    struct cf_bytes piece;
    for (size_t done = 0; done < size; done += piece.size) {
        CF_TRY(first_piece(mem, addr + done, size - done, &piece));
        memcpy((uint8_t *)out + done, piece.data, piece.size);
    }
    return CF_OK;
}

static enum cf_status join(const struct cf_mem *mem, cf_addr addr, size_t size, const uint8_t **out)
{
    struct cf_mem_store *store = mem->store;
    struct joined_view *view = cf_map_get(&store->joined, addr);
    if (view == NULL || view->size < size) {
        view = cf_arena_alloc(&store->arena, 1, sizeof *view + size);
        if (view == NULL)
            return CF_NO_MEMORY;
        view->size = size;
        CF_TRY(cf_mem_read(mem, addr, view->bytes, size));
        CF_TRY(cf_map_put(&store->arena, &store->joined, addr, view));
    }
    *out = view->bytes;
    return CF_OK;
}

__attribute__((noinline)) static enum cf_status view_slowly(const struct cf_mem *mem, cf_addr addr, size_t size,
                                                            const uint8_t **out)
{
    const uint8_t *first = (const uint8_t *)"";
    bool side_by_side = true;
    struct cf_bytes piece;
    for (size_t done = 0; done < size; done += piece.size) {
        CF_TRY(first_piece(mem, addr + done, size - done, &piece));
        if (done == 0)
            first = piece.data;
        side_by_side &= (uintptr_t)piece.data == (uintptr_t)first + done;
    }
    if (side_by_side) {
        *out = first;
        return CF_OK;
    }
    if (mem->store == NULL || size > MAX_JOINED_VIEW)
        return CF_LIMIT;
    pthread_mutex_lock(&mem->store->lock);
    enum cf_status status = join(mem, addr, size, out);
    pthread_mutex_unlock(&mem->store->lock);
    return status;
}

enum cf_status cf_mem_view_any(const struct cf_mem *mem, cf_addr addr, size_t size, const uint8_t **out)
{
    const struct cf_region *region = find_region(mem, addr);
    if (region == NULL || region->status != CF_OK || size > region->end - addr || mem->observer.touch != NULL)
        return view_slowly(mem, addr, size, out);
    *out = region->bytes + (addr - region->start);
    return CF_OK;
}

enum cf_status cf_mem_uint(const struct cf_mem *mem, cf_addr addr, size_t width, uint64_t *out)
{
    const uint8_t *raw;
    if (width == 0 || width > sizeof *out)
        return CF_INVALID;
    CF_TRY(cf_mem_view(mem, addr, width, &raw));
    *out = cf_decode_uint(raw, width, mem->big_endian);
    return CF_OK;
}

void cf_mem_prefetch(const struct cf_mem *mem, cf_addr addr, size_t size)
{
    const struct cf_region *region = cf_mem_region(mem, addr);
    if (region == NULL || region->status != CF_OK || size == 0)
        return;
    const uint8_t *bytes = region->bytes + (addr - region->start);
    size = CF_MIN(size, region->end - addr);
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(bytes + at);
    __builtin_prefetch(bytes + size - 1);
}

enum cf_status cf_mem_c_string(const struct cf_mem *mem, cf_addr addr, char *out, size_t size)
{
    enum {
        STEP = 256 /* so that no page past the string's end is touched */
    };
    if (size == 0)
        return CF_INVALID;
    size_t length = 0;
    while (length < size - 1) {
        struct cf_bytes piece;
        cf_addr at = addr + length;
        CF_TRY(first_piece(mem, at, CF_MIN(size - 1 - length, STEP - at % STEP), &piece));
        if (memccpy(out + length, piece.data, '\0', piece.size) != NULL)
            return CF_OK;
        length += piece.size;
    }
    out[length] = '\0';
    return CF_OK;
}

#include "analyzer/runtime/sched/salvage.h"

#include "analyzer/runtime/access/value.h"
#include "corefile/base/limits.h"

enum {
    BYTES_PER_STEP = 4096
};

static const uint64_t most_searched = 2ULL << 30;

/* Every g that has run or can run holds its own address, `offset` bytes in. */
static enum cf_status search(struct goc_runtime *rt, cf_addr start, size_t size, uint64_t offset,
                             struct goc_salvage *found)
{
    const struct cf_mem *mem = rt->mem;
    const uint8_t *bytes;
    if (cf_mem_view(mem, start, size, &bytes) != CF_OK)
        return CF_OK;
    for (size_t at = offset; at + mem->word_size <= size && found->gs.len < CF_MAX_GOROUTINES; at += mem->word_size)
        if (cf_decode_uint(bytes + at, mem->word_size, mem->big_endian) == start + at - offset)
            CF_TRY(CF_PUSH(rt->query->arena, &found->gs, start + at - offset));
    return CF_OK;
}

static enum cf_status search_all(void *input, void *result)
{
    struct goc_runtime *rt = input;
    const struct cf_mem *mem = rt->mem;
    struct goc_value self = goc_field(goc_struct_at(rt, "runtime.g", 0), "sched.g");
    /* Not while reads are observed: `shrink` would keep every page, and a live process would copy it. */
    if (self.status != CF_OK || mem->observer.touch != NULL)
        return CF_OK;
    uint64_t left = most_searched;
    for (size_t i = 0; i < mem->region_count && left > 0; i++) {
        const struct cf_region *region = &mem->regions[i];
        if (region->status != CF_OK || !region->writable)
            continue;
        size_t size = CF_MIN(region->end - region->start, left);
        CF_TRY(goc_spend(rt->query, size / BYTES_PER_STEP));
        CF_TRY(search(rt, region->start, size, self.addr, result));
        left -= size;
    }
    return CF_OK;
}

const struct goc_salvage *goc_salvage(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_salvage), search_all };
    static const struct goc_salvage none = { 0 };
    const struct goc_salvage *found = goc_memo_get(rt->query, &memo, rt, NULL);
    return found != NULL ? found : &none;
}

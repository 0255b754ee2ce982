#include "corefile/mem/extents.h"

enum cf_status cf_extents_add(struct cf_arena *arena, struct cf_extents *extents, cf_addr start, cf_addr end)
{
    struct cf_extent *last = extents->all.len > 0 ? &extents->all.items[extents->all.len - 1] : NULL;
    if (last == NULL || last->end != start)
        return CF_PUSH(arena, &extents->all, (struct cf_extent){ start, end });
    last->end = end;
    return CF_OK;
}

static int compare_extents(const void *a, const void *b)
{
    return CF_ORDER(((const struct cf_extent *)a)->start, ((const struct cf_extent *)b)->start);
}

void cf_extents_merge(struct cf_extents *extents)
{
    CF_SORT(&extents->all, compare_extents);
    struct cf_extent *merged = extents->all.items;
    size_t count = 0;
    CF_EACH (extent, &extents->all) {
        if (count > 0 && extent->start <= merged[count - 1].end)
            merged[count - 1].end = CF_MAX(merged[count - 1].end, extent->end);
        else
            merged[count++] = *extent;
    }
    extents->all.len = count;
}

struct cf_extent cf_extents_first(const struct cf_extents *extents, struct cf_extent within)
{
    const struct cf_extent *items = extents->all.items;
    size_t low = 0;
    for (size_t high = extents->all.len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].end <= within.start)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == extents->all.len || items[low].start >= within.end)
        return (struct cf_extent){ within.end, within.end };
    return (struct cf_extent){ CF_MAX(items[low].start, within.start), CF_MIN(items[low].end, within.end) };
}

uint64_t cf_extents_size(const struct cf_extents *extents)
{
    uint64_t size = 0;
    CF_EACH (extent, &extents->all)
        size += extent->end - extent->start;
    return size;
}

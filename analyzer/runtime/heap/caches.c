#include "analyzer/runtime/heap/caches.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "corefile/base/limits.h"

static enum cf_status read_cached_spans(struct goc_runtime *rt, struct goc_value spans, struct goc_mcache *cache)
{
    uint64_t count;
    CF_TRY(goc_read_length(spans, &count));
    cf_addr placeholder = 0; /* the one empty span that all unused entries share */
    for (uint64_t i = 0; i < CF_MIN(count, GOC_SPAN_CLASSES); i++) {
        cf_addr addr;
        CF_TRY(cf_mem_word(rt->mem, spans.addr + i * rt->mem->word_size, &addr));
        if (addr == placeholder)
            continue;
        struct goc_span span;
        CF_TRY(goc_read_span(rt, addr, &span));
        if (span.state == GOC_SPAN_IN_USE)
            CF_TRY(CF_PUSH(rt->query->arena, &cache->spans, span));
        else
            placeholder = addr;
    }
    return CF_OK;
}

static enum cf_status add_mcache(struct goc_runtime *rt, struct goc_value p, size_t id, struct goc_mcaches *caches)
{
    struct goc_mcache cache = { .p = id };
    CF_TRY(goc_read_uint(goc_field(p, "mcache"), &cache.addr));
    if (cache.addr == 0)
        return CF_OK;
    struct goc_value mcache = goc_struct_at(rt, "runtime.mcache", cache.addr);
    CF_TRY(goc_read_uint(goc_field(mcache, "tiny"), &cache.tiny));
    CF_TRY(goc_read_uint(goc_field(mcache, "tinyoffset"), &cache.tiny_offset));
    CF_TRY(goc_read_uint(goc_field(mcache, "tinyAllocs"), &cache.tiny_allocs));
    CF_TRY(read_cached_spans(rt, goc_field(mcache, "alloc"), &cache));
    return CF_PUSH(rt->query->arena, &caches->all, cache);
}

static enum cf_status read_mcaches(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_mcaches *caches = result;
    struct goc_value all = goc_global(rt, "runtime.allp");
    uint64_t count = 0;
    enum cf_status status = goc_read_length(all, &count);
    caches->incomplete = status != CF_OK || count > CF_MAX_PROCESSORS;
    if (caches->incomplete)
        return cf_damage_note(rt->query->damage, status != CF_OK ? status : CF_LIMIT, all.addr, "list of mcaches");
    for (size_t id = 0; id < count; id++) {
        struct goc_value p = goc_deref(goc_index(all, id));
        status = add_mcache(rt, p, id, caches);
        caches->incomplete |= status != CF_OK;
        if (status != CF_OK)
            CF_TRY(cf_damage_note(rt->query->damage, status, p.addr, "mcache"));
    }
    return CF_OK;
}

const struct goc_mcaches *goc_mcaches(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_mcaches), read_mcaches };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}

/* A span set keeps its head in the high half of one word, and its tail in the low half. */
static enum cf_status read_set_length(struct goc_value set, uint64_t *out)
{
    uint64_t ends;
    CF_TRY(goc_read_uint(goc_field(set, "index"), &ends));
    uint64_t head = ends >> 32;
    uint64_t tail = ends & UINT32_MAX;
    *out = tail > head ? tail - head : 0;
    return CF_OK;
}

enum cf_status goc_read_mcentrals(struct goc_runtime *rt, struct goc_mcentral out[GOC_SPAN_CLASSES])
{
    struct goc_value heap = goc_global(rt, "runtime.mheap_");
    struct goc_value all = goc_field(heap, "central");
    uint64_t generation;
    uint64_t count;
    CF_TRY(goc_read_uint(goc_field(heap, "sweepgen"), &generation));
    CF_TRY(goc_read_length(all, &count));
    /* The two sets of each pair trade roles in every cycle, which adds 2 to the generation. */
    uint64_t swept = generation / 2 % 2;
    for (uint64_t i = 0; i < CF_MIN(count, GOC_SPAN_CLASSES); i++) {
        struct goc_value partial = goc_field(goc_index(all, i), "mcentral.partial");
        struct goc_value full = goc_field(goc_index(all, i), "mcentral.full");
        CF_TRY(read_set_length(goc_index(partial, swept), &out[i].spans[GOC_PARTIAL_SWEPT]));
        CF_TRY(read_set_length(goc_index(partial, 1 - swept), &out[i].spans[GOC_PARTIAL_UNSWEPT]));
        CF_TRY(read_set_length(goc_index(full, swept), &out[i].spans[GOC_FULL_SWEPT]));
        CF_TRY(read_set_length(goc_index(full, 1 - swept), &out[i].spans[GOC_FULL_UNSWEPT]));
    }
    return CF_OK;
}

#include "analyzer/runtime/heap/spans.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "corefile/base/limits.h"

const uint16_t goc_class_sizes[GOC_SIZE_CLASSES] = {
    0,    8,    16,   24,    32,    48,    64,    80,    96,    112,   128,   144,   160,   176,   192,   208,   224,
    240,  256,  288,  320,   352,   384,   416,   448,   480,   512,   576,   640,   704,   768,   896,   1024,  1152,
    1280, 1408, 1536, 1792,  2048,  2304,  2688,  3072,  3200,  3456,  4096,  4864,  5376,  6144,  6528,  6784,  6912,
    8192, 9472, 9728, 10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072, 20480, 21760, 24576, 27264, 28672, 32768,
};

enum {
    SPAN_START,
    SPAN_PAGES,
    SPAN_STATE,
    SPAN_CLASS,
    SPAN_SLOTS,
    SPAN_ALLOCATED,
    SPAN_ALLOCATED_BEFORE_CACHE,
    SPAN_FREE_INDEX,
    SPAN_SWEEP_GENERATION,
    SPAN_OBJECT_SIZE,
    SPAN_ALLOC_BITS,
    SPAN_SPECIALS,
    SPAN_LARGE_TYPE,
};

static const struct goc_field_spec span_fields[] = {
    [SPAN_START] = { "startAddr" },
    [SPAN_PAGES] = { "npages" },
    [SPAN_STATE] = { "state" },
    [SPAN_CLASS] = { "spanclass" },
    [SPAN_SLOTS] = { "nelems" },
    [SPAN_ALLOCATED] = { "allocCount" },
    [SPAN_ALLOCATED_BEFORE_CACHE] = { "allocCountBeforeCache", .optional = true }, /* since 1.19 */
    [SPAN_FREE_INDEX] = { "freeindex" },
    [SPAN_SWEEP_GENERATION] = { "sweepgen" },
    [SPAN_OBJECT_SIZE] = { "elemsize" },
    [SPAN_ALLOC_BITS] = { "allocBits" },
    [SPAN_SPECIALS] = { "specials" },
    [SPAN_LARGE_TYPE] = { "largeType", .optional = true }, /* since 1.22 */
};
static const struct goc_layout_spec span_spec = GOC_LAYOUT_SPEC("runtime.mspan", span_fields);

enum {
    HEADER_SIZE = 8,
    MAX_PAGES_SHIFT = 48 - GOC_PAGE_SHIFT,
    MAX_SMALL_SPAN = 1 << 20,
};

struct span_reader {
    const struct goc_layout *layout;
    int64_t in_use;
    int64_t manual;
};

static enum cf_status bind_reader(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct span_reader *reader = result;
    reader->layout = goc_layout(rt, &span_spec);
    CF_TRY(goc_constant(rt, "runtime.mSpanInUse", &reader->in_use));
    CF_TRY(goc_constant(rt, "runtime.mSpanManual", &reader->manual));
    return reader->layout != NULL ? CF_OK : CF_NOT_FOUND;
}
static const struct goc_memo reader_memo = { sizeof(struct span_reader), bind_reader };

static enum cf_status read_objects(const struct goc_record *record, struct goc_span *span)
{
    uint64_t slots = goc_record_uint(record, SPAN_SLOTS);
    span->span_class = (uint8_t)goc_record_uint(record, SPAN_CLASS);
    span->object_size = goc_record_uint(record, SPAN_OBJECT_SIZE);
    bool large = goc_size_class(span->span_class) == 0;
    if (slots == 0 || slots > (large ? 1 : UINT16_MAX) || (!large && span->size > MAX_SMALL_SPAN) ||
        span->object_size == 0 || span->object_size % 8 != 0 || span->object_size > span->size ||
        span->object_size * slots > span->size)
        return CF_INVALID;
    span->slots = (uint32_t)slots;
    span->allocated = (uint32_t)CF_MIN(goc_record_uint(record, SPAN_ALLOCATED), slots);
    span->allocated_before_cache = (uint32_t)goc_record_uint(record, SPAN_ALLOCATED_BEFORE_CACHE);
    span->free_index = (uint32_t)CF_MIN(goc_record_uint(record, SPAN_FREE_INDEX), slots);
    span->sweep_generation = (uint32_t)goc_record_uint(record, SPAN_SWEEP_GENERATION);
    span->alloc_bits = goc_record_uint(record, SPAN_ALLOC_BITS);
    span->specials = goc_record_uint(record, SPAN_SPECIALS);
    span->large_type = large ? goc_record_uint(record, SPAN_LARGE_TYPE) : 0;
    return CF_OK;
}

static enum cf_status read_span(const struct goc_runtime *rt, const struct span_reader *reader, cf_addr addr,
                                struct goc_span *span)
{
    struct goc_record record;
    CF_TRY(goc_record_load(rt, reader->layout, addr, &record));
    int64_t state = (int64_t)goc_record_uint(&record, SPAN_STATE);
    *span = (struct goc_span){ .addr = addr };
    if (state != reader->in_use && state != reader->manual)
        return CF_OK;
    uint64_t pages = goc_record_uint(&record, SPAN_PAGES);
    span->state = state == reader->in_use ? GOC_SPAN_IN_USE : GOC_SPAN_MANUAL;
    span->start = goc_record_uint(&record, SPAN_START);
    span->size = pages << GOC_PAGE_SHIFT;
    if (pages >> MAX_PAGES_SHIFT != 0 || span->start % (1 << GOC_PAGE_SHIFT) != 0 ||
        span->start + span->size <= span->start)
        return CF_INVALID;
    return span->state == GOC_SPAN_IN_USE ? read_objects(&record, span) : CF_OK;
}

enum cf_status goc_read_span(struct goc_runtime *rt, cf_addr addr, struct goc_span *out)
{
    enum cf_status status;
    const struct span_reader *reader = goc_memo_get(rt->query, &reader_memo, rt, &status);
    return reader != NULL ? read_span(rt, reader, addr, out) : status;
}

enum cf_status goc_each_span(struct goc_runtime *rt,
                             enum cf_status (*visit)(void *context, const struct goc_span *span), void *context,
                             size_t *unreadable)
{
    enum cf_status status;
    const struct span_reader *reader = goc_memo_get(rt->query, &reader_memo, rt, &status);
    if (reader == NULL)
        return status;
    struct goc_slice all;
    CF_TRY(goc_read_slice(goc_field(goc_global(rt, "runtime.mheap_"), "allspans"), &all));
    if (all.len > CF_MAX_SPANS)
        return CF_LIMIT;
    size_t word = rt->mem->word_size;
    const uint8_t *pointers;
    CF_TRY(cf_mem_view(rt->mem, all.data, all.len * word, &pointers));
    *unreadable = 0;
    for (size_t i = 0; i < all.len; i++) {
        cf_addr addr = cf_decode_uint(pointers + i * word, word, rt->mem->big_endian);
        struct goc_span span;
        CF_TRY(goc_spend(rt->query, 1));
        status = read_span(rt, reader, addr, &span);
        *unreadable += status != CF_OK;
        CF_TRY(status == CF_OK ? visit(context, &span) : cf_damage_note(rt->query->damage, status, addr, "span"));
    }
    return CF_OK;
}

static enum cf_status bind_arena_map(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_arena_map *map = result;
    struct goc_value table = goc_field(goc_global(rt, "runtime.mheap_"), "arenas");
    CF_TRY(goc_read_length(table, &map->outer_length));
    const struct goc_type *inner_pointer = goc_type_parts(table.type)->elem;
    const struct goc_type *inner = inner_pointer != NULL ? goc_type_parts(inner_pointer)->elem : NULL;
    CF_TRY(goc_read_length(goc_value_at(rt, inner, 0), &map->inner_length));
    map->table = table.addr;

    struct goc_value arena = goc_struct_at(rt, "runtime.heapArena", 0);
    struct goc_value spans = goc_field(arena, "spans");
    uint64_t pages;
    CF_TRY(goc_read_length(spans, &pages));
    if (pages == 0 || pages > 1 << 16 || (pages & (pages - 1)) != 0 || map->inner_length == 0)
        return CF_INVALID;
    map->arena_type = arena.type;
    map->spans_offset = spans.addr;
    map->arena_shift = (unsigned)__builtin_ctzll(pages) + GOC_PAGE_SHIFT;

    int64_t base_offset;
    CF_TRY(goc_constant(rt, "runtime.arenaBaseOffsetUintptr", &base_offset));
    map->base_offset = (uint64_t)base_offset;
    return CF_OK;
}

const struct goc_arena_map *goc_arena_map(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_arena_map), bind_arena_map };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}

static enum cf_status read_entry(const struct goc_runtime *rt, cf_addr table, uint64_t index, cf_addr *out)
{
    CF_TRY(cf_mem_word(rt->mem, table + index * rt->mem->word_size, out));
    return *out != 0 ? CF_OK : CF_NOT_FOUND;
}

enum cf_status goc_arena_at(struct goc_runtime *rt, cf_addr addr, cf_addr *out)
{
    const struct goc_arena_map *map = goc_arena_map(rt);
    if (map == NULL)
        return CF_UNSUPPORTED;
    uint64_t index = (addr - map->base_offset) >> map->arena_shift;
    if (index / map->inner_length >= map->outer_length)
        return CF_NOT_FOUND;
    cf_addr inner;
    CF_TRY(read_entry(rt, map->table, index / map->inner_length, &inner));
    return read_entry(rt, inner, index % map->inner_length, out);
}

enum cf_status goc_span_at(struct goc_runtime *rt, cf_addr addr, struct goc_span *out)
{
    cf_addr arena;
    CF_TRY(goc_arena_at(rt, addr, &arena));
    const struct goc_arena_map *map = goc_arena_map(rt);
    uint64_t page = (addr & (((uint64_t)1 << map->arena_shift) - 1)) >> GOC_PAGE_SHIFT;
    cf_addr span;
    CF_TRY(read_entry(rt, arena + map->spans_offset, page, &span));
    CF_TRY(goc_read_span(rt, span, out));
    /* The entries of free pages are stale. */
    return addr - out->start < out->size ? CF_OK : CF_NOT_FOUND;
}

unsigned goc_header_size(const struct goc_runtime *rt, const struct goc_span *span)
{
    uint64_t word = rt->mem->word_size;
    bool has_header = rt->release.malloc_headers && goc_class_has_pointers(span->span_class) &&
                      goc_size_class(span->span_class) != 0 && span->object_size > word * word * 8;
    return has_header ? HEADER_SIZE : 0;
}

enum cf_status goc_allocation_at(struct goc_runtime *rt, cf_addr addr, struct goc_allocation *out)
{
    struct goc_span span;
    CF_TRY(goc_span_at(rt, addr, &span));
    if (span.state != GOC_SPAN_IN_USE || addr - span.start >= span.slots * span.object_size)
        return CF_NOT_FOUND;
    cf_addr slot = addr - (addr - span.start) % span.object_size;
    unsigned header = goc_header_size(rt, &span);
    cf_addr descriptor = goc_class_has_pointers(span.span_class) ? span.large_type : 0;
    if (header != 0)
        CF_TRY(cf_mem_word(rt->mem, slot, &descriptor));
    *out = (struct goc_allocation){ slot + header, span.object_size - header, descriptor };
    return CF_OK;
}

enum cf_status goc_read_allocated(const struct goc_runtime *rt, const struct goc_span *span, uint64_t slot, bool *out)
{
    uint64_t bits = UINT8_MAX;
    if (slot >= span->free_index)
        CF_TRY(cf_mem_uint(rt->mem, span->alloc_bits + slot / 8, 1, &bits));
    *out = (bits >> slot % 8 & 1) != 0;
    return CF_OK;
}

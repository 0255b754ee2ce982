#include "analyzer/analysis/memory/memory.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"

static void add_span(struct goc_span_tally *tally, const struct goc_span *span)
{
    tally->spans++;
    tally->bytes += span->size;
    tally->slots += span->slots;
    tally->objects += span->allocated;
    tally->object_bytes += span->allocated * span->object_size;
    tally->tail_bytes += span->size - span->slots * span->object_size;
}

static enum cf_status count_span(void *context, const struct goc_span *span)
{
    struct goc_memory *memory = context;
    add_span(&memory->by_state[span->state], span);
    if (span->state != GOC_SPAN_IN_USE)
        return CF_OK;
    add_span(&memory->by_class[span->span_class], span);
    if (goc_size_class(span->span_class) == 0)
        add_span(&memory->large, span);
    /* A swept span has the heap's sweep generation, or that plus 3 while it is in an mcache. */
    uint32_t ahead = span->sweep_generation - (uint32_t)memory->sweep_generation;
    memory->unswept_spans += ahead != 0 && ahead != 3;
    return CF_OK;
}

static enum cf_status read_mheap(struct goc_value heap, struct goc_memory *memory)
{
    CF_TRY(goc_read_uint(goc_field(heap, "sweepgen"), &memory->sweep_generation));
    CF_TRY(goc_read_uint(goc_field(heap, "pagesInUse"), &memory->pages_in_use));
    CF_TRY(goc_read_uint(goc_field(heap, "pagesSwept"), &memory->pages_swept));
    CF_TRY(goc_read_length(goc_field(heap, "heapArenas|allArenas"), &memory->arenas));
    return goc_read_mcentrals(heap.rt, memory->mcentrals);
}

static enum cf_status read_memory(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_memory *memory = result;
    memory->stats = goc_memstats(rt);
    memory->mcaches = goc_mcaches(rt);
    if (memory->mcaches == NULL)
        return CF_NO_MEMORY;
    struct goc_value heap = goc_global(rt, "runtime.mheap_");
    enum cf_status status = read_mheap(heap, memory);
    memory->has_mheap = status == CF_OK;
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, heap.addr, "mheap"));
    size_t unreadable;
    status = goc_each_span(rt, count_span, memory, &unreadable);
    memory->has_spans = status == CF_OK;
    return status == CF_OK ? CF_OK : cf_damage_note(rt->query->damage, status, heap.addr, "list of spans");
}

const struct goc_memory *goc_memory(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_memory), read_memory };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}

static uint64_t excess(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

static uint64_t writable_bytes(const struct cf_mem *mem)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < mem->region_count; i++)
        bytes += mem->regions[i].writable ? mem->regions[i].end - mem->regions[i].start : 0;
    return bytes;
}

static uint64_t global_bytes(const struct goc_program *program)
{
    uint64_t bytes = 0;
    CF_EACH (module, &program->modules) {
        const struct goc_range ranges[] = { module->data, module->bss, module->noptr_data, module->noptr_bss };
        for (size_t i = 0; i < CF_COUNT(ranges); i++)
            bytes += excess(ranges[i].end, ranges[i].start);
    }
    return bytes;
}

/* The runtime maps this table whole, touches a page or two of it, and leaves it out of its statistics. */
static uint64_t arena_index_bytes(struct goc_runtime *rt)
{
    const struct goc_arena_map *map = goc_arena_map(rt);
    uint64_t bytes = 0;
    for (uint64_t i = 0; map != NULL && i < map->outer_length; i++) {
        cf_addr inner;
        enum cf_status status = cf_mem_word(rt->mem, map->table + i * rt->mem->word_size, &inner);
        if (status != CF_OK) {
            cf_damage_note(rt->query->damage, status, map->table, "the arena index");
            break;
        }
        bytes += inner != 0 ? map->inner_length * rt->mem->word_size : 0;
    }
    return bytes;
}

static void put_use(struct goc_account *account, enum goc_use use, uint64_t bytes)
{
    account->known[use] = true;
    account->bytes[use] = bytes;
    account->total += bytes;
}

struct goc_account goc_account_for(struct goc_runtime *rt, const struct goc_memstats *stats, const uint64_t *live_bytes)
{
    const uint64_t *value = stats->value;
    struct goc_account account = { 0 };
    if (live_bytes != NULL) {
        put_use(&account, GOC_USE_LIVE, *live_bytes);
        put_use(&account, GOC_USE_GARBAGE, excess(value[GOC_STAT_HEAP_ALLOC], *live_bytes));
    } else {
        put_use(&account, GOC_USE_OBJECTS, value[GOC_STAT_HEAP_ALLOC]);
    }
    put_use(&account, GOC_USE_FREE_IN_SPANS, excess(value[GOC_STAT_HEAP_INUSE], account.total));
    put_use(&account, GOC_USE_IDLE, excess(value[GOC_STAT_HEAP_IDLE], value[GOC_STAT_HEAP_RELEASED]));
    put_use(&account, GOC_USE_RELEASED, value[GOC_STAT_HEAP_RELEASED]);
    put_use(&account, GOC_USE_STACKS, value[GOC_STAT_STACK_SYS]);
    put_use(&account, GOC_USE_METADATA, excess(value[GOC_STAT_SYS], account.total));
    put_use(&account, GOC_USE_ARENA_INDEX, arena_index_bytes(rt));
    put_use(&account, GOC_USE_GLOBALS, global_bytes(rt->program));
    put_use(&account, GOC_USE_NOT_GO, excess(writable_bytes(rt->mem), account.total));
    return account;
}

#include "analyzer/analysis/address/referrers.h"

#include "analyzer/analysis/heap/lookup.h"
#include "analyzer/runtime/heap/stack_roots.h"

#include <inttypes.h>

enum {
    MAX_ROWS = 12,
    MAX_KEYS = 64,
    MAX_EXAMINED = 200000, /* pointers that only their type can tell to reach the address */
    MAX_ELEMENT_SIZE = 1 << 16,
};

struct search {
    const struct goc_namer *namer;
    struct goc_address *address;
    cf_addr pointer;
    struct goc_range window; /* no pointer outside it counts */
    bool takes_all;
    size_t examined;
    struct {
        uint64_t key;
        size_t row;
    } known[MAX_KEYS];
    size_t known_count;
};

/* Where a pointer is stored. Those with equal keys make one row, and so do those that are spelled alike. */
struct holder {
    cf_addr at;
    cf_addr value;
    uint64_t key;
    const struct goc_g *g;
    bool in_heap;
    bool unsure;
};

static struct goc_place place_of(const struct search *s, const struct holder *holder)
{
    if (holder->in_heap)
        return goc_place_in_object(s->namer, holder->at);
    return holder->g != NULL ? goc_place_in_stack(s->namer->rt, holder->g, holder->at)
                             : goc_place_in_data(s->namer, holder->at);
}

/* Without a type, a length and a capacity that follow the pointer tell a slice. */
static uint64_t bytes_covered(struct goc_runtime *rt, const struct goc_place *place, cf_addr at)
{
    uint64_t length;
    uint64_t capacity;
    if (place->type != NULL)
        return goc_bytes_covered(rt, place, at);
    bool like_slice = cf_mem_word(rt->mem, at + rt->mem->word_size, &length) == CF_OK &&
                      cf_mem_word(rt->mem, at + 2U * rt->mem->word_size, &capacity) == CF_OK && length == capacity &&
                      cf_mem_region(rt->mem, length) == NULL;
    return like_slice ? length : 0;
}

static bool reaches(struct search *s, const struct holder *holder)
{
    struct goc_runtime *rt = s->namer->rt;
    uint64_t distance = s->address->addr - holder->value;
    uint64_t length;
    if (s->takes_all || distance == 0 || holder->value == s->pointer)
        return true;
    if (cf_mem_word(rt->mem, holder->at + rt->mem->word_size, &length) != CF_OK || distance / MAX_ELEMENT_SIZE > length)
        return false;
    if (++s->examined > MAX_EXAMINED) {
        s->address->search_incomplete = true;
        return false;
    }
    struct goc_place place = place_of(s, holder);
    return distance < bytes_covered(rt, &place, holder->at);
}

static const char *name_of(const struct search *s, const struct holder *holder, struct goc_place *place)
{
    struct cf_arena *arena = s->namer->rt->query->arena;
    if (holder->in_heap) {
        place->whole = goc_name_object(s->namer, holder->at);
        place->field = place->field != NULL ? place->field : ".?";
    }
    if (place->whole != NULL)
        return goc_place_name(arena, place);
    if (place->in != NULL)
        return cf_arena_printf(arena, "%s: (unnamed)", place->in->function);
    const char *where = holder->in_heap ? "object" : holder->g != NULL ? "stack" : "global";
    return cf_arena_printf(arena, "%s at 0x%" PRIx64, where, holder->at);
}

static enum cf_status add_row(struct search *s, uint64_t key, struct goc_referrer_row referrer)
{
    struct goc_address *address = s->address;
    size_t row = 0;
    while (row < address->referrers.len && strcmp(address->referrers.items[row].name, referrer.name) != 0)
        row++;
    s->known[s->known_count].key = key;
    s->known[s->known_count++].row = row;
    if (row == address->referrers.len)
        return CF_PUSH(s->namer->rt->query->arena, &address->referrers, referrer);
    address->referrers.items[row].count++;
    return CF_OK;
}

static enum cf_status add(struct search *s, const struct holder *holder)
{
    struct goc_runtime *rt = s->namer->rt;
    struct goc_address *address = s->address;
    if (!reaches(s, holder))
        return CF_OK;
    for (size_t i = 0; i < s->known_count; i++) {
        if (s->known[i].key == holder->key) {
            address->referrers.items[s->known[i].row].count++;
            return CF_OK;
        }
    }
    if (address->referrers.len == MAX_ROWS || s->known_count == MAX_KEYS) {
        address->more_referrers += !holder->unsure;
        return CF_OK;
    }
    struct goc_place place = place_of(s, holder);
    if (holder->unsure && place.whole == NULL) /* a stale word, for all that is known */
        return CF_OK;
    bool is_pointer = place.type != NULL && place.type->kind == GOC_KIND_POINTER;
    struct goc_referrer_row referrer = {
        .name = name_of(s, holder, &place),
        .type = place.type != NULL ? place.type->name : NULL,
        .at = holder->at,
        .value = holder->value,
        .covers = is_pointer ? 0 : bytes_covered(rt, &place, holder->at),
        .count = 1,
        .goroutine = holder->g != NULL ? holder->g->id : 0,
    };
    return referrer.name != NULL ? add_row(s, holder->key, referrer) : CF_NO_MEMORY;
}

static enum cf_status search_globals(struct search *s)
{
    CF_EACH (pointer, &s->namer->globals.pointers)
        if (goc_range_has(s->window, pointer->value))
            CF_TRY(add(s, &(struct holder){ pointer->at, pointer->value, pointer->at }));
    return CF_OK;
}

static enum cf_status add_from_object(void *context, struct goc_object object, uint64_t offset, cf_addr value)
{
    struct search *s = context;
    const struct goc_census *census = s->namer->census;
    const struct goc_object_layout *layout = goc_layout_of_object(census, object);
    if (layout == NULL)
        return CF_OK;
    uint64_t key = cf_hash_mix(layout->id, layout->role == GOC_MAP_ENTRIES ? 0 : offset % layout->size);
    return add(s, &(struct holder){ goc_object_addr(&census->objects, object) + offset, value, key, .in_heap = true });
}

static enum cf_status search_stack(struct search *s, struct goc_root_scan *scan, const struct goc_g *g)
{
    CF_TRY(goc_scan_stack(scan, g));
    cf_addr last = 0;
    CF_EACH (pointer, &scan->pointers) {
        if (!goc_range_has(s->window, pointer->value) || !goc_range_has(g->stack, pointer->at) || pointer->at == last ||
            pointer->frame >= scan->frames.len)
            continue;
        const struct goc_root_frame *frame = &scan->frames.items[pointer->frame];
        uint64_t key = cf_hash_mix(frame->site->pc, pointer->at - frame->cfa);
        CF_TRY(add(s, &(struct holder){ pointer->at, pointer->value, key, g, .unsure = pointer->unsure }));
        last = pointer->at;
    }
    return CF_OK;
}

static enum cf_status search_stacks(struct search *s)
{
    struct goc_runtime *rt = s->namer->rt;
    struct goc_root_scan scan = { rt, s->namer->globals.objects, .unfiltered = true };
    enum cf_status status = CF_OK;
    CF_EACH (g, &goc_goroutines(rt)->gs)
        status = status == CF_OK ? search_stack(s, &scan, g) : status;
    s->address->search_incomplete |= scan.incomplete || goc_goroutines(rt)->incomplete;
    cf_arena_fini(&scan.arena);
    return status;
}

/* A value that reaches the address starts in the same mapping, or in the same gap between two. */
static cf_addr start_of_neighborhood(const struct cf_mem *mem, const struct goc_address *address)
{
    cf_addr start = 1;
    for (size_t i = 0; i < mem->region_count && mem->regions[i].start <= address->addr; i++)
        start = address->addr < mem->regions[i].end ? mem->regions[i].start : mem->regions[i].end;
    return address->extent.end != 0 ? address->extent.start : start;
}

static void put_own_first(struct goc_address *address)
{
    struct goc_referrer_row *rows = address->referrers.items;
    for (size_t i = 0, own = 0; i < address->referrers.len; i++) {
        struct goc_referrer_row row = rows[i];
        if (goc_is_standard_package(goc_package_of(row.name), NULL) || strstr(row.name, "(unnamed)") != NULL)
            continue;
        memmove(rows + own + 1, rows + own, (i - own) * sizeof row);
        rows[own++] = row;
    }
}

enum cf_status goc_search_referrers(const struct goc_namer *namer, cf_addr pointer, struct goc_address *address)
{
    struct search s = { namer, address, pointer, address->extent };
    s.takes_all = address->extent.end != 0 && (address->kind == GOC_AT_OBJECT || address->kind == GOC_AT_FREE_SLOT ||
                                               address->kind == GOC_AT_GLOBAL);
    if (!s.takes_all) {
        cf_addr start = start_of_neighborhood(namer->rt->mem, address);
        s.window = (struct goc_range){ pointer != 0 ? CF_MIN(start, pointer) : start, address->addr + 1 };
    }
    address->searched = true;
    address->search_incomplete = namer->census == NULL || namer->census->incomplete || namer->globals.incomplete;
    CF_TRY(search_globals(&s));
    if (namer->census != NULL)
        CF_TRY(goc_each_pointer_into(namer->rt->query, namer->census, s.window, add_from_object, &s));
    CF_TRY(search_stacks(&s));
    put_own_first(address);
    return CF_OK;
}

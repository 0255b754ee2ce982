#include "analyzer/analysis/address/address.h"

#include "analyzer/analysis/address/patterns.h"
#include "analyzer/analysis/address/referrers.h"

#include <sys/stat.h>

static void add_file_size(struct goc_target *target, struct goc_address *address)
{
    const char *root = target->search.sysroot != NULL ? target->search.sysroot : "";
    const char *path = cf_arena_printf(target->query->arena, "%s%s", root, address->path);
    struct stat status;
    address->has_file_size = path != NULL && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    address->file_size = address->has_file_size ? (uint64_t)status.st_size : 0;
}

static void set_place(struct cf_arena *arena, const struct goc_place *place, struct goc_address *address)
{
    address->name = place->whole != NULL ? goc_place_name(arena, place) : address->name;
    address->type = place->whole_type != NULL ? place->whole_type : address->type;
    address->field = place->field != NULL && place->field[0] != '\0' ? place->field : NULL;
    address->past_end = place->past_end;
    if (place->in != NULL)
        address->call = (struct goc_call){ .location = place->in, .site = place->site, .pc = place->site->pc };
}

static void name_object(const struct goc_namer *namer, struct goc_address *address)
{
    struct goc_heap_object object;
    if (!goc_heap_object_at(namer->census, address->addr, &object))
        return;
    address->live = object.liveness == GOC_LIVE;
    address->garbage = !address->live && !namer->census->incomplete;
    address->guessed = object.guessed;
    struct goc_place place = goc_place_in_object(namer, address->addr);
    place.whole = address->live ? goc_name_object(namer, address->addr) : NULL;
    set_place(namer->rt->query->arena, &place, address);
}

/* Go has no pointers past an object's end, but unsafe code makes them. They point at the neighbor, or at nothing. */
static void find_previous(const struct goc_namer *namer, struct goc_address *address)
{
    struct goc_heap_object object;
    if (!goc_heap_object_at(namer->census, address->addr - 1, &object) || object.liveness != GOC_LIVE)
        return;
    const struct goc_heap_span *span = goc_span_of(&namer->census->objects, object.slot);
    struct goc_place last = goc_place_in_object(namer, address->addr - 1);
    if (object.addr - span->header_size + object.size != address->addr || last.past_end)
        return;
    address->previous = (struct goc_range){ object.addr, address->addr };
    address->previous_type = last.whole_type;
}

static void add_names(const struct goc_namer *namer, struct goc_address *address)
{
    struct goc_runtime *rt = namer->rt;
    struct goc_place place = { 0 };
    if (address->kind == GOC_AT_GLOBAL)
        place = goc_place_in_data(namer, address->addr);
    else if (address->kind == GOC_AT_STACK)
        place = goc_place_in_stack(rt, goc_g_by_id(rt, address->goroutine), address->addr);
    set_place(rt->query->arena, &place, address);
    if (namer->census == NULL)
        return;
    if (address->kind == GOC_AT_OBJECT)
        name_object(namer, address);
    find_previous(namer, address);
}

enum cf_status goc_explain_address(struct goc_target *target, cf_addr pointer, struct goc_address *address)
{
    struct goc_runtime *rt = target->rt;
    const struct cf_mem *mem = target->process->mem;
    if (address->kind == GOC_AT_FILE)
        add_file_size(target, address);
    if (goc_leads_nowhere(address)) {
        address->text = goc_pointer_as_text(target->query->arena, mem, pointer);
        address->poison = goc_poison_of(mem, pointer);
    }
    if (rt == NULL || address->addr == 0)
        return CF_OK;
    struct goc_objects words = { .word_size = mem->word_size, .big_endian = mem->big_endian };
    /* A shrunk core is small because it leaves the heap out. */
    bool walks_heap = !target->process->shrunk && target->recorder == NULL;
    struct goc_namer namer = { rt, walks_heap ? goc_census(target) : NULL, { rt, &words, true } };
    enum cf_status status = goc_scan_globals(&namer.globals);
    if (status == CF_OK) {
        add_names(&namer, address);
        status = goc_search_referrers(&namer, pointer, address);
    }
    cf_arena_fini(&namer.globals.arena);
    return status == CF_OK ? goc_query_status(target->query) : status;
}

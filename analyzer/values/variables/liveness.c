#include "analyzer/values/variables/liveness.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/heap/spans.h"
#include "analyzer/runtime/stack/frame_map.h"

enum {
    MAX_CALLERS = 64
};

static enum cf_status count_collections(void *input, void *count)
{
    struct goc_runtime *rt = input;
    return goc_read_uint(goc_field(goc_global(rt, "runtime.memstats"), "numgc"), count);
}

static bool has_collected(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(uint64_t), count_collections };
    const uint64_t *count = goc_memo_get(rt->query, &memo, rt, NULL);
    return count == NULL || *count > 0;
}

static const struct goc_frame_map *map_of(struct goc_runtime *rt, const struct goc_frame *frame)
{
    const struct goc_frame_map *map = NULL;
    if (frame->exact_pc || frame->faulted || frame->site->func.module == NULL ||
        goc_frame_map_of(rt, frame->site, &map) != CF_OK)
        return NULL;
    return map;
}

static bool is_marked(const struct goc_runtime *rt, struct goc_word_mask mask, cf_addr base, cf_addr slot)
{
    uint64_t index = (slot - base) / rt->mem->word_size;
    return index < mask.words && (mask.bits[index / 8] >> index % 8 & 1) != 0;
}

static cf_addr locals_base(const struct goc_runtime *rt, const struct goc_frame *frame, const struct goc_frame_map *map)
{
    return frame->varp - map->locals.words * rt->mem->word_size;
}

enum goc_slot_state goc_slot_state(struct goc_runtime *rt, const struct goc_frame *frame, cf_addr slot)
{
    const struct goc_frame_map *map = map_of(rt, frame);
    if (map == NULL)
        return GOC_POINTER_UNTRACKED;
    if ((map->has_locals && is_marked(rt, map->locals, locals_base(rt, frame, map), slot)) ||
        (map->has_arguments && is_marked(rt, map->arguments, frame->argp, slot)))
        return GOC_POINTER_LIVE;
    CF_EACH (object, &map->objects) {
        if (slot - ((object->start < 0 ? frame->varp : frame->argp) + (uint64_t)object->start) < object->size)
            return GOC_POINTER_ADDRESSED;
    }
    return GOC_POINTER_DEAD;
}

static bool marks_pointer(const struct goc_runtime *rt, struct goc_word_mask mask, cf_addr base,
                          struct goc_range object)
{
    for (cf_addr slot = base; slot < base + mask.words * rt->mem->word_size; slot += rt->mem->word_size) {
        cf_addr value = 0;
        if (is_marked(rt, mask, base, slot) && cf_mem_word(rt->mem, slot, &value) == CF_OK &&
            goc_range_has(object, value))
            return true;
    }
    return false;
}

static bool keeps_alive(struct goc_runtime *rt, const struct goc_frame *frame, struct goc_range object)
{
    const struct goc_frame_map *map = map_of(rt, frame);
    return map != NULL && ((map->has_locals && marks_pointer(rt, map->locals, locals_base(rt, frame, map), object)) ||
                           (map->has_arguments && marks_pointer(rt, map->arguments, frame->argp, object)));
}

bool goc_is_live_in_frame(struct goc_runtime *rt, const struct goc_frame *frame, cf_addr pointer)
{
    return keeps_alive(rt, frame, (struct goc_range){ pointer, pointer + 1 });
}

/* A caller has not run since this frame began, so what it holds has been alive all along. */
static bool is_live_in_caller(struct goc_unwinder u, struct goc_range object)
{
    for (int i = 0; i < MAX_CALLERS && goc_unwind_next(&u); i++) {
        if (keeps_alive(u.rt, &u.frame, object))
            return true;
    }
    return false;
}

bool goc_dead_pointer_is_valid(const struct goc_unwinder *u, cf_addr pointer)
{
    struct goc_runtime *rt = u->rt;
    cf_addr arena = 0;
    struct goc_allocation object;
    if (pointer == 0 || (u->g != NULL && goc_range_has(u->g->stack, pointer)) ||
        goc_arena_at(rt, pointer, &arena) == CF_NOT_FOUND)
        return true;
    if (goc_allocation_at(rt, pointer, &object) != CF_OK)
        return false;
    return !has_collected(rt) || is_live_in_caller(*u, (struct goc_range){ object.start, object.start + object.size });
}

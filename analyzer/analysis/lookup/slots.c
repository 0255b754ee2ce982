#include "analyzer/analysis/lookup/slots.h"

#include "analyzer/runtime/stack/arguments.h"
#include "analyzer/runtime/stack/frame_map.h"

enum {
    INNER_FRAMES = 256,
    OUTER_FRAMES = 64,
    MAX_FRAME_WORDS = 1024 /* of each run of words */
};

struct builder {
    struct goc_runtime *rt;
    const struct goc_g *g;
    struct goc_slot_frame *frame;
    struct cf_arena scratch;
    CF_VEC(struct goc_slot) slots; /* of that frame, which gets a copy without spare room */
};

static enum cf_status add_slot(struct builder *b, cf_addr addr, struct goc_slot slot)
{
    slot.depth = (uint32_t)(b->g->stack.end - addr);
    return goc_range_has(b->g->stack, addr) ? CF_PUSH(&b->scratch, &b->slots, slot) : CF_OK;
}

/* A mask without bits takes every word. */
static enum cf_status add_run(struct builder *b, cf_addr start, struct goc_word_mask mask, struct goc_slot slot)
{
    uint64_t words = mask.bits != NULL ? mask.words : CF_MIN(mask.words, (uint64_t)MAX_FRAME_WORDS);
    for (uint64_t i = 0; i < words; i++)
        if (mask.bits == NULL || (mask.bits[i / 8] >> i % 8 & 1) != 0)
            CF_TRY(add_slot(b, start + i * b->rt->mem->word_size, slot));
    return CF_OK;
}

static enum cf_status add_mapped(struct builder *b, const struct goc_frame *frame, const struct goc_frame_map *map)
{
    struct goc_slot live = { .trust = GOC_SLOT_LIVE };
    if (map->has_arguments)
        CF_TRY(add_run(b, frame->argp, map->arguments, live));
    if (map->has_locals)
        CF_TRY(add_run(b, frame->varp - map->locals.words * b->rt->mem->word_size, map->locals, live));
    CF_EACH (object, &map->objects) {
        cf_addr start = (object->start < 0 ? frame->varp : frame->argp) + (cf_addr)object->start;
        struct goc_slot slot = { 0, (uint32_t)(b->g->stack.end - start), (uint32_t)object->size, GOC_SLOT_OBJECT };
        CF_TRY(add_run(b, start, object->mask, slot));
    }
    return CF_OK;
}

static enum cf_status add_frame(struct builder *b, const struct goc_frame *frame)
{
    size_t word = b->rt->mem->word_size;
    const struct goc_frame_map *map = NULL;
    *b->frame = (struct goc_slot_frame){ frame->site, (uint32_t)(b->g->stack.end - frame->argp) };
    b->frame->interrupted = frame->exact_pc || frame->faulted || frame->preempted || frame->site->func.args_size < 0 ||
                            goc_frame_map_of(b->rt, frame->site, &map) != CF_OK;
    if (!b->frame->interrupted)
        CF_TRY(add_mapped(b, frame, map));
    uint64_t offset = 0;
    enum cf_status status;
    for (unsigned i = 0; (status = goc_argument_offset(frame->site, i, &offset)) != CF_NOT_FOUND; i++)
        if (status == CF_OK && offset % word == 0)
            CF_TRY(add_slot(b, frame->argp + offset, (struct goc_slot){ .trust = GOC_SLOT_SPILLED }));
    cf_addr end = frame->argp + (uint64_t)CF_MAX(frame->site->func.args_size, 0);
    struct goc_word_mask all = { NULL, end > frame->sp ? (end - frame->sp) / word : 0 };
    return add_run(b, frame->sp, all, (struct goc_slot){ .trust = GOC_SLOT_STALE });
}

static enum cf_status push_frame(struct builder *b, struct goc_slots *slots, const struct goc_frame *frame)
{
    CF_TRY(CF_PUSH(b->rt->query->arena, &slots->frames, (struct goc_slot_frame){ 0 }));
    b->frame = &slots->frames.items[slots->frames.len - 1];
    b->slots.len = 0;
    CF_TRY(add_frame(b, frame));
    struct goc_slot *copy = CF_NEW(b->rt->query->arena, struct goc_slot, b->slots.len);
    if (copy == NULL)
        return CF_NO_MEMORY;
    b->frame->all.items = b->slots.len > 0 ? memcpy(copy, b->slots.items, b->slots.len * sizeof *copy) : NULL;
    b->frame->all.len = b->frame->all.cap = b->slots.len;
    return CF_OK;
}

static enum cf_status list_slots(void *input, void *result)
{
    struct builder *b = input;
    struct goc_slots *slots = result;
    struct goc_frame outer[OUTER_FRAMES];
    size_t outer_count = 0;
    struct goc_unwinder u;
    for (goc_unwind_goroutine(&u, b->rt, b->g); goc_unwind_next(&u);) {
        if (!u.frame.on_goroutine_stack || u.frame.site->func.module == NULL)
            continue;
        if (slots->frames.len < INNER_FRAMES)
            CF_TRY(push_frame(b, slots, &u.frame));
        else
            outer[outer_count++ % OUTER_FRAMES] = u.frame;
    }
    for (size_t i = outer_count - CF_MIN(outer_count, (size_t)OUTER_FRAMES); i < outer_count; i++)
        CF_TRY(push_frame(b, slots, &outer[i % OUTER_FRAMES]));
    slots->incomplete = u.status != CF_OK || u.gap != CF_OK || outer_count > OUTER_FRAMES;
    return CF_OK;
}

const struct goc_slots *goc_slots_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine)
{
    static const struct goc_memo memo = { sizeof(struct goc_slots), list_slots };
    static const struct goc_slots none = { .incomplete = true };
    struct builder b = { rt, goroutine->g };
    const struct goc_slots *slots = goc_memo_at(rt->query, &memo, (uintptr_t)goroutine->stack, &b, NULL);
    cf_arena_fini(&b.scratch);
    return slots != NULL ? slots : &none;
}

size_t goc_slot_words(const struct goc_runtime *rt, const struct goc_stack_group *group, size_t index, uint64_t depth,
                      size_t room, cf_addr *out)
{
    const struct goc_goroutine *const *members = group->members.items + index;
    size_t left = group->members.len - index;
    size_t count = CF_MIN(left, room);
    for (size_t i = count; i < CF_MIN(left, 2 * count); i++)
        cf_mem_prefetch(rt->mem, members[i]->g->stack.end - depth, 1);
    for (size_t i = 0; i < count; i++)
        out[i] = goc_slot_word(rt, members[i], depth);
    return count;
}

bool goc_function_matches(const char *name, const char *patterns)
{
    while (name != NULL && *patterns != '\0') {
        size_t length = strcspn(patterns, "|");
        if (strncmp(name, patterns, length) == 0 && (name[length] == '\0' || patterns[length - 1] == '.'))
            return true;
        patterns += length + (patterns[length] == '|');
    }
    return false;
}

bool goc_site_matches(const struct goc_site *site, const char *patterns)
{
    for (size_t i = 0; i < site->depth; i++)
        if (goc_function_matches(site->locations[i].symbol, patterns))
            return true;
    return false;
}

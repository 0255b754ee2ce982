#include "analyzer/extract/stack_pattern.h"

enum {
    MAX_DEPTH_BYTES = 8192,
    MAX_PER_POSITION = 4,
    MAX_POSITIONS = 4096
};

static uint64_t depth_of(const struct goc_g *g)
{
    return g->stack.end - g->sp;
}

static bool is_plainly_parked(const struct goc_g *g)
{
    return g->status == GOC_STATUS_WAITING && g->m == NULL && !g->locked_to_thread && g->lr == 0 &&
           goc_range_has(g->stack, g->sp) && depth_of(g) <= MAX_DEPTH_BYTES;
}

static uint64_t position_of(const struct goc_g *g)
{
    return cf_hash_mix(cf_hash_mix(0, g->pc), depth_of(g));
}

static bool matches(const struct cf_mem *mem, const struct goc_stack_pattern *pattern, const uint8_t *stack)
{
    uint64_t difference = 0;
    for (size_t i = 1; i < pattern->frames; i++)
        difference |=
            cf_decode_uint(stack + pattern->slots[i].offset, mem->word_size, mem->big_endian) ^ pattern->slots[i].pc;
    return difference == 0;
}

const struct goc_stack *goc_recognise_stack(const struct goc_runtime *rt, const struct goc_stack_patterns *known,
                                            const struct goc_g *g)
{
    const struct goc_stack_pattern *pattern =
        is_plainly_parked(g) ? cf_map_get(&known->by_position, position_of(g)) : NULL;
    const uint8_t *stack;
    if (pattern == NULL || cf_mem_view(rt->mem, g->sp, depth_of(g), &stack) != CF_OK)
        return NULL;
    for (; pattern != NULL; pattern = pattern->next)
        if (pattern->pc == g->pc && pattern->depth == depth_of(g) && matches(rt->mem, pattern, stack))
            return pattern->stack;
    return NULL;
}

void goc_pattern_begin(struct goc_stack_pattern *pattern, const struct goc_g *g)
{
    pattern->frames = 0;
    pattern->plain = is_plainly_parked(g);
    pattern->slots[0].offset = 0;
}

void goc_pattern_add(struct goc_stack_pattern *pattern, const struct goc_unwinder *u)
{
    const struct goc_frame *frame = &u->frame;
    const struct cf_arch *arch = u->rt->arch;
    pattern->plain = pattern->plain && frame->on_goroutine_stack && !frame->exact_pc && !frame->faulted &&
                     pattern->frames < GOC_PATTERN_FRAMES &&
                     cf_fits(pattern->slots[pattern->frames].offset, arch->word_size, depth_of(u->g));
    if (!pattern->plain)
        return;
    pattern->slots[pattern->frames++].pc = frame->pc;
    pattern->slots[pattern->frames].offset = goc_return_slot(arch, frame) - u->g->sp;
}

enum cf_status goc_pattern_keep(struct goc_runtime *rt, struct goc_stack_patterns *known, const struct goc_g *g,
                                const struct goc_stack_pattern *pattern, const struct goc_stack *stack)
{
    if (!pattern->plain || stack->status != CF_OK || known->by_position.len >= MAX_POSITIONS)
        return CF_OK;
    const struct goc_stack_pattern *first = cf_map_get(&known->by_position, position_of(g));
    size_t count = 0;
    for (const struct goc_stack_pattern *other = first; other != NULL; other = other->next)
        count++;
    if (count == MAX_PER_POSITION)
        return CF_OK;
    struct goc_stack_pattern *kept = cf_arena_copy(&rt->query->kept, pattern, sizeof *pattern);
    if (kept == NULL)
        return CF_NO_MEMORY;
    kept->stack = stack;
    kept->next = first;
    kept->pc = g->pc;
    kept->depth = depth_of(g);
    return cf_map_put(&rt->query->kept, &known->by_position, position_of(g), kept);
}

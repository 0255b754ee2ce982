#include "analyzer/extract/stacks.h"

#include "analyzer/extract/stack_builder.h"
#include "analyzer/extract/stack_pattern.h"

enum {
    PREFETCH_AHEAD = 4,
    PREFETCH_BYTES = 768
};

/* Stacks by the hash of their frames. It has 64 bits and covers the elided ones too, so equal hashes are equal stacks.
 */
struct stack_pool {
    struct cf_map by_hash;
    struct goc_stack_patterns patterns;
    struct goc_stack_builder builder;
    struct goc_stack_pattern pattern;
};

static const struct goc_stack *unwind(struct goc_runtime *rt, const struct goc_g *g)
{
    static const struct goc_memo memo = { sizeof(struct stack_pool), NULL };
    struct stack_pool *pool = goc_memo_get(rt->query, &memo, rt, NULL);
    if (pool == NULL)
        return NULL;
    const struct goc_stack *stack = goc_recognise_stack(rt, &pool->patterns, g);
    if (stack != NULL)
        return stack;

    struct goc_unwinder u;
    goc_stack_begin(&pool->builder);
    goc_pattern_begin(&pool->pattern, g);
    for (goc_unwind_goroutine(&u, rt, g); goc_unwind_next(&u);) {
        goc_stack_add(&pool->builder, &u.frame);
        goc_pattern_add(&pool->pattern, &u);
    }
    if (u.status != CF_OK)
        cf_damage_note(rt->query->damage, u.status, u.at.sp, "a goroutine's stack");

    uint64_t key = cf_hash_mix(pool->builder.hash, u.status);
    stack = cf_map_get(&pool->by_hash, key);
    if (stack == NULL) {
        stack = goc_stack_finish(&pool->builder, u.status, rt->native, rt->query->arena);
        if (cf_map_put(rt->query->arena, &pool->by_hash, key, stack) != CF_OK)
            return NULL;
    }
    return goc_pattern_keep(rt, &pool->patterns, g, &pool->pattern, stack) == CF_OK ? stack : NULL;
}

/* Each goroutine's stack, NULL until it is asked for: a verdict alone should not unwind a million goroutines. */
static enum cf_status new_stack_table(void *input, void *result)
{
    struct goc_runtime *rt = input;
    const struct goc_stack ***table = result;
    *table = CF_NEW(rt->query->arena, const struct goc_stack *, goc_goroutines(rt)->gs.len);
    return *table != NULL ? CF_OK : CF_NO_MEMORY;
}

const struct goc_stack *goc_stack_of(struct goc_runtime *rt, const struct goc_g *g)
{
    static const struct goc_memo memo = { sizeof(const struct goc_stack **), new_stack_table };
    static const struct goc_stack none = { .status = CF_NO_MEMORY };
    const struct goc_stack ***table = goc_memo_get(rt->query, &memo, rt, NULL);
    if (table == NULL)
        return &none;
    const struct goc_stack **slot = &(*table)[g - goc_goroutines(rt)->gs.items];
    if (*slot == NULL)
        *slot = unwind(rt, g);
    return *slot != NULL ? *slot : &none;
}

static int compare_groups(const void *a, const void *b)
{
    const struct goc_group *left = *(struct goc_group *const *)a;
    const struct goc_group *right = *(struct goc_group *const *)b;
    if (left->members.items[0]->system != right->members.items[0]->system)
        return left->members.items[0]->system ? 1 : -1;
    if (left->members.len != right->members.len)
        return CF_ORDER(right->members.len, left->members.len);
    return CF_ORDER(left->members.items[0]->id, right->members.items[0]->id);
}

static void prefetch_stack(const struct goc_runtime *rt, const struct goc_g *g)
{
    if (goc_range_has(g->stack, g->sp))
        cf_mem_prefetch(rt->mem, g->sp, CF_MIN(g->stack.end - g->sp, (uint64_t)PREFETCH_BYTES));
}

static enum cf_status group_goroutines(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_stacks *stacks = result;
    const struct goc_goroutines *all = goc_goroutines(rt);
    struct cf_map by_key = { 0 };
    stacks->group_of = CF_NEW(rt->query->arena, const struct goc_group *, all->gs.len);
    if (stacks->group_of == NULL)
        return CF_NO_MEMORY;
    CF_EACH (g, &all->gs) {
        if (all->gs.items + all->gs.len - g > PREFETCH_AHEAD)
            prefetch_stack(rt, g + PREFETCH_AHEAD);
        const struct goc_stack *stack = goc_stack_of(rt, g);
        uint64_t key = cf_hash_mix(cf_hash_mix(0, (uintptr_t)stack), (uintptr_t)g->wait_reason);
        key = cf_hash_mix(cf_hash_mix(key, g->go_pc), g->status * 2 + g->system);
        struct goc_group *group = cf_map_get(&by_key, key);
        if (group == NULL) {
            group = CF_NEW(rt->query->arena, struct goc_group, 1);
            if (group == NULL)
                return CF_NO_MEMORY;
            group->stack = stack;
            CF_TRY(cf_map_put(rt->query->arena, &by_key, key, group));
            CF_TRY(CF_PUSH(rt->query->arena, &stacks->groups, group));
        }
        CF_TRY(CF_PUSH(rt->query->arena, &group->members, g));
        stacks->group_of[g - all->gs.items] = group;
    }
    CF_SORT(&stacks->groups, compare_groups);
    return CF_OK;
}

const struct goc_stacks *goc_stacks(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_stacks), group_goroutines };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}

const struct goc_call *goc_user_call(const struct goc_stack *stack)
{
    for (size_t i = 0; i < stack->len; i++)
        if (!stack->calls[i].system)
            return &stack->calls[i];
    return NULL;
}

const struct goc_call *goc_waiting_call(const struct goc_stack *stack)
{
    for (size_t i = 0; i < stack->len; i++)
        if (!stack->calls[i].system && !goc_is_standard_location(stack->calls[i].location))
            return &stack->calls[i];
    return goc_user_call(stack);
}

const struct goc_call *goc_find_call(const struct goc_stack *stack, const char *symbol)
{
    for (size_t i = 0; i < stack->len; i++)
        if (stack->calls[i].location->symbol != NULL && strcmp(stack->calls[i].location->symbol, symbol) == 0)
            return &stack->calls[i];
    return NULL;
}

struct goc_call goc_created_by(struct goc_runtime *rt, const struct goc_g *g)
{
    /* The main goroutine's creator is start-up assembly, which the traceback leaves out too. */
    const struct goc_site *site = g->id != 1 ? goc_site_at(rt->program, g->go_pc - 1) : NULL;
    if (site == NULL)
        return (struct goc_call){ 0 };
    if (site->depth == 1)
        return (struct goc_call){ .location = site->locations, .site = site, .pc = g->go_pc };

    /* The traceback pairs the enclosing function with the statement's own line. */
    static const struct goc_memo memo = { sizeof(struct cf_map), NULL };
    struct cf_map *paired = goc_memo_get(rt->query, &memo, rt, NULL);
    struct goc_location *location = paired != NULL ? cf_map_get(paired, g->go_pc) : NULL;
    if (location == NULL && paired != NULL && (location = CF_NEW(rt->query->arena, struct goc_location, 1)) != NULL) {
        *location = site->locations[site->depth - 1];
        location->file = site->locations[0].file;
        location->line = site->locations[0].line;
        if (cf_map_put(rt->query->arena, paired, g->go_pc, location) != CF_OK)
            location = NULL;
    }
    return (struct goc_call){ .location = location, .site = site, .pc = g->go_pc };
}

/* The function that a wrapper for a go statement with arguments calls. */
static const struct goc_site *wrapped_site(struct goc_runtime *rt, const struct goc_site *wrapper)
{
    const struct goc_module *module = wrapper->func.module;
    struct cf_bytes info =
        cf_bytes_slice(goc_func_funcdata(&wrapper->func, GOC_FUNCDATA_WRAP_INFO), 0, sizeof(uint32_t));
    if (info.data == NULL)
        return NULL;
    return goc_site_at(rt->program, module->text.start + cf_decode_uint(info.data, info.size, rt->arch->big_endian));
}

struct goc_call goc_started_in(struct goc_runtime *rt, const struct goc_g *g)
{
    const struct goc_site *site = goc_site_at(rt->program, g->start_pc);
    if (site == NULL)
        return (struct goc_call){ 0 };
    const struct goc_site *wrapped = wrapped_site(rt, site);
    if (wrapped != NULL && wrapped->pc == wrapped->func.entry)
        site = wrapped;
    return (struct goc_call){ .location = &site->locations[site->depth - 1], .site = site, .pc = site->pc };
}

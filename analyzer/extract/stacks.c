#include "analyzer/extract/stacks.h"

#include "analyzer/extract/stack_trie.h"
#include "corefile/base/packed.h"
#include "corefile/base/parallel.h"

enum {
    PREFETCH_AHEAD = 6,
    PREFETCH_BYTES = 1024,
    GOROUTINES_PER_TURN = 4096
};

struct pooled_stack {
    const struct goc_stack *stack;
    uint64_t hash; /* the only trace of its elided frames */
};

struct stack_pool {
    struct cf_map by_hash; /* of pooled_stack; after a collision, under the next free key */
    struct goc_stack_trie trie;
    struct goc_stack_builder builder;
    struct goc_trie_path path;
    const struct goc_g *gs;
    const struct goc_stack **recognised; /* parallel to `gs`; NULL for those that need unwinding */
};

/* The input of the memos below. */
struct subject {
    struct goc_runtime *rt;
    const struct goc_g *g;
    struct stack_pool *pool;
};

static enum cf_status new_pool(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct stack_pool *pool = result;
    pool->gs = goc_goroutines(rt)->gs.items;
    pool->recognised = CF_NEW_PACKED(rt->query->arena, const struct goc_stack *, goc_goroutines(rt)->gs.len);
    return pool->recognised != NULL ? CF_OK : CF_NO_MEMORY;
}

/* The pool's copy of the stack in its builder. NULL when out of memory. Only one that repeats enters the trie. */
static const struct goc_stack *intern(const struct subject *subject, enum cf_status status)
{
    struct stack_pool *pool = subject->pool;
    struct cf_arena *arena = &subject->rt->query->kept;
    uint64_t hash = cf_hash_mix(pool->builder.hash, status);
    uint64_t key = hash;
    for (const struct pooled_stack *known; (known = cf_map_get(&pool->by_hash, key)) != NULL; key++)
        if (known->hash == hash && goc_stack_is(&pool->builder, status, known->stack))
            return goc_trie_insert(arena, &pool->trie, subject->g, &pool->path, known->stack) == CF_OK ? known->stack
                                                                                                       : NULL;
    struct pooled_stack fresh = { goc_stack_finish(&pool->builder, status, subject->rt->native, arena), hash };
    const struct pooled_stack *kept = fresh.stack != NULL ? cf_arena_copy(arena, &fresh, sizeof fresh) : NULL;
    return kept != NULL && cf_map_put(arena, &pool->by_hash, key, kept) == CF_OK ? fresh.stack : NULL;
}

static enum cf_status unwind(void *input, void *result)
{
    const struct subject *subject = input;
    struct goc_runtime *rt = subject->rt;
    struct stack_pool *pool = subject->pool;
    const struct goc_stack **stack = result;
    struct goc_unwinder u;
    goc_stack_begin(&pool->builder);
    goc_path_begin(&pool->path, subject->g);
    for (goc_unwind_goroutine(&u, rt, subject->g); goc_unwind_next(&u);) {
        goc_stack_add(&pool->builder, &u.frame);
        goc_path_add(&pool->path, &u);
    }
    /* A walk that was stopped must not enter the pool. */
    CF_TRY(goc_spend(rt->query, pool->builder.frame_count));
    if (u.status != CF_OK)
        cf_damage_note(rt->query->damage, u.status, u.at.sp, "a goroutine's stack");
    *stack = intern(subject, u.status);
    return *stack != NULL ? CF_OK : CF_NO_MEMORY;
}

static struct stack_pool *pool_of(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct stack_pool), new_pool };
    return goc_memo_get(rt->query, &memo, rt, NULL);
}

const struct goc_stack *goc_stack_of(struct goc_runtime *rt, const struct goc_g *g)
{
    static const struct goc_memo stack_memo = { sizeof(const struct goc_stack *), unwind };
    static const struct goc_stack none = { .status = CF_NO_MEMORY };
    struct stack_pool *pool = pool_of(rt);
    if (pool == NULL)
        return &none;
    /* A recognised stack is intact, so it has no warnings that a memo would have to repeat. */
    size_t index = (size_t)(g - pool->gs);
    if (pool->recognised[index] == NULL)
        pool->recognised[index] = goc_recognise_stack(rt->mem, &pool->trie, g);
    if (pool->recognised[index] != NULL)
        return pool->recognised[index];
    const struct goc_stack **stack = goc_memo_at(rt->query, &stack_memo, index, &(struct subject){ rt, g, pool }, NULL);
    return stack != NULL ? *stack : &none;
}

struct recognition {
    const struct cf_mem *mem;
    struct stack_pool *pool;
    size_t first;
    size_t end;
};

static enum cf_status recognise_turn(void *context, size_t turn, size_t worker)
{
    (void)worker;
    const struct recognition *all = context;
    struct stack_pool *pool = all->pool;
    size_t first = all->first + turn * GOROUTINES_PER_TURN;
    size_t end = CF_MIN(first + GOROUTINES_PER_TURN, all->end);
    for (size_t i = first; i < end; i++) {
        const struct goc_g *later = &pool->gs[CF_MIN(i + PREFETCH_AHEAD, end - 1)];
        __builtin_prefetch(&pool->gs[CF_MIN(i + (size_t)3 * PREFETCH_AHEAD, end - 1)].sp);
        __builtin_prefetch(&later->status);
        cf_mem_prefetch(all->mem, later->sp, CF_MIN(later->stack.end - later->sp, (uint64_t)PREFETCH_BYTES));
        pool->recognised[i] = goc_recognise_stack(all->mem, &pool->trie, &pool->gs[i]);
    }
    return CF_OK;
}

const struct goc_stack *const *goc_recognise_stacks(struct goc_runtime *rt, size_t first, size_t end)
{
    struct recognition all = { rt->mem, pool_of(rt), first, end };
    size_t turns = (end - first + GOROUTINES_PER_TURN - 1) / GOROUTINES_PER_TURN;
    /* Behind an observer, reads take turns at its lock. */
    size_t jobs = rt->mem->observer.touch == NULL ? rt->query->jobs : 1;
    return all.pool != NULL && cf_parallel(jobs, turns, recognise_turn, &all) == CF_OK ? all.pool->recognised : NULL;
}

static enum cf_status find_creator(void *input, void *result)
{
    const struct subject *subject = input;
    struct goc_call *call = result;
    const struct goc_site *site = goc_site_at(subject->rt->program, subject->g->go_pc - 1);
    if (site == NULL)
        return CF_OK;
    *call = (struct goc_call){ .location = site->locations, .site = site, .pc = subject->g->go_pc };
    if (site->depth == 1)
        return CF_OK;
    /* The traceback pairs the enclosing function with the statement's own line. */
    struct goc_location location = site->locations[site->depth - 1];
    location.file = site->locations[0].file;
    location.line = site->locations[0].line;
    call->location = cf_arena_copy(subject->rt->query->arena, &location, sizeof location);
    return call->location != NULL ? CF_OK : CF_NO_MEMORY;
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

static enum cf_status find_start(void *input, void *result)
{
    const struct subject *subject = input;
    const struct goc_site *site = goc_site_at(subject->rt->program, subject->g->start_pc);
    if (site == NULL)
        return CF_OK;
    const struct goc_site *wrapped = wrapped_site(subject->rt, site);
    if (wrapped != NULL && wrapped->pc == wrapped->func.entry)
        site = wrapped;
    *(struct goc_call *)result =
        (struct goc_call){ .location = &site->locations[site->depth - 1], .site = site, .pc = site->pc };
    return CF_OK;
}

static const struct goc_call no_call;

const struct goc_call *goc_creator_of(struct goc_runtime *rt, const struct goc_g *g)
{
    static const struct goc_memo memo = { sizeof(struct goc_call), find_creator };
    /* The main goroutine's creator is start-up assembly, which the traceback leaves out too. */
    const struct goc_call *call =
        g->id != 1 ? goc_memo_at(rt->query, &memo, g->go_pc, &(struct subject){ rt, g }, NULL) : NULL;
    return call != NULL ? call : &no_call;
}

const struct goc_call *goc_start_of(struct goc_runtime *rt, const struct goc_g *g)
{
    static const struct goc_memo memo = { sizeof(struct goc_call), find_start };
    const struct goc_call *call = goc_memo_at(rt->query, &memo, g->start_pc, &(struct subject){ rt, g }, NULL);
    return call != NULL ? call : &no_call;
}

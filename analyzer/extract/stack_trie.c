#include "analyzer/extract/stack_trie.h"

enum {
    MAX_DEPTH_BYTES = 1 << 15
};

/* A frame, with all those that it called. */
struct node {
    cf_addr pc;
    uint64_t return_slot;
    const struct goc_stack *stack; /* NULL unless it is the outermost frame */
    struct node *first_caller;     /* the others are in the map */
    uint64_t from;                 /* its callee's node; for the innermost frame, the depth of the stack */
};

static uint64_t depth_of(const struct goc_g *g)
{
    return g->stack.end - g->sp;
}

static bool is_plainly_parked(const struct goc_g *g)
{
    return g->status != GOC_STATUS_RUNNING && g->m == NULL && !g->locked_to_thread && g->lr == 0 &&
           goc_range_has(g->stack, g->sp) && depth_of(g) <= MAX_DEPTH_BYTES;
}

static uint64_t key_of(uint64_t from, cf_addr pc)
{
    return cf_hash_mix(0, from) ^ pc;
}

static struct node *find(const struct goc_stack_trie *trie, uint64_t from, cf_addr pc)
{
    struct node *node = cf_map_get(&trie->nodes, key_of(from, pc));
    return node != NULL && node->from == from && node->pc == pc ? node : NULL;
}

static struct node *caller_of(const struct goc_stack_trie *trie, const struct node *node, cf_addr pc)
{
    return node->first_caller != NULL && node->first_caller->pc == pc ? node->first_caller
                                                                      : find(trie, (uintptr_t)node, pc);
}

static inline const struct goc_stack *follow(const struct goc_stack_trie *trie, const struct node *node,
                                             const uint8_t *stack, size_t word_size, bool big_endian)
{
    while (node != NULL && node->first_caller != NULL)
        node = caller_of(trie, node, cf_decode_uint(stack + node->return_slot, word_size, big_endian));
    return node != NULL ? node->stack : NULL;
}

const struct goc_stack *goc_recognise_stack(const struct cf_mem *mem, const struct goc_stack_trie *trie,
                                            const struct goc_g *g)
{
    const struct node *node = is_plainly_parked(g) ? find(trie, depth_of(g), g->pc) : NULL;
    const uint8_t *stack;
    if (node == NULL || cf_mem_view(mem, g->sp, depth_of(g), &stack) != CF_OK)
        return NULL;
    /* The usual case gets a loop of its own, with constants. */
    return mem->word_size == sizeof(uint64_t) && !mem->big_endian
               ? follow(trie, node, stack, sizeof(uint64_t), false)
               : follow(trie, node, stack, mem->word_size, mem->big_endian);
}

void goc_path_begin(struct goc_trie_path *path, const struct goc_g *g)
{
    path->len = 0;
    path->plain = is_plainly_parked(g);
}

/* The first frame has an exact pc if the goroutine has yet to start, and that follows from the pc. */
void goc_path_add(struct goc_trie_path *path, const struct goc_unwinder *u)
{
    const struct goc_frame *frame = &u->frame;
    const struct cf_arch *arch = u->rt->arch;
    path->plain = path->plain && frame->on_goroutine_stack && !frame->faulted && path->len < GOC_TRIE_FRAMES &&
                  (path->len == 0 || (!frame->exact_pc && cf_fits(path->frames[path->len - 1].return_slot,
                                                                  arch->word_size, depth_of(u->g))));
    if (!path->plain)
        return;
    path->frames[path->len].pc = frame->pc;
    path->frames[path->len++].return_slot = goc_return_slot(arch, frame) - u->g->sp;
}

enum cf_status goc_trie_insert(struct cf_arena *arena, struct goc_stack_trie *trie, const struct goc_g *g,
                               const struct goc_trie_path *path, const struct goc_stack *stack)
{
    if (!path->plain || path->len == 0 || stack->status != CF_OK)
        return CF_OK;
    struct node *callee = NULL;
    for (size_t i = 0; i < path->len; i++) {
        cf_addr pc = path->frames[i].pc;
        uint64_t from = callee != NULL ? (uintptr_t)callee : depth_of(g);
        struct node *node = callee != NULL ? caller_of(trie, callee, pc) : find(trie, from, pc);
        if (node == NULL) {
            if ((node = CF_NEW(arena, struct node, 1)) == NULL)
                return CF_NO_MEMORY;
            *node = (struct node){ pc, path->frames[i].return_slot, .from = from };
            if (callee != NULL && callee->first_caller == NULL)
                callee->first_caller = node;
            else
                CF_TRY(cf_map_put(arena, &trie->nodes, key_of(from, pc), node));
        }
        callee = node;
    }
    callee->stack = stack;
    return CF_OK;
}

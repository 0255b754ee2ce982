#include "analyzer/runtime/sched/id_order.h"

/* A key is an id with the goroutine's index in the bits below it. Keys are far cheaper to move than goroutines. */
enum {
    INDEX_BITS = 26,
    INDEX_MASK = (1 << INDEX_BITS) - 1,
    DIGIT_BITS = 9,
    DIGITS = 1 << DIGIT_BITS
};

/* A radix sort; `bits` is all ids or-ed together. Gives that one of the two arrays which has the result. */
static uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count, uint64_t bits)
{
    for (unsigned shift = INDEX_BITS; bits != 0; shift += DIGIT_BITS, bits >>= DIGIT_BITS) {
        size_t next[DIGITS + 1] = { 0 };
        for (size_t i = 0; i < count; i++)
            next[(keys[i] >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            next[digit + 1] += next[digit];
        for (size_t i = 0; i < count; i++)
            spare[next[(keys[i] >> shift) % DIGITS]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

/* Moves each goroutine to the place of its key, one cycle of the permutation at a time. */
static void permute(struct goc_g *gs, uint64_t *keys, size_t count)
{
    for (size_t first = 0; first < count; first++) {
        if ((keys[first] & INDEX_MASK) == first)
            continue;
        struct goc_g saved = gs[first];
        for (size_t to = first, from = SIZE_MAX; from != first; to = from) {
            from = keys[to] & INDEX_MASK;
            gs[to] = from == first ? saved : gs[from];
            keys[to] = to;
        }
    }
}

/* False, with nothing moved, if an id is repeated or absurdly large, or memory is short. */
static bool sort_by_keys(struct goc_g *gs, size_t count)
{
    uint64_t *room = count <= INDEX_MASK ? malloc(2 * count * sizeof *room) : NULL;
    if (room == NULL)
        return false;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        room[i] = gs[i].id << INDEX_BITS | i;
        bits |= gs[i].id;
    }
    bool usable = bits >> (64 - INDEX_BITS) == 0;
    uint64_t *keys = usable ? sort_keys(room, room + count, count, bits) : room;
    for (size_t i = 1; i < count; i++)
        usable &= keys[i] >> INDEX_BITS != keys[i - 1] >> INDEX_BITS;
    if (usable)
        permute(gs, keys, count);
    free(room);
    return usable;
}

static int compare_gs(const void *a, const void *b)
{
    const struct goc_g *left = a;
    const struct goc_g *right = b;
    return left->id != right->id ? CF_ORDER(left->id, right->id) : CF_ORDER(left->addr, right->addr);
}

void goc_sort_by_id(struct goc_goroutines *all)
{
    struct goc_g *gs = all->gs.items;
    if (all->gs.len < 2 || sort_by_keys(gs, all->gs.len))
        return;
    CF_SORT(&all->gs, compare_gs);
    size_t kept = 1;
    for (size_t i = 1; i < all->gs.len; i++) {
        if (gs[i].addr != gs[kept - 1].addr)
            gs[kept++] = gs[i];
        else
            all->by_status[gs[i].status]--;
    }
    all->gs.len = kept;
}

#include "analyzer/analysis/waits/leaks/wakeable.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/heap/memstats.h"

enum {
    /* Bounds the quadratic case: a chain of goroutines that each keep the next alive can take one pass per link. */
    MAX_CHECKS = 200000000,

    /* Marking costs by the pointer and by the stack, not by the byte. Each of these takes about a tenth of a second. */
    CHEAP_OBJECTS = 2000000,
    CHEAP_POINTER_BYTES = 256 << 20,
    CHEAP_STACKS = 25000,
    FIRST_STACKS = 64, /* of more than those, since main's or a server's often leads to all that is in question */
    CHEAP_LIVE_HEAP = 16 << 20 /* a running process is paused while its heap is copied */
};

bool goc_needs_other_goroutine(const struct goc_waits *waits, const struct goc_resource_details *details,
                               const struct goc_g *g)
{
    const struct goc_blocked *blocked = goc_blocked_of(waits, g);
    if (!blocked->parked || blocked->cases == NULL || g->system)
        return false;
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case)
        if (waiter->resource->kind >= GOC_WAIT_SEMAPHORE || details[waiter->resource->index].due != 0)
            return false;
    return true;
}

static bool never_wakes(const struct goc_resource *resource)
{
    return resource->kind == GOC_WAIT_NIL_CHANNEL || resource->kind == GOC_WAIT_EMPTY_SELECT;
}

static bool can_wake(const struct goc_marking *m, const struct goc_g *g)
{
    if (!goc_needs_other_goroutine(m->waits, m->details, g))
        return true;
    for (const struct goc_waiter *waiter = goc_blocked_of(m->waits, g)->cases; waiter != NULL;
         waiter = waiter->next_case)
        if (!never_wakes(waiter->resource) && (m->reach == NULL || goc_reach_has(m->reach, waiter->resource->addr)))
            return true;
    return false;
}

/* Whether more marking could tell anything new of it. */
static bool is_in_question(const struct goc_marking *m, const struct goc_g *g)
{
    const struct goc_waiter *waiter = goc_blocked_of(m->waits, g)->cases;
    if (!goc_needs_other_goroutine(m->waits, m->details, g) || never_wakes(waiter->resource) ||
        (waiter->resource->in_deadlock && waiter->next_case == NULL))
        return false;
    return m->reach == NULL || !can_wake(m, g);
}

static size_t count_in_question(const struct goc_marking *m)
{
    size_t count = 0;
    for (size_t i = 0; i < m->waits->g_count; i++)
        count += is_in_question(m, &m->waits->gs[i]);
    return count;
}

static void mark_without_heap(struct goc_marking *m, bool *leaked)
{
    goc_reach_close(m->reach);
    m->reach = NULL;
    for (size_t i = 0; i < m->waits->g_count; i++)
        leaked[i] = !can_wake(m, &m->waits->gs[i]);
}

/* `first` is where to go on from: one that is not in question stays so. */
static bool is_any_in_question(const struct goc_marking *m, size_t *first)
{
    while (*first < m->waits->g_count && !is_in_question(m, &m->waits->gs[*first]))
        ++*first;
    return *first < m->waits->g_count;
}

/* Marks from each goroutine that can wake, until no more can. Passes alternate in direction to follow chains faster. */
static enum goc_proof mark_wakeable(struct goc_marking *m, size_t most_stacks, bool *leaked)
{
    size_t count = m->waits->g_count;
    size_t first_in_question = 0;
    memset(leaked, true, count);
    bool changed = true;
    for (size_t pass = 0; changed; pass++) {
        if (pass * count > MAX_CHECKS || goc_spend(m->target->query, count) != CF_OK)
            return GOC_PROOF_TOO_LONG;
        changed = false;
        for (size_t step = 0; step < count; step++) {
            size_t i = pass % 2 == 0 ? step : count - 1 - step;
            if (!leaked[i] || !can_wake(m, &m->waits->gs[i]))
                continue;
            leaked[i] = false;
            if (most_stacks-- == 0)
                return GOC_PROOF_TOO_COSTLY;
            if (goc_reach_add(m->reach, &m->waits->gs[i], NULL) != CF_OK)
                return GOC_PROOF_UNREADABLE;
            if (m->only_if_cheap && !is_any_in_question(m, &first_in_question)) {
                mark_without_heap(m, leaked);
                return GOC_PROOF_DONE;
            }
            changed = true;
        }
    }
    return goc_reach_is_complete(m->reach) ? GOC_PROOF_DONE : GOC_PROOF_UNREADABLE;
}

static bool has_cheap_heap(struct goc_target *target, const struct goc_memstats *stats)
{
    uint64_t pointer_bytes;
    if (target->process->origin == CF_ORIGIN_LIVE)
        return stats->value[GOC_STAT_HEAP_INUSE] <= CHEAP_LIVE_HEAP;
    if (goc_read_uint(goc_field(goc_global(target->rt, "runtime.gcController"), "heapScan"), &pointer_bytes) != CF_OK)
        pointer_bytes = stats->value[GOC_STAT_HEAP_ALLOC];
    return stats->value[GOC_STAT_HEAP_OBJECTS] <= CHEAP_OBJECTS && pointer_bytes <= CHEAP_POINTER_BYTES;
}

static enum goc_proof check_heap(const struct goc_marking *m)
{
    if (m->target->process->shrunk || (m->only_if_cheap && m->target->recorder != NULL))
        return GOC_PROOF_SHRUNK;
    if (!m->only_if_cheap)
        return GOC_PROOF_DONE;
    const struct goc_memstats *stats = goc_memstats(m->target->rt);
    if (stats == NULL)
        return GOC_PROOF_UNREADABLE;
    return has_cheap_heap(m->target, stats) ? GOC_PROOF_DONE : GOC_PROOF_TOO_COSTLY;
}

/* A byte for each goroutine, and then one for each resource. */
struct cf_bytes goc_encode_wakeable(struct cf_arena *arena, const struct goc_waits *waits,
                                    const struct goc_wakeable *wakeable)
{
    size_t size = waits->g_count + waits->resources.len;
    uint8_t *bytes = CF_NEW(arena, uint8_t, size + 1);
    if (bytes == NULL)
        return (struct cf_bytes){ 0 };
    for (size_t i = 0; i < size; i++)
        bytes[i] = i < waits->g_count ? wakeable->leaked[i] : wakeable->from_globals[i - waits->g_count];
    return (struct cf_bytes){ bytes, size };
}

static bool decode_proof(const struct goc_marking *m, struct goc_wakeable *out)
{
    const struct goc_waits *waits = m->waits;
    struct cf_bytes proof = m->target->process->proof;
    if (!m->only_if_cheap || proof.size != waits->g_count + waits->resources.len || proof.size == 0)
        return false;
    for (size_t i = 0; i < waits->g_count; i++)
        out->leaked[i] = proof.data[i] != 0 && goc_needs_other_goroutine(waits, m->details, &waits->gs[i]);
    for (size_t i = 0; i < waits->resources.len; i++)
        out->from_globals[i] = proof.data[waits->g_count + i] != 0;
    return true;
}

/* False if it has not filled `leaked`, because it failed or had no need to. */
static bool prove(struct goc_marking *m, struct goc_wakeable *out)
{
    if (m->only_if_cheap && !is_any_in_question(m, &(size_t){ 0 }))
        return false;
    if ((out->proof = check_heap(m)) != GOC_PROOF_DONE)
        return false;
    if (goc_open_waiter_reach(m->target, m->waits, &(goc_addr_list){ 0 }, &m->reach) != CF_OK) {
        out->proof = GOC_PROOF_UNREADABLE;
        return false;
    }
    CF_EACH (resource, &m->waits->resources)
        out->from_globals[(*resource)->index] = goc_reach_has(m->reach, (*resource)->addr);
    size_t in_question = m->only_if_cheap ? count_in_question(m) : m->waits->g_count;
    if (in_question == 0)
        return false;
    bool is_costly = m->waits->g_count - in_question > CHEAP_STACKS;
    out->proof = mark_wakeable(m, is_costly ? FIRST_STACKS : SIZE_MAX, out->leaked);
    return out->proof == GOC_PROOF_DONE;
}

enum cf_status goc_find_wakeable(struct goc_marking *marking, struct goc_wakeable *out)
{
    struct goc_query *query = marking->target->query;
    size_t resources = marking->waits->resources.len;
    *out = (struct goc_wakeable){ GOC_PROOF_DONE, CF_NEW(query->arena, bool, marking->waits->g_count + 1),
                                  CF_NEW(query->arena, bool, resources + 1) };
    if (out->leaked == NULL || out->from_globals == NULL)
        return CF_NO_MEMORY;
    memset(out->from_globals, true, resources);
    if (decode_proof(marking, out) || prove(marking, out))
        return CF_OK;
    CF_TRY(goc_query_status(query));
    mark_without_heap(marking, out->leaked);
    return goc_spend(query, marking->waits->g_count);
}

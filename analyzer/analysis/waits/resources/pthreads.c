#include "analyzer/analysis/waits/resources/pthreads.h"

#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/stack/unwind.h"
#include "corefile/base/walk.h"

/* From futex(2), and glibc's struct __pthread_mutex_s. */
enum {
    FUTEX_WAIT = 0,
    FUTEX_LOCK_PI = 6,
    FUTEX_WAIT_BITSET = 9,
    FUTEX_FLAGS = 128 | 256,
    FUTEX_TID_MASK = 0x3fffffff,
    MUTEX_CONTENDED = 2,
    MUTEX_OWNER_OFFSET = 8,
};

enum {
    MAX_HANDLER_FRAMES = 32
};

enum {
    ARG_ADDRESS,
    ARG_OPERATION,
    ARG_VALUE,
    ARG_TIMEOUT,
    ARG_COUNT
};

/* The registers of a Linux system call's arguments, by DWARF number. */
static const struct {
    const char *cpu;
    int8_t regs[ARG_COUNT];
} conventions[] = {
    { "amd64", { 5, 4, 1, 10 } },      { "386", { 3, 1, 2, 6 } },     { "arm64", { 0, 1, 2, 3 } },
    { "arm", { 0, 1, 2, 3 } },         { "ppc64le", { 3, 4, 5, 6 } }, { "s390x", { 2, 3, 4, 5 } },
    { "riscv64", { 10, 11, 12, 13 } },
};

struct collector {
    struct goc_queues *queues;
    const int8_t *regs;
    struct cf_map threads; /* by id */
};

/* The kind, address and thread of a wait without a timeout. False if those registers show none. */
static bool read_futex_wait(const struct collector *c, const struct cf_regs *regs, struct goc_resource *out)
{
    const struct cf_mem *mem = c->queues->rt->mem;
    uint64_t word;
    uint64_t owner;
    cf_addr addr = cf_regs_get(regs, c->regs[ARG_ADDRESS]);
    uint32_t operation = (uint32_t)cf_regs_get(regs, c->regs[ARG_OPERATION]) & ~(uint32_t)FUTEX_FLAGS;
    bool waits = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    if ((!waits && operation != FUTEX_LOCK_PI) || cf_regs_get(regs, c->regs[ARG_TIMEOUT]) != 0 ||
        cf_mem_uint(mem, addr, sizeof(uint32_t), &word) != CF_OK ||
        cf_mem_uint(mem, addr + MUTEX_OWNER_OFFSET, sizeof(uint32_t), &owner) != CF_OK ||
        (waits && word != (uint32_t)cf_regs_get(regs, c->regs[ARG_VALUE])))
        return false;
    /* Robust and priority-inheriting mutexes keep the owner in the word too. A join waits on the thread's id. */
    bool is_mutex = word == MUTEX_CONTENDED || (word > FUTEX_TID_MASK && (word & FUTEX_TID_MASK) == owner);
    *out = (struct goc_resource){ is_mutex ? GOC_WAIT_C_MUTEX : GOC_WAIT_C_THREAD, .addr = addr };
    out->thread = is_mutex ? owner : word;
    return cf_map_get(&c->threads, out->thread) != NULL;
}

/* The signal that ends the process may have interrupted the wait, and left its registers in a frame. */
static bool read_wait(const struct collector *c, const struct cf_thread *thread, struct goc_resource *out)
{
    struct goc_runtime *rt = c->queues->rt;
    struct goc_unwinder u;
    goc_unwind_thread(&u, rt, rt->process, rt->native, thread);
    for (size_t i = 0; i < MAX_HANDLER_FRAMES && goc_unwind_next(&u) && !u.frame.on_goroutine_stack; i++)
        if (u.frame.regs != NULL && u.frame.exact_pc && u.frame.site->func.module == NULL &&
            read_futex_wait(c, u.frame.regs, out))
            return true;
    return false;
}

/*
 * A goroutine that is neither in C nor locked to its thread has nothing to do with what C code left locked there. Nor
 * has the empty one that a thread of C code borrows to handle a signal.
 */
static const struct goc_g *goroutine_on(struct goc_runtime *rt, const struct goc_m *m)
{
    const struct goc_g *g = m->locked_g != 0 ? goc_g_at(rt, m->locked_g) : m->in_cgo ? m->g : NULL;
    return g != NULL && goc_user_call(goc_stack_of(rt, g)) != NULL ? g : NULL;
}

/* Follows the waits of threads that run no goroutine. NULL if they lead to none. */
static const struct goc_g *owner_of(const struct collector *c, uint64_t thread_id)
{
    struct goc_runtime *rt = c->queues->rt;
    for (struct cf_walk walk = cf_walk_begin(c->threads.len + 1); cf_walk_step(&walk, thread_id) == CF_OK;) {
        const struct cf_thread *thread = cf_map_get(&c->threads, thread_id);
        const struct goc_m *m = goc_m_of_thread(rt, thread);
        const struct goc_g *g = m != NULL ? goroutine_on(rt, m) : NULL;
        struct goc_resource next;
        if (g != NULL || !read_wait(c, thread, &next))
            return g;
        thread_id = next.thread;
    }
    goc_note_cutoff(rt->query, "deadlock",
                    "a goroutine waits for threads of C code that wait for each other; see gocore sched");
    return NULL;
}

/* Go code may lock in one call and unlock in another, so a waiter on the owning thread need not be the owner. */
static enum cf_status add_owner(const struct collector *c, struct goc_resource *resource)
{
    struct goc_runtime *rt = c->queues->rt;
    const struct goc_g *g = owner_of(c, resource->thread);
    if (g == NULL)
        return CF_OK;
    if (!g->locked_to_thread && g->m != NULL && g->m->thread_id == resource->thread &&
        goc_waits_on(c->queues->waits, g, resource)) {
        goc_note_cutoff(
            rt->query, "deadlock",
            "a goroutine waits for a pthread mutex that its own thread has locked, perhaps for another goroutine");
        return CF_OK;
    }
    const struct goc_call *call = goc_waiting_call(goc_stack_of(rt, g));
    struct goc_wait_owner owner = {
        g, resource, .release = resource->kind == GOC_WAIT_C_MUTEX ? GOC_RELEASE_UNLOCK : GOC_RELEASE_DONE,
        .evidence = GOC_EVIDENCE_RECORDED, .call = call != NULL ? *call : goc_started_in(rt, g)
    };
    return goc_add_owner(rt->query->arena, c->queues->waits, &owner);
}

static enum cf_status add_wait(struct collector *c, const struct goc_g *g)
{
    struct goc_waits *waits = c->queues->waits;
    const struct cf_process *process = c->queues->rt->process;
    struct goc_resource found;
    if (c->threads.len == 0)
        CF_EACH (thread, &process->threads)
            CF_TRY(cf_map_put(&c->queues->arena, &c->threads, (uint64_t)thread->id, thread));
    if (goc_blocked_of(waits, g)->cases != NULL || !read_wait(c, g->m->thread, &found))
        return CF_OK;
    struct goc_resource *resource = goc_resource_at(waits, found.addr);
    if (resource == NULL)
        CF_TRY(goc_add_resource(c->queues, &found, found.addr, &resource));
    if (resource->kind != found.kind)
        return CF_OK;
    waits->blocked[goc_g_index(waits, g)].parked = true;
    return goc_queues_add(c->queues, g, resource, found.kind == GOC_WAIT_C_MUTEX ? GOC_OP_LOCK : GOC_OP_WAIT);
}

enum cf_status goc_collect_pthread_waits(struct goc_queues *queues)
{
    struct collector c = { queues };
    size_t first = queues->waits->resources.len;
    for (size_t i = 0; i < CF_COUNT(conventions); i++)
        if (strcmp(conventions[i].cpu, queues->rt->arch->name) == 0 &&
            strcmp(queues->rt->process->abi->os->name, "linux") == 0)
            c.regs = conventions[i].regs;
    CF_EACH (m, &goc_goroutines(queues->rt)->ms)
        if (c.regs != NULL && m->in_cgo && m->thread != NULL && m->g != NULL && m->g->m == m &&
            m->g->status == GOC_STATUS_SYSCALL)
            CF_TRY(add_wait(&c, m->g));
    for (size_t i = first; i < queues->waits->resources.len; i++)
        CF_TRY(add_owner(&c, queues->waits->resources.items[i]));
    return CF_OK;
}

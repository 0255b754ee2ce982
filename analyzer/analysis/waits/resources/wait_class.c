#include "analyzer/analysis/waits/resources/wait_class.h"

/* The first whose prefix fits wins. */
static const struct {
    const char *reason;
    struct goc_wait_class how;
} classes_by_reason[] = {
    { "chan receive (nil chan)", { GOC_WAIT_NIL_CHANNEL, GOC_OP_RECEIVE } },
    { "chan send (nil chan)", { GOC_WAIT_NIL_CHANNEL, GOC_OP_SEND } },
    { "select (no cases)", { GOC_WAIT_EMPTY_SELECT } },
    { "chan ", { GOC_WAIT_CHANNEL } },
    { "select", { GOC_WAIT_CHANNEL } },
    { "sleep", { GOC_WAIT_SLEEP, GOC_OP_SLEEP } },
    { "IO wait", { GOC_WAIT_NETPOLL } },
    { "sync.Cond.Wait", { GOC_WAIT_COND } },
    { "sync.", { GOC_WAIT_SEMAPHORE } },
    { "semacquire", { GOC_WAIT_SEMAPHORE } },
};

/* Older Go releases give one wait reason for all semaphores, so the calls on the stack tell the sync type. */
static struct goc_wait_class semaphore_class(const struct goc_stack *stack)
{
    bool in_mutex = false;
    for (size_t i = 0; i < stack->len && stack->calls[i].system; i++) {
        const char *name = stack->calls[i].location->symbol != NULL ? stack->calls[i].location->symbol : "";
        if (cf_has_suffix(name, "sync.(*Mutex).lockSlow") || cf_has_suffix(name, "sync.(*Mutex).Lock"))
            in_mutex = true;
        else if (strcmp(name, "sync.(*RWMutex).Lock") == 0)
            return in_mutex ? (struct goc_wait_class){ GOC_WAIT_RWMUTEX, GOC_OP_LOCK, GOC_RWMUTEX_QUEUE }
                            : (struct goc_wait_class){ GOC_WAIT_RWMUTEX, GOC_OP_DRAIN, GOC_RWMUTEX_WRITER };
        else if (in_mutex)
            return (struct goc_wait_class){ strcmp(name, "sync.(*Once).doSlow") == 0 ? GOC_WAIT_ONCE : GOC_WAIT_MUTEX,
                                            GOC_OP_LOCK };
        else if (strcmp(name, "sync.(*RWMutex).RLock") == 0)
            return (struct goc_wait_class){ GOC_WAIT_RWMUTEX, GOC_OP_READ_LOCK, GOC_RWMUTEX_READERS };
        else if (strcmp(name, "sync.(*WaitGroup).Wait") == 0)
            return (struct goc_wait_class){ GOC_WAIT_GROUP };
    }
    return in_mutex ? (struct goc_wait_class){ GOC_WAIT_MUTEX, GOC_OP_LOCK }
                    : (struct goc_wait_class){ GOC_WAIT_SEMAPHORE };
}

/* The runtime makes such a call receive from a channel of its own. */
static bool waits_for_init(const struct goc_stack *stack)
{
    const struct goc_call *callback = goc_find_call(stack, "runtime.cgocallbackg1");
    return callback != NULL && callback > stack->calls && callback - 1 == goc_find_call(stack, "runtime.chanrecv1");
}

bool goc_classify_wait(const struct goc_stack_group *group, struct goc_wait_class *out)
{
    const char *reason = group->members.items[0]->wait_reason;
    for (size_t i = 0; reason != NULL && i < CF_COUNT(classes_by_reason); i++) {
        if (cf_has_prefix(reason, classes_by_reason[i].reason)) {
            *out = classes_by_reason[i].how;
            if (out->kind == GOC_WAIT_SEMAPHORE)
                *out = semaphore_class(group->stack);
            if (out->kind == GOC_WAIT_CHANNEL && waits_for_init(group->stack))
                out->kind = GOC_WAIT_INIT;
            /* The scavenger sleeps on a timer of its own, not on its goroutine's. */
            return out->kind != GOC_WAIT_SLEEP || !group->members.items[0]->system;
        }
    }
    return false;
}

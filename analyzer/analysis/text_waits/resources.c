#include "analyzer/analysis/text_waits/resources.h"

#include "analyzer/analysis/text_waits/arguments.h"

enum {
    MAX_ANCHORS = 3
};

/* A call whose first argument is `offset` bytes into the thing waited on. */
struct anchor {
    const char *function;
    cf_addr offset;
};

/* The outermost call that matches tells the kind: a Once or an RWMutex waits in a Mutex. Or else the reason does. */
static const struct way {
    const char *function; /* the end of its name */
    const char *reason;
    const char *kind;
    const char *noun;
    const char *op;
    struct anchor anchors[MAX_ANCHORS];
} ways[] = {
    { "sync.(*Mutex).Lock", "sync.Mutex.Lock", "mutex", "sync.Mutex", "lock", { { "sync.(*Mutex).lockSlow" } } },
    { "sync.(*Mutex).lockSlow", NULL, "mutex", "sync.Mutex", "lock", { { "sync.(*Mutex).lockSlow" } } },
    { "sync.(*RWMutex).Lock",
      "sync.RWMutex.Lock",
      "rwmutex",
      "sync.RWMutex",
      "lock",
      { { "sync.(*Mutex).lockSlow" }, { "runtime.semacquire1", 8 }, { "sync.(*RWMutex).Lock" } } },
    { "sync.(*RWMutex).RLock",
      "sync.RWMutex.RLock",
      "rwmutex",
      "sync.RWMutex",
      "rlock",
      { { "runtime.semacquire1", 12 }, { "sync.(*RWMutex).RLock" } } },
    { "sync.(*Once).doSlow", NULL, "once", "sync.Once", "wait", { { "sync.(*Mutex).lockSlow", 4 } } },
    { "sync.(*WaitGroup).Wait",
      "sync.WaitGroup.Wait",
      "waitgroup",
      "sync.WaitGroup",
      "wait",
      { { "sync.(*WaitGroup).Wait" }, { "runtime.semacquire1", 8 } } },
    { "sync.(*Cond).Wait",
      "sync.Cond.Wait",
      "cond",
      "sync.Cond",
      "wait",
      { { "sync.(*Cond).Wait" }, { "sync.runtime_notifyListWait", 16 } } },
    { NULL, "chan send (nil chan)", "nil_chan", "a nil channel", "send" },
    { NULL, "chan receive (nil chan)", "nil_chan", "a nil channel", "receive" },
    { "runtime.chansend", "chan send", "chan", "channel", "send", { { "runtime.chansend" } } },
    { "runtime.chanrecv", "chan receive", "chan", "channel", "receive", { { "runtime.chanrecv" } } },
    { "runtime.block", "select (no cases)", "empty_select", "an empty select", "wait" },
    { "runtime.selectgo", "select", "select", "select", "wait" },
    { "poll.(*pollDesc).waitRead", NULL, "netpoll", "descriptor", "read" },
    { "poll.(*pollDesc).waitWrite", NULL, "netpoll", "descriptor", "write" },
    { "time.Sleep", "sleep", "sleep", "time.Sleep", "sleep" },
};

/* What holds for a whole group. */
struct plan {
    const struct way *way;
    size_t calls[MAX_ANCHORS]; /* indexes; SIZE_MAX for an anchor that is not on the stack */
};

static bool is_call_of(const struct goc_call *call, const char *function)
{
    return function != NULL && call->location->symbol != NULL && cf_has_suffix(call->location->symbol, function);
}

static size_t count_leading_system_calls(const struct goc_stack *stack)
{
    size_t count = 0;
    while (count < stack->len && (stack->calls[count].system || is_call_of(&stack->calls[count], "time.Sleep")))
        count++;
    return count;
}

static const struct way *way_of(const struct goc_goroutine *g, size_t depth)
{
    for (size_t i = 0; g->wait_reason != NULL && i < CF_COUNT(ways); i++)
        if (ways[i].function == NULL && strcmp(ways[i].reason, g->wait_reason) == 0)
            return &ways[i];
    for (size_t at = depth; at-- > 0;)
        for (size_t i = 0; i < CF_COUNT(ways); i++)
            if (is_call_of(&g->stack->calls[at], ways[i].function))
                return &ways[i];
    for (size_t i = 0; g->wait_reason != NULL && i < CF_COUNT(ways); i++)
        if (ways[i].reason != NULL && cf_has_prefix(g->wait_reason, ways[i].reason))
            return &ways[i];
    return NULL;
}

static struct plan plan_for(const struct goc_goroutine *g)
{
    size_t depth = count_leading_system_calls(g->stack);
    bool may_wait =
        g->status == GOC_STATUS_WAITING || g->status == GOC_STATUS_LEAKED || g->status == GOC_STATUS_UNKNOWN;
    struct plan plan = { may_wait && !g->system ? way_of(g, depth) : NULL };
    for (size_t i = 0; plan.way != NULL && i < MAX_ANCHORS; i++) {
        plan.calls[i] = SIZE_MAX;
        for (size_t at = depth; at-- > 0;)
            if (is_call_of(&g->stack->calls[at], plan.way->anchors[i].function))
                plan.calls[i] = at;
    }
    return plan;
}

static cf_addr address_of(const struct plan *plan, const struct goc_goroutine *g)
{
    for (size_t i = 0; i < MAX_ANCHORS; i++) {
        cf_addr word = plan->calls[i] != SIZE_MAX ? goc_printed_argument(g, plan->calls[i], 0) : 0;
        if (word > plan->way->anchors[i].offset)
            return word - plan->way->anchors[i].offset;
    }
    return 0;
}

static enum cf_status add_waiter(struct cf_arena *arena, struct cf_map *known, const struct plan *plan,
                                 const struct goc_goroutine *g, struct goc_text_waits *waits,
                                 struct goc_text_resource **out)
{
    const struct way *way = plan->way;
    cf_addr address = address_of(plan, g);
    const struct goc_call *call = address == 0 ? goc_waiting_call(g->stack) : NULL;
    uint64_t key = cf_hash_mix(cf_hash_text(way->kind), call != NULL ? (uintptr_t)call->location : address);
    struct goc_text_resource *resource = cf_map_get(known, key);
    if (resource == NULL) {
        resource = CF_NEW(arena, struct goc_text_resource, 1);
        CF_TRY(resource != NULL ? cf_map_put(arena, known, key, resource) : CF_NO_MEMORY);
        *resource = (struct goc_text_resource){ way->kind, way->noun, cf_has_suffix(way->op, "lock"), address };
        CF_TRY(CF_PUSH(arena, &waits->resources, resource));
    }
    resource->longest_wait = CF_MAX(resource->longest_wait, g->waited);
    *out = resource;
    return CF_PUSH(arena, &resource->waiters, (struct goc_text_waiter){ g, way->op });
}

static int compare_resources(const void *a, const void *b)
{
    const struct goc_text_resource *left = *(struct goc_text_resource *const *)a;
    const struct goc_text_resource *right = *(struct goc_text_resource *const *)b;
    int order = CF_ORDER(right->longest_wait, left->longest_wait);
    order = order != 0 ? order : CF_ORDER(right->waiters.len, left->waiters.len);
    return order != 0 ? order : CF_ORDER(left->waiters.items[0].goroutine, right->waiters.items[0].goroutine);
}

enum cf_status goc_group_text_waiters(struct goc_query *query, const struct goc_goroutine_list *list,
                                      struct goc_text_waits *waits)
{
    struct cf_map known = { 0 };
    waits->resource_of = CF_NEW(query->arena, struct goc_text_resource *, list->len + 1);
    CF_TRY(waits->resource_of != NULL ? goc_spend(query, list->len) : CF_NO_MEMORY);
    CF_EACH (group, &list->groups) {
        struct plan plan = plan_for((*group)->members.items[0]);
        for (size_t i = 0; plan.way != NULL && i < (*group)->members.len; i++) {
            const struct goc_goroutine *g = (*group)->members.items[i];
            CF_TRY(add_waiter(query->arena, &known, &plan, g, waits, &waits->resource_of[g - list->items]));
        }
    }
    CF_SORT(&waits->resources, compare_resources);
    return CF_OK;
}

#include "analyzer/report/waits/words.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/service.h"

#include <inttypes.h>

enum {
    CASES_SHOWN = 8
};

const char *goc_wait_kind_name(enum goc_wait_kind kind)
{
    static const char *const names[GOC_WAIT_KIND_COUNT] = {
        [GOC_WAIT_MUTEX] = "mutex",
        [GOC_WAIT_RWMUTEX] = "rwmutex",
        [GOC_WAIT_ONCE] = "once",
        [GOC_WAIT_GROUP] = "waitgroup",
        [GOC_WAIT_COND] = "cond",
        [GOC_WAIT_WEIGHTED] = "weighted_semaphore",
        [GOC_WAIT_CHANNEL] = "chan",
        [GOC_WAIT_COROUTINE] = "coroutine",
        [GOC_WAIT_INIT] = "init",
        [GOC_WAIT_NIL_CHANNEL] = "nil_chan",
        [GOC_WAIT_EMPTY_SELECT] = "empty_select",
        [GOC_WAIT_SEMAPHORE] = "semaphore",
        [GOC_WAIT_C_MUTEX] = "pthread_mutex",
        [GOC_WAIT_C_THREAD] = "pthread_join",
        [GOC_WAIT_NETPOLL] = "netpoll",
        [GOC_WAIT_SLEEP] = "sleep",
    };
    return names[kind];
}

static const struct {
    const char *name;
    const char *verbs[2];
} ops[GOC_OP_COUNT] = {
    [GOC_OP_WAIT] = { "wait", { "waits on", "wait on" } },
    [GOC_OP_SEND] = { "send", { "sends on", "send on" } },
    [GOC_OP_RECEIVE] = { "receive", { "receives from", "receive from" } },
    [GOC_OP_LOCK] = { "lock", { "waits for", "wait for" } },
    [GOC_OP_DRAIN] = { "lock", { "waits to write-lock", "wait to write-lock" } },
    [GOC_OP_READ_LOCK] = { "rlock", { "waits to read-lock", "wait to read-lock" } },
    [GOC_OP_READ] = { "read", { "reads from", "read from" } },
    [GOC_OP_WRITE] = { "write", { "writes to", "write to" } },
    [GOC_OP_SLEEP] = { "sleep", { "is in", "are in" } },
};

const char *goc_wait_op_name(enum goc_wait_op op)
{
    return ops[op].name;
}

struct release_words {
    const char *name;
    const char *verbs[2];
};

static struct release_words words_of(const struct goc_wait_owner *owner)
{
    static const struct release_words words[GOC_RELEASE_COUNT] = {
        [GOC_RELEASE_UNLOCK] = { "Unlock", { "holds", "hold" } },
        [GOC_RELEASE_READ_UNLOCK] = { "RUnlock", { "holds a read lock on", "hold read locks on" } },
        [GOC_RELEASE_DONE] = { "Done", { "owes a Done to", "owe a Done to" } },
        [GOC_RELEASE_SEND] = { "send", { "would send on", "would send on" } },
        [GOC_RELEASE_RECEIVE] = { "receive", { "would receive from", "would receive from" } },
        [GOC_RELEASE_CLOSE] = { "close", { "would close", "would close" } },
    };
    const struct goc_resource *resource = owner->resource;
    bool frees_slot = resource->kind == GOC_WAIT_CHANNEL && resource->channel.cap > 0 &&
                      owner->release == GOC_RELEASE_RECEIVE && owner->evidence == GOC_EVIDENCE_DEFERRED;
    if (frees_slot || resource->kind == GOC_WAIT_WEIGHTED)
        return (struct release_words){ frees_slot ? "receive" : "Release", { "holds a slot of", "hold slots of" } };
    if (resource->kind == GOC_WAIT_COND)
        return (struct release_words){ owner->release == GOC_RELEASE_SEND ? "Signal" : "Broadcast",
                                       { "would signal", "would signal" } };
    if (resource->kind == GOC_WAIT_COROUTINE)
        return (struct release_words){ resource->waiters->op == GOC_OP_RECEIVE ? "yield" : "next",
                                       { "would resume", "would resume" } };
    if (resource->kind == GOC_WAIT_INIT)
        return (struct release_words){ "end of init", { "has yet to finish", "have yet to finish" } };
    if (resource->kind == GOC_WAIT_C_THREAD)
        return (struct release_words){ "end of thread", { "holds up", "hold up" } };
    return words[owner->release];
}

const char *goc_release_name(const struct goc_wait_owner *owner)
{
    return words_of(owner).name;
}

void goc_present_owner(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_wait_owner *owner,
                       bool plural)
{
    goc_say(doc, GOC_PLAIN, "%s ", words_of(owner).verbs[plural]);
    goc_say_resource(view, doc, owner->resource);
    goc_say(doc, GOC_PLAIN, " ");
    goc_say_evidence(doc, owner);
    goc_end_line(doc);
}

const char *goc_resource_name(const struct goc_waits_view *view, const struct goc_resource *resource)
{
    const struct goc_name *name = goc_details_of(view, resource)->name;
    if (name == NULL)
        return NULL;
    return view->redact ? name->plain : name->text;
}

const char *goc_resource_noun(const struct goc_waits_view *view, const struct goc_resource *resource)
{
    static const char *const nouns[GOC_WAIT_KIND_COUNT] = {
        [GOC_WAIT_CHANNEL] = "channel",
        [GOC_WAIT_COROUTINE] = "iter.Pull",
        [GOC_WAIT_INIT] = "package initialisation",
        [GOC_WAIT_NIL_CHANNEL] = "a nil channel",
        [GOC_WAIT_EMPTY_SELECT] = "an empty select",
        [GOC_WAIT_SEMAPHORE] = "semaphore",
        [GOC_WAIT_C_MUTEX] = "pthread_mutex_t",
        [GOC_WAIT_C_THREAD] = "the end of thread",
        [GOC_WAIT_NETPOLL] = "descriptor",
        [GOC_WAIT_SLEEP] = "time.Sleep",
    };
    const struct goc_resource_details *details = goc_details_of(view, resource);
    const char *type = details->context != 0 ? "context.Done()" : details->type;
    return type != NULL ? type : nouns[resource->kind];
}

bool goc_stands_alone(const struct goc_waits_view *view, const struct goc_resource *resource)
{
    const struct goc_name *name = goc_details_of(view, resource)->name;
    return resource->owners != NULL || resource->possible_owners != NULL || resource->in_deadlock ||
           (name != NULL && name->g == NULL && strchr(name->plain, '[') == NULL);
}

void goc_say_short_type(struct goc_doc *doc, const char *name)
{
    while (*name != '\0') {
        size_t length = strcspn(name, "[]*(), ");
        const char *slash = memrchr(name, '/', length);
        const char *start = slash != NULL ? slash + 1 : name;
        name += length + (name[length] != '\0');
        goc_say(doc, GOC_TYPE, "%.*s", (int)(name - start), start);
    }
}

/* A variable's name means little outside its function, so what it is a field of comes first. */
void goc_say_resource(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_resource *resource)
{
    const struct goc_name *name = goc_details_of(view, resource)->name;
    if (name != NULL && name->g == NULL) {
        goc_say(doc, GOC_TYPE, "%s", goc_resource_name(view, resource));
        return;
    }
    goc_say_short_type(doc, name != NULL && name->member != NULL ? name->member : goc_resource_noun(view, resource));
    if (resource->kind == GOC_WAIT_NETPOLL)
        goc_say(doc, GOC_PLAIN, " %" PRId64, resource->poll.fd);
    else if (resource->kind == GOC_WAIT_C_THREAD)
        goc_say(doc, GOC_PLAIN, " %" PRIu64, resource->thread);
    else if (resource->addr != 0 && resource->kind != GOC_WAIT_SLEEP)
        goc_say(doc, GOC_ADDRESS, " 0x%" PRIx64, resource->addr);
    if (name != NULL) {
        goc_say(doc, GOC_DIM, " (");
        goc_say(doc, GOC_TYPE, "%s", goc_resource_name(view, resource));
        goc_say(doc, GOC_DIM, " of goroutine %" PRIu64 ")", name->g->id);
    }
}

static void say_due(struct goc_doc *doc, const char *what, const struct goc_resource_details *details)
{
    if (!details->time_left_known)
        goc_say(doc, GOC_PLAIN, "%s at an unknown time", what);
    else if (details->time_left == 0)
        goc_say(doc, GOC_PLAIN, "%s now", what);
    else
        goc_say(doc, GOC_PLAIN, "%s in %s", what, goc_human_duration(details->time_left).text);
}

static void say_channel_state(const struct goc_waits_view *view, struct goc_doc *doc,
                              const struct goc_resource *resource)
{
    const struct goc_resource_details *details = goc_details_of(view, resource);
    const struct goc_channel *channel = &resource->channel;
    if (details->context != 0 && details->due != 0)
        say_due(doc, "not cancelled, deadline", details);
    else if (details->context != 0)
        goc_say(doc, GOC_PLAIN, "not cancelled");
    else if (resource->has_timer && details->due == 0)
        goc_say(doc, GOC_ALERT, "its timer is stopped or has fired");
    else if (resource->has_timer)
        say_due(doc, resource->period != 0 ? "ticker due" : "timer due", details);
    else if (channel->cap == 0)
        goc_say(doc, GOC_PLAIN, "unbuffered");
    else
        goc_say(doc, GOC_PLAIN, "%" PRIu64 "/%" PRIu64 " buffered", channel->len, channel->cap);
    if (details->context_children > 0)
        goc_say(doc, GOC_PLAIN, ", %" PRIu64 " child context%s", details->context_children,
                goc_plural(details->context_children));
    if (channel->closed)
        goc_say(doc, GOC_PLAIN, ", closed");
}

static void say_count(struct goc_doc *doc, const char *before, int64_t count, const char *noun)
{
    goc_say(doc, GOC_PLAIN, "%s%s %s%s", before, goc_human_count((uint64_t)count).text, noun,
            goc_plural((uint64_t)count));
}

static void say_rwmutex_state(struct goc_doc *doc, const struct goc_resource *resource)
{
    int64_t writers = 0;
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL; waiter = waiter->next)
        writers += waiter->op != GOC_OP_READ_LOCK;
    if (resource->rwmutex.write_locked)
        goc_say(doc, GOC_PLAIN, "write-locked");
    else
        say_count(doc, "", resource->rwmutex.active_readers, "active reader");
    say_count(doc, ", ", writers, "waiting writer");
    say_count(doc, ", ", resource->rwmutex.blocked_readers, "blocked reader");
}

void goc_say_state(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_resource *resource)
{
    const struct goc_resource_details *details = goc_details_of(view, resource);
    switch (resource->kind) {
    case GOC_WAIT_CHANNEL:
        say_channel_state(view, doc, resource);
        return;
    case GOC_WAIT_RWMUTEX:
        say_rwmutex_state(doc, resource);
        return;
    case GOC_WAIT_MUTEX:
    case GOC_WAIT_ONCE:
        goc_say(doc, GOC_PLAIN, "%s%s, ",
                !resource->mutex.locked           ? "just unlocked"
                : resource->kind == GOC_WAIT_ONCE ? "running"
                                                  : "locked",
                resource->mutex.starving ? ", starving" : "");
        break;
    case GOC_WAIT_GROUP:
        goc_say(doc, GOC_PLAIN, "counter %" PRId64 ", ", resource->group.counter);
        break;
    case GOC_WAIT_C_MUTEX:
        goc_say(doc, GOC_PLAIN, "locked by thread %" PRIu64 ", ", resource->thread);
        break;
    case GOC_WAIT_WEIGHTED:
        goc_say(doc, GOC_PLAIN, "%" PRId64 "/%" PRId64 " in use, ", resource->weighted.used, resource->weighted.size);
        break;
    case GOC_WAIT_COROUTINE:
        goc_say(doc, GOC_PLAIN,
                resource->waiters->op == GOC_OP_RECEIVE ? "next has not returned"
                                                        : "it has yielded, and needs next or stop");
        return;
    case GOC_WAIT_NIL_CHANNEL:
    case GOC_WAIT_EMPTY_SELECT:
        goc_say(doc, GOC_ALERT, "never wakes");
        return;
    case GOC_WAIT_NETPOLL:
        if (details->connection != NULL) {
            goc_say_connection(doc, details->connection);
            goc_say(doc, GOC_PLAIN, ", ");
        }
        if (details->due != 0)
            say_due(doc, "deadline", details);
        else
            goc_say(doc, GOC_PLAIN, resource->poll.deadline == 0 ? "no deadline" : "deadline passed");
        return;
    case GOC_WAIT_SLEEP:
        say_due(doc, "wakes", details);
        return;
    default:
        break;
    }
    say_count(doc, "", (int64_t)resource->waiter_count, "waiter");
}

void goc_say_wait(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_blocked *blocked,
                  bool plural)
{
    if (blocked->cases == NULL) {
        goc_say(doc, GOC_PLAIN, "%s for something unknown", plural ? "wait" : "waits");
        return;
    }
    enum goc_wait_kind kind = blocked->cases->resource->kind;
    if (kind == GOC_WAIT_NIL_CHANNEL && blocked->cases->op == GOC_OP_WAIT) {
        goc_say(doc, GOC_PLAIN, "select%s on nothing but nil channels", plural ? "" : "s");
        return;
    }
    if (!blocked->selects) {
        goc_say(doc, GOC_PLAIN, "%s ", ops[kind == GOC_WAIT_WEIGHTED ? GOC_OP_LOCK : blocked->cases->op].verbs[plural]);
        goc_say_resource(view, doc, blocked->cases->resource);
        return;
    }
    goc_say(doc, GOC_PLAIN, "select%s on", plural ? "" : "s");
    size_t count = 0;
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case) {
        if (count++ >= CASES_SHOWN && !view->all)
            continue;
        goc_end_line(doc);
        goc_say(doc, GOC_PLAIN, "  %-8s", goc_wait_op_name(waiter->op));
        goc_say_resource(view, doc, waiter->resource);
        goc_say(doc, GOC_PLAIN, ": ");
        goc_say_state(view, doc, waiter->resource);
    }
    if (count > CASES_SHOWN && !view->all)
        goc_say(doc, GOC_DIM, "; and %zu more cases", count - CASES_SHOWN);
}

void goc_say_evidence(struct goc_doc *doc, const struct goc_wait_owner *owner)
{
    const char *release = goc_release_name(owner);
    if (owner->evidence == GOC_EVIDENCE_RECORDED) {
        goc_say(doc, GOC_DIM, "(through thread %" PRIu64 ")", owner->resource->thread);
        return;
    }
    if (owner->evidence == GOC_EVIDENCE_AHEAD)
        goc_say(doc, GOC_DIM, "(%s ahead in ", release);
    else
        goc_say(doc, GOC_DIM, owner->at_lock ? "(locked in " : "(in ");
    goc_say_call(doc, &owner->call);
    if (owner->evidence == GOC_EVIDENCE_DEFERRED)
        goc_say(doc, GOC_DIM, "; a deferred %s is pending", release);
    else if (owner->evidence == GOC_EVIDENCE_BETWEEN)
        goc_say(doc, GOC_DIM, "; its %s is still ahead", release);
    else if (owner->evidence == GOC_EVIDENCE_LOCKED)
        goc_say(doc, GOC_DIM, "; no %s since", release);
    else if (owner->evidence == GOC_EVIDENCE_POSSIBLE)
        goc_say(doc, GOC_DIM, "; %s",
                owner->inferred ? "no other goroutine shows a sign of holding it" : "it may have released it since");
    goc_say(doc, GOC_DIM, ")");
}

void goc_say_goroutines_at(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_g *const *gs,
                           size_t count, size_t most)
{

    goc_say_goroutines(doc, gs, count, most);
    goc_say(doc, GOC_PLAIN, " in ");
    goc_say_call(doc, &goc_position_of(view, gs[0])->call);
}

void goc_add_to_row(const struct goc_waits_view *view, struct cf_arena *arena, struct goc_waiter_rows *rows,
                    const struct goc_g *g, const struct goc_waiter *waiter, uint64_t distinction)
{
    uint64_t key = cf_hash_mix(cf_hash_mix(0, distinction), goc_position_of(view, g)->line_key);
    struct goc_waiter_row *row = cf_map_get(&rows->by_key, key);
    if (row != NULL) {
        (void)CF_PUSH(arena, &row->gs, g);
        return;
    }
    row = CF_NEW(arena, struct goc_waiter_row, 1);
    if (row == NULL || CF_PUSH(arena, &row->gs, g) != CF_OK || cf_map_put(arena, &rows->by_key, key, row) != CF_OK)
        return;
    row->first = waiter;
    (void)CF_PUSH(arena, &rows->all, row);
}

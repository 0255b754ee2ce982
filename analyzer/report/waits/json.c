#include "analyzer/report/waits/json.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/service.h"
#include "analyzer/report/waits/words.h"

static void put_time_left(struct goc_sink *out, const char *key, const struct goc_resource_details *details)
{
    goc_put_int_if(out, key, details->time_left_known, details->time_left);
}

static void describe_name(const struct goc_waits_view *view, struct goc_sink *out, const struct goc_resource *resource)
{
    const struct goc_name *name = goc_details_of(view, resource)->name;
    goc_put_name(out, "name", goc_resource_name(view, resource));
    if (name != NULL && name->member != NULL)
        goc_put_name(out, "member", name->member);
    if (name != NULL && name->g != NULL) {
        goc_begin_record(out, "named_in");
        goc_put_count(out, "goroutine", name->g->id);
        goc_put_name(out, "function", name->function);
        goc_end_record(out);
    }
}

static void describe_channel(const struct goc_waits_view *view, struct goc_sink *out,
                             const struct goc_resource *resource)
{
    const struct goc_channel *channel = &resource->channel;
    const struct goc_resource_details *details = goc_details_of(view, resource);
    const struct goc_type *elem = details->element;
    goc_put_name(out, "element_type", elem != NULL ? elem->name : NULL);
    goc_put_count(out, "len", channel->len);
    goc_put_count(out, "cap", channel->cap);
    goc_put_bool(out, "closed", channel->closed);
    goc_put_count(out, "send_index", channel->send_index);
    goc_put_count(out, "receive_index", channel->receive_index);
    goc_begin_list(out, "buffer");
    CF_EACH (text, &view->values[resource->index]->buffered)
        goc_put_text(out, NULL, *text);
    goc_end_list(out);
    if (resource->has_timer) {
        goc_begin_record(out, "timer");
        goc_put_bool(out, "stopped", details->due == 0);
        put_time_left(out, "due_in_ns", details);
        goc_put_int_if(out, "period_ns", resource->period != 0, resource->period);
        goc_end_record(out);
    }
    if (details->context != 0) {
        goc_begin_record(out, "context");
        goc_put_addr(out, "address", details->context);
        goc_put_bool(out, "cancelled", channel->closed);
        goc_put_count(out, "children", details->context_children);
        put_time_left(out, "deadline_in_ns", details);
        goc_end_record(out);
    }
}

static void describe_state(const struct goc_waits_view *view, struct goc_sink *out, const struct goc_resource *resource)
{
    const struct goc_resource_details *details = goc_details_of(view, resource);
    const struct goc_g *writer = goc_pending_writer(resource);
    switch (resource->kind) {
    case GOC_WAIT_CHANNEL:
        describe_channel(view, out, resource);
        break;
    case GOC_WAIT_MUTEX:
    case GOC_WAIT_ONCE:
        goc_put_bool(out, "locked", resource->mutex.locked);
        goc_put_bool(out, "starving", resource->mutex.starving);
        break;
    case GOC_WAIT_RWMUTEX:
        goc_put_bool(out, "write_locked", resource->rwmutex.write_locked);
        goc_put_int(out, "active_readers", resource->rwmutex.active_readers);
        goc_put_int(out, "blocked_readers", resource->rwmutex.blocked_readers);
        goc_put_count_if(out, "pending_writer", writer != NULL, writer != NULL ? writer->id : 0);
        break;
    case GOC_WAIT_GROUP:
        goc_put_int(out, "counter", resource->group.counter);
        break;
    case GOC_WAIT_C_MUTEX:
    case GOC_WAIT_C_THREAD:
        goc_put_count(out, "thread", resource->thread);
        break;
    case GOC_WAIT_WEIGHTED:
        goc_put_count(out, "len", (uint64_t)resource->weighted.used);
        goc_put_count(out, "cap", (uint64_t)resource->weighted.size);
        break;
    case GOC_WAIT_COND:
        goc_put_addr_if(out, "lock", resource->cond.lock != 0, resource->cond.lock);
        break;
    case GOC_WAIT_NETPOLL:
        goc_put_int(out, "fd", resource->poll.fd);
        if (details->connection != NULL) {
            goc_begin_record(out, "connection");
            goc_describe_connection(out, details->connection);
            goc_end_record(out);
        }
        put_time_left(out, "deadline_in_ns", details);
        break;
    case GOC_WAIT_SLEEP:
        put_time_left(out, "due_in_ns", details);
        break;
    default:
        break;
    }
}

static void describe_evidence(struct goc_sink *out, const char *key, const struct goc_wait_owner *owner)
{
    static const char *const kinds[] = {
        [GOC_EVIDENCE_POSSIBLE] = "possible", [GOC_EVIDENCE_LOCKED] = "locked",
        [GOC_EVIDENCE_AHEAD] = "ahead",       [GOC_EVIDENCE_BETWEEN] = "between",
        [GOC_EVIDENCE_DEFERRED] = "deferred", [GOC_EVIDENCE_RECORDED] = "recorded",
    };
    if (owner == NULL)
        return;
    goc_begin_list(out, key);
    for (; owner != NULL; owner = owner->next) {
        goc_begin_record(out, NULL);
        goc_put_count(out, "goroutine", owner->g->id);
        goc_put_name(out, "owes", goc_release_name(owner));
        goc_put_name(out, "kind", kinds[owner->evidence]);
        goc_put_bool(out, "inferred", owner->inferred);
        goc_describe_call(out, "frame", &owner->call);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_owners(struct goc_sink *out, const struct goc_resource *resource)
{
    goc_begin_list(out, "holders");
    for (const struct goc_wait_owner *owner = resource->owners; owner != NULL; owner = owner->next)
        if (owner->next == NULL || owner->next->g != owner->g)
            goc_put_count(out, NULL, owner->g->id);
    goc_end_list(out);
    describe_evidence(out, "evidence", resource->owners);
    describe_evidence(out, "suspects", resource->possible_owners);
}

static void describe_resource(const struct goc_waits_view *view, struct goc_sink *out,
                              const struct goc_resource *resource)
{
    const struct goc_channel_values *values = view->values[resource->index];
    goc_begin_record(out, NULL);
    goc_put_name(out, "kind", goc_wait_kind_name(resource->kind));
    goc_put_addr_if(out, "address", resource->addr != 0, resource->addr);
    describe_name(view, out, resource);
    goc_put_name(out, "type", goc_details_of(view, resource)->type);
    describe_state(view, out, resource);
    goc_begin_list(out, "waiters");
    size_t sent = 0;
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL; waiter = waiter->next) {
        goc_begin_record(out, NULL);
        goc_put_count(out, "goroutine", waiter->g->id);
        goc_put_name(out, "op", goc_wait_op_name(waiter->op));
        if (resource->kind == GOC_WAIT_CHANNEL)
            goc_put_bool(out, "select", goc_blocked_of(view->waits, waiter->g)->selects);
        if (waiter->value != 0 && sent < values->sent.len)
            goc_put_text(out, "value", values->sent.items[sent++]);
        goc_end_record(out);
    }
    goc_end_list(out);
    describe_owners(out, resource);
    goc_end_record(out);
}

static void describe_ids(struct goc_sink *out, const char *key, const goc_g_list *gs)
{
    goc_begin_list(out, key);
    CF_EACH (g, gs)
        goc_put_count(out, NULL, (*g)->id);
    goc_end_list(out);
}

static void describe_deadlock(const struct goc_waits_view *view, struct goc_sink *out,
                              const struct goc_deadlock *deadlock, const struct goc_signature *signature)
{
    goc_begin_record(out, NULL);
    describe_ids(out, "goroutines", &deadlock->members);
    describe_ids(out, "victims", &deadlock->victims);
    goc_put_bool(out, "cycle", deadlock->cycle);
    goc_put_name(out, "signature", signature->hash);
    goc_begin_list(out, "frames");
    CF_EACH (g, &deadlock->members)
        goc_describe_call(out, NULL, goc_waiting_call(goc_position_of(view, *g)->stack));
    goc_end_list(out);
    goc_end_record(out);
}

static void describe_leaks(const struct goc_waits_view *view, struct goc_sink *out, const struct goc_leaks *leaks)
{
    goc_begin_list(out, "leaks");
    CF_EACH (leak, &leaks->all) {

        goc_begin_record(out, NULL);
        describe_ids(out, "goroutines", &leak->members);
        goc_describe_call(out, "frame", goc_waiting_call(leak->stack));
        goc_describe_call(out, "created_by", &view->origins[leak - leaks->all.items].creator);
        goc_put_name(out, "wait_reason", leak->members.items[0]->wait_reason);
        goc_put_count_if(out, "heap_bytes", leaks->proven, leak->heap_bytes);
        goc_put_count(out, "stack_bytes", leak->stack_bytes);
        goc_describe_stack(out, leak->stack);
        goc_end_record(out);
    }
    goc_end_list(out);
}

void goc_describe_waits(const struct goc_waits_view *view, struct goc_sink *out)
{
    if (view == NULL) {
        goc_put_null(out, "waits");
        goc_put_null(out, "deadlocks");
    } else {
        goc_begin_list(out, "waits");
        CF_EACH (resource, &view->waits->resources)
            describe_resource(view, out, *resource);
        goc_end_list(out);
        goc_begin_list(out, "deadlocks");
        for (size_t i = 0; i < view->waits->deadlocks.len; i++)
            describe_deadlock(view, out, &view->waits->deadlocks.items[i], &view->signatures[i]);
        goc_end_list(out);
    }
    if (view != NULL && view->leaks != NULL)
        describe_leaks(view, out, view->leaks);
    else
        goc_put_null(out, "leaks");
}

/* One item of `waits`, for scripts. */
#include "analyzer/report/waits/waits.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/sched/timers.h"
#include "analyzer/report/waits/words.h"

/* Of a channel's buffer, and of those that its senders hold out. */
enum {
    MAX_VALUES = 100
};

static void describe_name(const struct goc_report *report, struct goc_sink *out, const struct goc_resource *resource)
{
    const struct goc_name *name = resource->name;
    goc_put_name(out, "name", goc_resource_name(report, resource));
    if (name != NULL && name->member != NULL)
        goc_put_name(out, "member", name->member);
    if (name != NULL && name->g != NULL) {
        goc_begin_record(out, "named_in");
        goc_put_count(out, "goroutine", name->g->id);
        goc_put_name(out, "function", name->function);
        goc_end_record(out);
    }
}

static void describe_channel(struct goc_runtime *rt, struct goc_sink *out, struct cf_arena *scratch,
                             const struct goc_resource *resource)
{
    const struct goc_channel *channel = &resource->channel;
    const struct goc_type *elem = goc_type_of_descriptor(rt->types, channel->elem_descriptor);
    goc_put_name(out, "element_type", elem != NULL ? elem->name : NULL);
    goc_put_count(out, "len", channel->len);
    goc_put_count(out, "cap", channel->cap);
    goc_put_bool(out, "closed", channel->closed);
    goc_put_count(out, "send_index", channel->send_index);
    goc_put_count(out, "receive_index", channel->receive_index);
    goc_begin_list(out, "buffer");
    for (uint64_t i = 0; channel->elem_size != 0 && i < channel->len && i < MAX_VALUES; i++)
        goc_put_text(out, NULL, goc_channel_value_text(rt, scratch, resource, goc_channel_value(channel, i)));
    goc_end_list(out);
    if (resource->has_timer) {
        goc_begin_record(out, "timer");
        goc_put_bool(out, "stopped", resource->due == 0);
        goc_put_time_until(rt, out, "due_in_ns", resource->due);
        goc_put_int_if(out, "period_ns", resource->period != 0, resource->period);
        goc_end_record(out);
    }
    if (resource->context != 0) {
        goc_begin_record(out, "context");
        goc_put_addr(out, "address", resource->context);
        goc_put_bool(out, "cancelled", channel->closed);
        goc_put_time_until(rt, out, "deadline_in_ns", resource->due);
        goc_end_record(out);
    }
}

static void describe_state(struct goc_runtime *rt, struct goc_sink *out, struct cf_arena *scratch,
                           const struct goc_resource *resource)
{
    const struct goc_g *writer = goc_pending_writer(resource);
    switch (resource->kind) {
    case GOC_WAIT_CHANNEL:
        describe_channel(rt, out, scratch, resource);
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
    case GOC_WAIT_COND:
        goc_put_addr_if(out, "lock", resource->cond.lock != 0, resource->cond.lock);
        break;
    case GOC_WAIT_NETPOLL:
        goc_put_int(out, "fd", resource->poll.fd);
        goc_put_time_until(rt, out, "deadline_in_ns", resource->due);
        break;
    case GOC_WAIT_SLEEP:
        goc_put_time_until(rt, out, "due_in_ns", resource->due);
        break;
    default:
        break;
    }
}

static void describe_evidence(struct goc_sink *out, const char *key, const struct goc_wait_holder *holder)
{
    static const char *const kinds[] = {
        [GOC_EVIDENCE_POSSIBLE] = "possible", [GOC_EVIDENCE_LOCKED] = "locked",     [GOC_EVIDENCE_AHEAD] = "ahead",
        [GOC_EVIDENCE_BETWEEN] = "between",   [GOC_EVIDENCE_DEFERRED] = "deferred",
    };
    if (holder == NULL)
        return;
    goc_begin_list(out, key);
    for (; holder != NULL; holder = holder->next) {
        goc_begin_record(out, NULL);
        goc_put_count(out, "goroutine", holder->g->id);
        goc_put_name(out, "owes", goc_duty_name(holder->duty));
        goc_put_name(out, "kind", kinds[holder->evidence]);
        goc_describe_call(out, "frame", &holder->call);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_holders(struct goc_sink *out, const struct goc_resource *resource)
{
    goc_begin_list(out, "holders");
    for (const struct goc_wait_holder *holder = resource->holders; holder != NULL; holder = holder->next)
        if (holder->next == NULL || holder->next->g != holder->g)
            goc_put_count(out, NULL, holder->g->id);
    goc_end_list(out);
    describe_evidence(out, "evidence", resource->holders);
    describe_evidence(out, "suspects", resource->suspects);
}

void goc_describe_resource(const struct goc_report *report, struct goc_sink *out, const struct goc_waits *waits,
                           const struct goc_resource *resource)
{
    struct goc_runtime *rt = report->target->rt;
    struct cf_arena scratch = { 0 };
    goc_begin_record(out, NULL);
    goc_put_name(out, "kind", goc_wait_kind_name(resource->kind));
    goc_put_addr_if(out, "address", resource->addr != 0, resource->addr);
    describe_name(report, out, resource);
    goc_put_name(out, "type", goc_resource_type(rt, resource));
    describe_state(rt, out, &scratch, resource);
    goc_begin_list(out, "waiters");
    size_t values = 0;
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL; waiter = waiter->next) {
        goc_begin_record(out, NULL);
        goc_put_count(out, "goroutine", waiter->g->id);
        goc_put_name(out, "op", goc_wait_op_name(waiter->op));
        if (resource->kind == GOC_WAIT_CHANNEL)
            goc_put_bool(out, "select", goc_blocked_of(waits, waiter->g)->selects);
        if (waiter->value != 0 && values++ < MAX_VALUES)
            goc_put_text(out, "value", goc_channel_value_text(rt, &scratch, resource, waiter->value));
        goc_end_record(out);
    }
    goc_end_list(out);
    describe_holders(out, resource);
    goc_end_record(out);
    cf_arena_fini(&scratch);
}

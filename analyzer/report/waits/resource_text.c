#include "analyzer/report/waits/resource_text.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/waits/words.h"

#include <inttypes.h>

struct printer {
    const struct goc_report *report;
    const struct goc_waits_view *view;
    struct goc_doc *doc;
    struct cf_arena arena;
};

static void say_value(struct goc_doc *doc, const char *text, size_t index)
{
    goc_say(doc, GOC_PLAIN, "%s", index > 0 ? ", " : "");
    goc_say(doc, GOC_DATA, "%s", text != NULL ? text : "?");
}

static void present_values(struct printer *p, const struct goc_resource *resource)
{
    const struct goc_channel_values *values = p->view->values[resource->index];
    if (resource->channel.elem_size == 0)
        return;
    if (values->buffered.len > 0) {
        goc_say(p->doc, GOC_DIM, "buffer: ");
        for (size_t i = 0; i < values->buffered.len; i++)
            say_value(p->doc, values->buffered.items[i], i);
        goc_line(p->doc, GOC_DIM, "%s", resource->channel.len > values->buffered.len ? ", …" : "");
    }
    if (resource->waiters->value != 0) {
        const struct goc_waiter *waiter = resource->waiters;
        goc_say(p->doc, GOC_DIM, "held out: ");
        for (size_t i = 0; waiter != NULL && waiter->value != 0 && i < values->sent.len; i++, waiter = waiter->next)
            say_value(p->doc, values->sent.items[i], i);
        goc_line(p->doc, GOC_DIM, "%s", waiter != NULL && waiter->value != 0 ? ", …" : "");
    }
}

static void present_owners(struct printer *p, const struct goc_resource *resource)
{
    const char *title = resource->kind == GOC_WAIT_GROUP                              ? "owed by"
                        : goc_is_lock(resource) || resource->kind == GOC_WAIT_C_MUTEX ? "held by"
                                                                                      : "served by";
    size_t count = 0;
    for (const struct goc_wait_owner *owner = resource->owners; owner != NULL; owner = owner->next) {
        if (count++ >= p->view->limits.lines)
            continue;
        goc_say(p->doc, GOC_PLAIN, "%s%s ", owner->release == GOC_RELEASE_READ_UNLOCK ? "read-" : "", title);
        goc_say_goroutines_at(p->view, p->doc, &owner->g, 1, 1);
        goc_say(p->doc, GOC_PLAIN, " [%s] ",
                owner->g->wait_reason != NULL ? owner->g->wait_reason : goc_status_name(owner->g->status));
        goc_say_evidence(p->doc, owner);
        goc_end_line(p->doc);
    }
    if (count > p->view->limits.lines)
        goc_line(p->doc, GOC_DIM, "%s %s more", title, goc_human_count(count - p->view->limits.lines).text);
    if (count == 0 && goc_is_lock(resource))
        goc_line(p->doc, GOC_PLAIN, "holder unknown");
    for (const struct goc_wait_owner *possible = resource->possible_owners; possible != NULL;
         possible = possible->next) {
        goc_say(p->doc, GOC_PLAIN, "perhaps ");
        goc_say_goroutines(p->doc, &possible->g, 1, 1);
        goc_say(p->doc, GOC_PLAIN, " ");
        goc_say_evidence(p->doc, possible);
        goc_end_line(p->doc);
    }
    if (count == 0 && resource->kind == GOC_WAIT_GROUP)
        goc_line(p->doc, GOC_PLAIN, "no goroutine is known to owe a Done");
}

static void present_waiters(struct printer *p, const struct goc_resource *const *resources, size_t count)
{
    struct goc_waiter_rows rows = { 0 };
    for (size_t i = 0; i < count; i++)
        for (const struct goc_waiter *waiter = resources[i]->waiters; waiter != NULL; waiter = waiter->next)
            goc_add_to_row(p->view, &p->arena, &rows, waiter->g, waiter, waiter->op);
    for (size_t i = 0; i < rows.all.len && i < p->view->limits.lines; i++) {
        const struct goc_waiter_row *row = rows.all.items[i];
        goc_say(p->doc, GOC_PLAIN,
                "%s%s: ", row->first->op == GOC_OP_DRAIN ? "pending writer" : goc_wait_op_name(row->first->op),
                goc_blocked_of(p->view->waits, row->first->g)->selects ? " (select)" : "");
        goc_say_goroutines_at(p->view, p->doc, row->gs.items, row->gs.len, p->view->limits.ids);
        goc_end_line(p->doc);
    }
    if (rows.all.len > p->view->limits.lines)
        goc_line(p->doc, GOC_DIM, "and waiters at %zu other lines", rows.all.len - p->view->limits.lines);
}

static void present_entry(struct printer *p, const struct goc_wait_entry *entry)
{
    const struct goc_resource *shown = entry->shown;
    const struct goc_resource_details *details = goc_details_of(p->view, shown);
    size_t count = entry->count;
    const char *noun = goc_resource_noun(p->view, shown);
    goc_begin_group(p->doc);
    if (count > 1) {
        goc_say(p->doc, GOC_STRONG, "%s x ", goc_human_count(count).text);
        goc_say_short_type(p->doc, noun);
        goc_say(p->doc, GOC_DIM, details->due != 0 ? ", the next" : ", the first");
    }
    if (count > 1 && shown->kind == GOC_WAIT_NETPOLL)
        goc_say(p->doc, GOC_PLAIN, " %" PRId64, shown->poll.fd);
    if (count == 1 || details->name != NULL) {
        goc_say(p->doc, GOC_PLAIN, "%s", count > 1 ? " " : "");
        goc_say_resource(p->view, p->doc, shown);
    }
    if (count == 1 && details->name != NULL && (details->name->g == NULL || details->name->member != NULL)) {
        goc_say(p->doc, GOC_DIM, ", ");
        goc_say_short_type(p->doc, noun);
    }
    goc_say(p->doc, GOC_PLAIN, ": ");
    goc_say_state(p->view, p->doc, shown);
    if (shown->kind == GOC_WAIT_CHANNEL && shown->channel.cap > 0 && !shown->has_timer)
        goc_say(p->doc, GOC_DIM, ", send index %" PRIu64 ", receive index %" PRIu64, shown->channel.send_index,
                shown->channel.receive_index);
    goc_end_line(p->doc);
    present_owners(p, shown);
    present_waiters(p, entry->resources, count);
    if (shown->kind == GOC_WAIT_CHANNEL)
        present_values(p, shown);
    goc_end_group(p->doc);
}

static void present_selects(struct printer *p)
{
    size_t count = 0;
    CF_EACH (item, &p->view->goroutines->groups) {
        const struct goc_stack_group *group = *item;
        const struct goc_blocked *blocked = goc_blocked_of(p->view->waits, group->members.items[0]->g);
        const struct goc_call *call = group->waiting_call;
        if (!blocked->selects || call == NULL || (p->report->digest && goc_is_standard_location(call->location)) ||
            count++ >= p->view->limits.selects)
            continue;
        if (count == 1)
            goc_end_line(p->doc);
        goc_say_members(p->doc, group->members.items, group->members.len, p->view->limits.ids);
        goc_say(p->doc, GOC_PLAIN, " in ");
        goc_say_call(p->doc, &goc_position_of(p->view, group->members.items[0]->g)->call);
        goc_say(p->doc, GOC_PLAIN, "%s", group->members.len > 1 ? ": the first " : " ");
        goc_say_wait(p->view, p->doc, blocked, false);
        goc_end_line(p->doc);
    }
    if (count > p->view->limits.selects)
        goc_line(p->doc, GOC_DIM, "and %zu other selects", count - p->view->limits.selects);
}

void goc_present_resources(const struct goc_report *report, const struct goc_waits_view *view, struct goc_doc *doc)
{
    struct printer p = { report, view, doc };
    CF_EACH (entry, &view->entries)
        present_entry(&p, entry);
    if (view->unlisted > 0)
        goc_line(doc, GOC_DIM, "and %s more%s", goc_human_count(view->unlisted).text,
                 report->digest ? "" : "; --all lists each");
    if (view->entries.len == 0)
        goc_line(doc, GOC_PLAIN, "No goroutine of the program waits on a channel, lock, timer or descriptor.");
    present_selects(&p);
    if (view->entries.len > 0 && view->leaks == NULL) {
        goc_say(doc, GOC_DIM,
                report->digest ? "Every wait, and the goroutines that can never wake: "
                               : "The goroutines that can never wake: ");
        goc_line(doc, GOC_COMMAND, "gocore waits --leaks");
    }
    cf_arena_fini(&p.arena);
}

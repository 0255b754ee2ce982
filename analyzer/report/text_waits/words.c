#include "analyzer/report/text_waits/words.h"

#include "analyzer/report/common/frames.h"

#include <inttypes.h>

enum {
    IDS_SHOWN = 5
};

static void say_name(const struct goc_report *report, struct goc_doc *doc, const struct goc_text_resource *resource)
{
    goc_say(doc, GOC_TYPE, "%s", resource->noun);
    if (resource->address != 0)
        goc_say(doc, GOC_ADDRESS, " 0x%" PRIx64, resource->address);
    if (resource->use != NULL && resource->use->name != NULL && !report->options->redact) /* it is source text */
        goc_say(doc, GOC_DATA, " (%s)", resource->use->name);
}

void goc_say_text_resource(const struct goc_report *report, struct goc_doc *doc,
                           const struct goc_text_resource *resource)
{
    size_t count = resource->waiters.len;
    say_name(report, doc, resource);
    if (resource->address == 0 && (resource->is_lock || strcmp(resource->kind, "chan") == 0))
        goc_say(doc, GOC_DIM, " (the text does not say which)");
    goc_say(doc, GOC_PLAIN, ": %s waiter%s", goc_human_count(count).text, goc_plural(count));
    if (resource->longest_wait > 0)
        goc_say(doc, GOC_PLAIN, ", %s at least %s", count > 1 ? "the longest for" : "for",
                goc_human_duration(resource->longest_wait).text);
}

static void say_place(struct goc_doc *doc, const struct goc_goroutine *const *goroutines, size_t count)
{
    goc_say_members(doc, goroutines, count, IDS_SHOWN);
    goc_say(doc, GOC_PLAIN, " in ");
    goc_say_call(doc, goc_waiting_call(goroutines[0]->stack));
}

static void say_lock_site(struct goc_doc *doc, const struct goc_text_holder *holder)
{
    goc_say(doc, GOC_PLAIN, "%slocked in ", holder->use->shared ? "read-" : "");
    goc_say_call(doc, &(struct goc_call){ .location = holder->use->place });
}

/* The waiters of one group follow each other. */
static size_t present_waiters(struct goc_doc *doc, const struct goc_text_resource *resource, size_t start)
{
    const struct goc_goroutine *shown[IDS_SHOWN];
    const struct goc_text_waiter *first = &resource->waiters.items[start];
    size_t count = 0;
    for (; start + count < resource->waiters.len && first[count].goroutine->stack == first->goroutine->stack; count++)
        if (count < IDS_SHOWN)
            shown[count] = first[count].goroutine;
    shown[0] = first->goroutine;
    goc_say(doc, GOC_DIM, "%s: ", first->op);
    say_place(doc, shown, count);
    goc_end_line(doc);
    return start + count;
}

void goc_present_text_parties(struct goc_doc *doc, const struct goc_text_resource *resource, size_t most)
{
    size_t at = 0;
    for (size_t lines = 0; at < resource->waiters.len && lines < most; lines++)
        at = present_waiters(doc, resource, at);
    if (at < resource->waiters.len)
        goc_line(doc, GOC_DIM, "and %s more elsewhere", goc_human_count(resource->waiters.len - at).text);
    for (size_t i = 0; i < CF_MIN(resource->holders.len, most); i++) {
        const struct goc_text_holder *holder = &resource->holders.items[i];
        goc_say(doc, GOC_STRONG, "%s held by ", holder->guessed ? "possibly" : "likely");
        say_place(doc, &holder->goroutine, 1);
        goc_say(doc, GOC_PLAIN, " [%s], ", goc_state_name(holder->goroutine));
        say_lock_site(doc, holder);
        goc_end_line(doc);
    }
    if (resource->holders.len > most)
        goc_line(doc, GOC_DIM, "and by others");
}

void goc_present_text_cycle(const struct goc_report *report, struct goc_doc *doc,
                            const struct goc_text_deadlock *deadlock)
{
    const struct goc_goroutine_set *members = &deadlock->members;
    goc_say(doc, GOC_PLAIN, " of ");
    goc_say_members(doc, members->members.items, members->members.len, IDS_SHOWN);
    goc_end_line(doc);
    CF_EACH (step, &deadlock->steps) {
        say_place(doc, &step->goroutine, 1);
        goc_say(doc, GOC_PLAIN, " waits for ");
        say_name(report, doc, step->resource);
        goc_end_line(doc);
        goc_say(doc, GOC_PLAIN, "  %sheld by ", step->holder->guessed ? "possibly " : "");
        if (step->holder->goroutine == step->goroutine)
            goc_say(doc, GOC_PLAIN, "itself");
        else
            goc_say_members(doc, &step->holder->goroutine, 1, 1);
        goc_say(doc, GOC_PLAIN, ", ");
        say_lock_site(doc, step->holder);
        goc_end_line(doc);
    }
    if (deadlock->victims.members.len == 0)
        return;
    goc_say(doc, GOC_PLAIN, "stuck behind it: ");
    goc_say_members(doc, deadlock->victims.members.items, deadlock->victims.members.len, IDS_SHOWN);
    goc_end_line(doc);
}

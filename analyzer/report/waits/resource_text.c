/* What goroutines wait on, for people. */
#include "analyzer/report/waits/waits.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/waits/words.h"

#include <inttypes.h>

struct limits {
    size_t clusters;
    size_t lines; /* of waiters, and of holders, per cluster */
    size_t ids;
    size_t values;
    size_t selects;
    size_t apart; /* up to this many alike resources are shown one by one */
};

static const struct limits digest_limits = { 8, 3, 5, 3, 3, 1 };
static const struct limits usual_limits = { 200, 12, 12, 8, 50, 3 };
static const struct limits no_limits = { SIZE_MAX, SIZE_MAX, SIZE_MAX, 1000, SIZE_MAX, SIZE_MAX };

/* Resources that differ only in who waits on them, and are waited on in one place. */
struct cluster {
    CF_VEC(const struct goc_resource *) resources;
    size_t waiters;
};

typedef CF_VEC(struct cluster *) cluster_list;

struct screen {
    const struct goc_report *report;
    struct goc_runtime *rt;
    struct goc_doc *doc;
    const struct goc_waits *waits;
    struct limits limits;
    struct cf_arena arena;
};

static uint64_t cluster_key(const struct screen *s, const struct goc_resource *resource)
{
    const struct goc_name *name = resource->name;
    uint64_t key = cf_hash_mix(cf_hash_mix(0, resource->kind), goc_line_key(s->rt, resource->waiters->g));
    key = cf_hash_mix(key, (uintptr_t)goc_resource_noun(s->rt, resource));
    key = cf_hash_mix(key,
                      resource->waiters->op * 8 + (resource->due != 0) * 4 + resource->has_timer * 2 + (name != NULL));
    if (goc_stands_alone(resource))
        return cf_hash_mix(key, resource->index);
    return resource->kind == GOC_WAIT_CHANNEL ? cf_hash_mix(key, resource->channel.cap) : key;
}

static int rank_of(const struct goc_resource *resource)
{
    bool idle_channel =
        resource->kind == GOC_WAIT_CHANNEL && resource->name == NULL && resource->waiters->op == GOC_OP_RECEIVE;
    if (resource->in_deadlock)
        return -1;
    return idle_channel ? GOC_WAIT_SEMAPHORE : (int)resource->kind;
}

static int compare_clusters(const void *a, const void *b)
{
    const struct cluster *left = *(struct cluster *const *)a;
    const struct cluster *right = *(struct cluster *const *)b;
    const struct goc_resource *x = left->resources.items[0];
    const struct goc_resource *y = right->resources.items[0];
    if (rank_of(x) != rank_of(y))
        return CF_ORDER(rank_of(x), rank_of(y));
    return left->waiters != right->waiters ? CF_ORDER(right->waiters, left->waiters) : CF_ORDER(x->index, y->index);
}

static enum cf_status make_clusters(struct screen *s, cluster_list *clusters)
{
    struct cf_map by_key = { 0 };
    CF_EACH (resource, &s->waits->resources) {
        if ((*resource)->waiters->g->system && !s->report->options->all)
            continue;
        uint64_t key = cluster_key(s, *resource);
        struct cluster *cluster = cf_map_get(&by_key, key);
        bool fresh = cluster == NULL;
        if (fresh && (cluster = CF_NEW(&s->arena, struct cluster, 1)) == NULL)
            return CF_NO_MEMORY;
        CF_TRY(CF_PUSH(&s->arena, &cluster->resources, *resource));
        cluster->waiters += (*resource)->waiter_count;
        if (fresh) {
            CF_TRY(cf_map_put(&s->arena, &by_key, key, cluster));
            CF_TRY(CF_PUSH(&s->arena, clusters, cluster));
        }
    }
    CF_SORT(clusters, compare_clusters);
    return CF_OK;
}

static void say_value(struct screen *s, const struct goc_resource *channel, cf_addr addr, size_t index)
{
    const char *text = goc_channel_value_text(s->rt, &s->arena, channel, addr);
    goc_say(s->doc, GOC_PLAIN, "%s", index > 0 ? ", " : "");
    goc_say(s->doc, GOC_DATA, "%s", text != NULL ? text : "?");
}

static void present_values(struct screen *s, const struct goc_resource *resource)
{
    const struct goc_channel *channel = &resource->channel;
    if (channel->elem_size == 0)
        return;
    if (channel->len > 0) {
        goc_say(s->doc, GOC_DIM, "buffer: ");
        for (uint64_t i = 0; i < channel->len && i < s->limits.values; i++)
            say_value(s, resource, goc_channel_value(channel, i), i);
        goc_line(s->doc, GOC_DIM, "%s", channel->len > s->limits.values ? ", …" : "");
    }
    if (resource->waiters->value != 0) {
        const struct goc_waiter *waiter = resource->waiters;
        goc_say(s->doc, GOC_DIM, "held out: ");
        for (size_t i = 0; waiter != NULL && waiter->value != 0 && i < s->limits.values; i++, waiter = waiter->next)
            say_value(s, resource, waiter->value, i);
        goc_line(s->doc, GOC_DIM, "%s", waiter != NULL && waiter->value != 0 ? ", …" : "");
    }
}

static void present_holders(struct screen *s, const struct goc_resource *resource)
{
    const char *title = resource->kind == GOC_WAIT_GROUP ? "owed by" : goc_is_lock(resource) ? "held by" : "served by";
    size_t count = 0;
    for (const struct goc_wait_holder *holder = resource->holders; holder != NULL; holder = holder->next) {
        if (count++ >= s->limits.lines)
            continue;
        goc_say(s->doc, GOC_PLAIN, "%s%s ", holder->duty == GOC_DUTY_READ_UNLOCK ? "read-" : "", title);
        goc_say_parked(s->rt, s->doc, &holder->g, 1, 1);
        goc_say(s->doc, GOC_PLAIN, " [%s] ",
                holder->g->wait_reason != NULL ? holder->g->wait_reason : goc_status_name(holder->g->status));
        goc_say_evidence(s->doc, holder);
        goc_end_line(s->doc);
    }
    if (count > s->limits.lines)
        goc_line(s->doc, GOC_DIM, "%s %s more", title, goc_human_count(count - s->limits.lines).text);
    if (count == 0 && goc_is_lock(resource))
        goc_line(s->doc, GOC_PLAIN, "holder unknown");
    for (const struct goc_wait_holder *suspect = resource->suspects; suspect != NULL; suspect = suspect->next) {
        goc_say(s->doc, GOC_PLAIN, "perhaps ");
        goc_say_goroutines(s->doc, &suspect->g, 1, 1);
        goc_say(s->doc, GOC_PLAIN, " ");
        goc_say_evidence(s->doc, suspect);
        goc_end_line(s->doc);
    }
    if (count == 0 && resource->kind == GOC_WAIT_GROUP)
        goc_line(s->doc, GOC_PLAIN, "no goroutine is known to owe a Done");
}

static void present_waiters(struct screen *s, const struct goc_resource *const *resources, size_t count)
{
    struct goc_crowds crowds = { 0 };
    for (size_t i = 0; i < count; i++)
        for (const struct goc_waiter *waiter = resources[i]->waiters; waiter != NULL; waiter = waiter->next)
            goc_crowd_add(s->rt, &s->arena, &crowds, waiter->g, waiter, waiter->op);
    for (size_t i = 0; i < crowds.all.len && i < s->limits.lines; i++) {
        const struct goc_crowd *crowd = crowds.all.items[i];
        goc_say(s->doc, GOC_PLAIN,
                "%s%s: ", crowd->first->op == GOC_OP_DRAIN ? "pending writer" : goc_wait_op_name(crowd->first->op),
                goc_blocked_of(s->waits, crowd->first->g)->selects ? " (select)" : "");
        goc_say_parked(s->rt, s->doc, crowd->gs.items, crowd->gs.len, s->limits.ids);
        goc_end_line(s->doc);
    }
    if (crowds.all.len > s->limits.lines)
        goc_line(s->doc, GOC_DIM, "and waiters at %zu other lines", crowds.all.len - s->limits.lines);
}

/* Of several, the details are those of the one that is due first. */
static void present_together(struct screen *s, const struct goc_resource *const *resources, size_t count)
{
    const struct goc_resource *shown = resources[0];
    for (size_t i = 1; i < count; i++)
        shown = resources[i]->due < shown->due ? resources[i] : shown;
    const char *noun = goc_resource_noun(s->rt, shown);
    goc_begin_group(s->doc);
    if (count > 1) {
        goc_say(s->doc, GOC_STRONG, "%s x ", goc_human_count(count).text);
        goc_say_short_type(s->doc, noun);
        goc_say(s->doc, GOC_DIM, shown->due != 0 ? ", the next" : ", the first");
    }
    if (count > 1 && shown->kind == GOC_WAIT_NETPOLL)
        goc_say(s->doc, GOC_PLAIN, " %" PRId64, shown->poll.fd);
    if (count == 1 || shown->name != NULL) {
        goc_say(s->doc, GOC_PLAIN, "%s", count > 1 ? " " : "");
        goc_say_resource(s->report, s->doc, shown);
    }
    if (count == 1 && shown->name != NULL && (shown->name->g == NULL || shown->name->member != NULL)) {
        goc_say(s->doc, GOC_DIM, ", ");
        goc_say_short_type(s->doc, noun);
    }
    goc_say(s->doc, GOC_PLAIN, ": ");
    goc_say_state(s->rt, s->doc, shown);
    if (shown->kind == GOC_WAIT_CHANNEL && shown->channel.cap > 0 && !shown->has_timer)
        goc_say(s->doc, GOC_DIM, ", send index %" PRIu64 ", receive index %" PRIu64, shown->channel.send_index,
                shown->channel.receive_index);
    goc_end_line(s->doc);
    present_holders(s, shown);
    present_waiters(s, resources, count);
    if (shown->kind == GOC_WAIT_CHANNEL)
        present_values(s, shown);
    goc_end_group(s->doc);
}

static void present_selects(struct screen *s)
{
    size_t count = 0;
    CF_EACH (item, &goc_stacks(s->rt)->groups) {
        const struct goc_group *group = *item;
        const struct goc_blocked *blocked = goc_blocked_of(s->waits, group->members.items[0]);
        const struct goc_call *call = goc_waiting_call(group->stack);
        if (!blocked->selects || call == NULL || (s->report->digest && goc_is_standard_location(call->location)) ||
            count++ >= s->limits.selects)
            continue;
        if (count == 1)
            goc_end_line(s->doc);
        goc_say_parked(s->rt, s->doc, group->members.items, group->members.len, s->limits.ids);
        goc_say(s->doc, GOC_PLAIN, "%s", group->members.len > 1 ? ": the first " : " ");
        goc_say_wait(s->report, s->doc, blocked, false);
        goc_end_line(s->doc);
    }
    if (count > s->limits.selects)
        goc_line(s->doc, GOC_DIM, "and %zu other selects", count - s->limits.selects);
}

static void present_clusters(struct screen *s, const cluster_list *clusters)
{
    for (size_t i = 0; i < clusters->len && i < s->limits.clusters; i++) {
        const struct cluster *cluster = clusters->items[i];
        if (cluster->resources.len > s->limits.apart)
            present_together(s, cluster->resources.items, cluster->resources.len);
        else
            CF_EACH (resource, &cluster->resources)
                present_together(s, resource, 1);
    }
    size_t rest = 0;
    for (size_t i = s->limits.clusters; i < clusters->len; i++)
        rest += clusters->items[i]->resources.len;
    if (rest > 0)
        goc_line(s->doc, GOC_DIM, "and %s more%s", goc_human_count(rest).text,
                 s->report->digest ? "" : "; --all lists each");
    if (clusters->len == 0)
        goc_line(s->doc, GOC_PLAIN, "No goroutine of the program waits on a channel, lock, timer or descriptor.");
}

void goc_present_resources(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits)
{
    const struct goc_report_options *options = report->options;
    struct screen s = { report, report->target->rt, doc, waits,
                        options->all     ? no_limits
                        : report->digest ? digest_limits
                                         : usual_limits };
    cluster_list clusters = { 0 };
    if (options->top > 0)
        s.limits.clusters = s.limits.selects = (size_t)options->top;
    if (make_clusters(&s, &clusters) != CF_OK)
        goc_line(doc, GOC_ALERT, "Out of memory: not all waits are listed.");
    present_clusters(&s, &clusters);
    present_selects(&s);
    if (clusters.len > 0 && !options->leaks) {
        goc_say(doc, GOC_DIM,
                report->digest ? "Every wait, and the goroutines that can never wake: "
                               : "The goroutines that can never wake: ");
        goc_line(doc, GOC_COMMAND, "gocore waits --leaks");
    }
    cf_arena_fini(&s.arena);
}

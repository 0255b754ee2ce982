#include "analyzer/report/waits/prepare.h"
#include "analyzer/analysis/snapshot/take.h"

#include "analyzer/analysis/waits/waits.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/report/waits/entries.h"
#include "analyzer/report/waits/hangs.h"
#include "analyzer/values/format/format.h"

enum {
    VALUES_IN_JSON = 100, /* of a channel's buffer, and of its blocked senders */
    LEAKS_IN_DIGEST = 4
};

/* A wait in errgroup or semaphore is shown at the program's call of it, as one in package sync is. */
static const struct goc_call *past_sync_helpers(const struct goc_stack *stack, const struct goc_call *waiting)
{
    for (const struct goc_call *call = waiting; waiting != NULL && call < stack->calls + stack->len; call++)
        if (!call->system && call->location->function != NULL &&
            !cf_has_prefix(call->location->function, "golang.org/x/sync/"))
            return call;
    return waiting;
}

static struct goc_wait_position position_of(struct goc_runtime *rt, const struct goc_stack *stack,
                                            const struct goc_g *g)
{
    const struct goc_call *call = past_sync_helpers(stack, goc_waiting_call(stack));
    if (call == NULL)
        return (struct goc_wait_position){ stack, goc_started_in(rt, g), (uintptr_t)stack };
    uint64_t key = cf_hash_mix(cf_hash_mix(0, (uintptr_t)call->location->file), (uint64_t)call->location->line);
    return (struct goc_wait_position){ stack, *call, key };
}

/* Goroutines with the same stack share a position, unless it depends on the function that each was started with. */
static enum cf_status add_positions(struct goc_runtime *rt, struct goc_waits_view *view)
{
    view->goroutines = goc_all_goroutines(rt, NULL);
    view->positions = CF_NEW(rt->query->arena, const struct goc_wait_position *, view->waits->g_count + 1);
    if (view->goroutines == NULL || view->positions == NULL)
        return CF_NO_MEMORY;
    CF_EACH (group, &view->goroutines->groups) {
        bool shared = goc_waiting_call((*group)->stack) != NULL;
        const struct goc_wait_position *kept = NULL;
        CF_EACH (g, &(*group)->members) {
            if (kept == NULL || !shared) {
                struct goc_wait_position position = position_of(rt, (*group)->stack, (*g)->g);
                if ((kept = cf_arena_copy(rt->query->arena, &position, sizeof position)) == NULL)
                    return CF_NO_MEMORY;
            }
            view->positions[*g - view->goroutines->items] = kept;
        }
    }
    return CF_OK;
}

static const char *format_element(struct goc_runtime *rt, const struct goc_waits_view *view,
                                  const struct goc_resource *channel, cf_addr addr)
{
    const struct goc_type *type = goc_details_of(view, channel)->element;
    if (type == NULL || addr == 0 || channel->channel.elem_size == 0)
        return NULL;
    return goc_format_value(rt->query->arena, goc_value_at(rt, type, addr), &goc_brief_limits);
}

static enum cf_status add_values(struct goc_runtime *rt, struct goc_waits_view *view,
                                 const struct goc_resource *resource, size_t most)
{
    if (resource->kind != GOC_WAIT_CHANNEL)
        return CF_OK;
    const struct goc_channel *channel = &resource->channel;
    struct cf_arena *arena = rt->query->arena;
    struct goc_channel_values *values = CF_NEW(arena, struct goc_channel_values, 1);
    if (values == NULL)
        return CF_NO_MEMORY;
    for (uint64_t i = 0; channel->elem_size != 0 && i < channel->len && i < most; i++)
        CF_TRY(CF_PUSH(arena, &values->buffered, format_element(rt, view, resource, goc_channel_value(channel, i))));
    for (const struct goc_waiter *w = resource->waiters; w != NULL && w->op == GOC_OP_SEND && values->sent.len < most;
         w = w->next)
        if (w->value != 0)
            CF_TRY(CF_PUSH(arena, &values->sent, format_element(rt, view, resource, w->value)));
    view->values[resource->index] = values;
    return goc_spend(rt->query, 1 + values->buffered.len + values->sent.len);
}

static enum cf_status add_json_parts(struct goc_runtime *rt, struct goc_waits_view *view)
{
    const struct goc_waits *waits = view->waits;
    CF_EACH (resource, &waits->resources)
        CF_TRY(add_values(rt, view, *resource, VALUES_IN_JSON));
    view->signatures = CF_NEW(rt->query->arena, struct goc_signature, waits->deadlocks.len + 1);
    if (view->signatures == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < waits->deadlocks.len; i++) {
        const goc_g_list *members = &waits->deadlocks.items[i].members;
        view->signatures[i] = goc_deadlock_signature(rt, members->items, members->len);
    }
    return CF_OK;
}

static enum cf_status add_text_parts(const struct goc_report *report, struct goc_waits_view *view)
{
    struct goc_runtime *rt = report->target->rt;
    CF_TRY(goc_choose_wait_entries(report, rt->query->arena, view));
    CF_EACH (entry, &view->entries)
        CF_TRY(add_values(rt, view, entry->shown, view->limits.values));
    return CF_OK;
}

static enum cf_status add_origins(const struct goc_report *report, struct goc_waits_view *view)
{
    struct goc_runtime *rt = report->target->rt;
    size_t count = view->leaks->all.len;
    view->origins = CF_NEW(rt->query->arena, struct goc_leak_origin, count + 1);
    if (view->origins == NULL)
        return CF_NO_MEMORY;
    view->leaks_shown = report->json ? 0 : CF_MIN(count, goc_row_limit(report, LEAKS_IN_DIGEST));
    for (size_t i = 0; i < count; i++) {
        const struct goc_g *first = view->leaks->all.items[i].members.items[0];
        view->origins[i] = (struct goc_leak_origin){ goc_created_by(rt, first),
                                                     i < view->leaks_shown ? goc_labels_of(rt, first) : NULL };
    }
    return CF_OK;
}

static enum cf_status fill_view(const struct goc_report *report, struct goc_waits_view *view)
{
    struct goc_runtime *rt = report->target->rt;
    view->redact = report->options->redact;
    view->all = report->options->all;
    CF_TRY(add_positions(rt, view));
    if (report->options->dot || (report->sections & GOC_SECTION_WAITS) == 0)
        return CF_OK;
    view->values = CF_NEW(rt->query->arena, const struct goc_channel_values *, view->waits->resources.len + 1);
    if (view->values == NULL)
        return CF_NO_MEMORY;
    if (view->leaks != NULL)
        CF_TRY(add_origins(report, view));
    return report->json ? add_json_parts(rt, view) : add_text_parts(report, view);
}

static enum cf_status fail(const struct goc_query *query, struct cf_error *error)
{
    enum cf_status status = goc_query_status(query) != CF_OK ? goc_query_status(query) : CF_NO_MEMORY;
    return cf_fail(error, status, "cannot read what goroutines wait on: %s", cf_status_text(status));
}

enum cf_status goc_prepare_waits(struct goc_report *report, struct cf_error *error, const void **out)
{
    struct goc_target *target = report->target;
    if (target->rt == NULL)
        return CF_OK;
    struct goc_waits_view *view = CF_NEW(target->query->arena, struct goc_waits_view, 1);
    if (view == NULL || (view->waits = goc_waits(target)) == NULL ||
        (view->details = goc_wait_details(target)) == NULL ||
        (view->held = goc_held_locks(target->rt, view->waits, view->details)) == NULL)
        return fail(target->query, error);
    CF_TRY(goc_prepare_hangs(report, view, error));
    if (fill_view(report, view) != CF_OK)
        return fail(target->query, error);
    *out = view;
    return CF_OK;
}

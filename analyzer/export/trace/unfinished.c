#include "analyzer/export/trace/unfinished.h"

#include "analyzer/export/trace/buffers.h"

static const struct goc_trace_string *find(const struct goc_unfinished *unfinished, uint64_t id)
{
    return cf_map_get(&unfinished->strings_by_id, id);
}

/* The first text for an id counts. */
static enum cf_status add(struct goc_unfinished *unfinished, uint64_t id, struct cf_bytes text)
{
    struct cf_arena *arena = unfinished->replay.arena;
    if (find(unfinished, id) != NULL)
        return CF_OK;
    struct goc_trace_string *string = cf_arena_copy(arena, &(struct goc_trace_string){ id, text }, sizeof *string);
    CF_TRY(string != NULL ? cf_map_put(arena, &unfinished->strings_by_id, id, string) : CF_NO_MEMORY);
    return CF_PUSH(arena, &unfinished->strings, string);
}

enum cf_status goc_gather_strings(struct goc_runtime *rt, struct goc_unfinished *unfinished)
{
    CF_EACH (batch, &unfinished->batches.all) {
        struct cf_cursor cursor = cf_cursor_at(batch->payload, 0, false);
        struct goc_event event;
        struct cf_bytes text;
        while (goc_batch_kind(batch) == GOC_EV_STRINGS && goc_event_read(&cursor, &event, &text))
            CF_TRY(event.type == GOC_EV_STRING ? add(unfinished, event.args[0], text) : CF_OK);
    }
    struct goc_table_items items = { 0 };
    CF_TRY(goc_trace_table(rt, "stringTab", unfinished->generation, unfinished->replay.arena, &items));
    CF_EACH (item, &items.all) {
        struct cf_bytes text = { .size = CF_MIN(item->data.len, (uint64_t)GOC_MAX_TRACE_STRING) };
        if (cf_mem_view(rt->mem, item->data.data, text.size, &text.data) == CF_OK)
            CF_TRY(add(unfinished, item->id, text));
    }
    return CF_OK;
}

static bool is_same_text(struct cf_bytes a, struct cf_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static enum cf_status share_regions(struct goc_unfinished *previous, const struct goc_unfinished *next, uint64_t id)
{
    const struct goc_traced *before = cf_map_get(&previous->replay.gs, id);
    const struct goc_traced *after = cf_map_get(&next->replay.gs, id);
    for (size_t i = 0; before != NULL && after != NULL && i < CF_MIN(before->regions.len, after->inherited.len); i++) {
        struct goc_user_region begun = before->regions.items[before->regions.len - 1 - i];
        struct goc_user_region ended = after->inherited.items[i];
        const struct goc_trace_string *name = find(next, ended.name);
        if (name == NULL || begun.task != ended.task)
            return CF_INVALID;
        CF_TRY(add(previous, begun.name, name->text));
        if (!is_same_text(find(previous, begun.name)->text, name->text))
            return CF_INVALID;
    }
    return CF_OK;
}

/* The runtime's own reasons and labels are the first strings of every generation, so they have the same ids. */
static enum cf_status share_reason(struct goc_unfinished *previous, const struct goc_unfinished *next,
                                   const struct goc_event *event)
{
    bool has_reason = event->type == GOC_EV_GO_STOP || event->type == GOC_EV_GO_BLOCK || event->type == GOC_EV_GO_LABEL;
    const struct goc_trace_string *reason = has_reason ? find(next, event->args[1]) : NULL;
    return reason != NULL ? add(previous, reason->id, reason->text) : CF_OK;
}

enum cf_status goc_share_strings(struct goc_unfinished *previous, const struct goc_unfinished *next)
{
    CF_EACH (line, &previous->replay.timelines)
        CF_EACH (event, &line->events)
            CF_TRY(share_reason(previous, next, event));
    CF_EACH (line, &next->replay.timelines)
        CF_EACH (event, &line->events)
            CF_TRY(goc_is_go_status(event->type) ? share_regions(previous, next, event->args[1]) : CF_OK);
    return CF_OK;
}

#include "analyzer/report/common/frames.h"

#include "analyzer/runtime/sched/goroutine.h"

#include <inttypes.h>

enum {
    MAX_NAME_COLUMN = 48
};

/* A pc in no file is whatever overwrote a function pointer or a return address. */
static bool is_code(const struct goc_call *call)
{
    return call->location->function != NULL || call->location->library != NULL;
}

static void put_call_keys(struct goc_sink *out, const struct goc_call *call)
{
    const struct goc_location *location = call->location;
    goc_put_name(out, "function", location->function);
    goc_put_name(out, "file", location->file);
    goc_put_int_if(out, "line", location->line > 0, location->line);
    if (call->pc == 0 && call->site == NULL)
        goc_put_null(out, "pc");
    else
        (is_code(call) ? goc_put_addr : goc_put_word)(out, "pc", call->pc);
    goc_put_bool(out, "inlined", location->inlined);
    if (location->native)
        goc_put_name(out, "library", location->library);
    if (call->interrupted)
        goc_put_bool(out, "interrupted", true);
}

void goc_describe_call(struct goc_sink *out, const char *key, const struct goc_call *call)
{
    if (call == NULL || call->location == NULL) {
        goc_put_null(out, key);
        return;
    }
    goc_begin_record(out, key);
    put_call_keys(out, call);
    goc_end_record(out);
}

static void describe_frames(struct goc_sink *out, const void *item)
{
    const struct goc_stack *stack = item;
    goc_begin_list(out, NULL);
    for (size_t i = 0; i < stack->len; i++)
        goc_describe_call(out, NULL, &stack->calls[i]);
    goc_end_list(out);
}

static void describe_annotated_frames(struct goc_sink *out, const struct goc_stack *stack,
                                      const struct goc_annotator *annotator)
{
    goc_begin_list(out, "frames");
    for (size_t i = 0; i < stack->len; i++) {
        goc_begin_record(out, NULL);
        put_call_keys(out, &stack->calls[i]);
        annotator->describe(annotator->context, out, i);
        goc_end_record(out);
    }
    goc_end_list(out);
}

void goc_describe_stack(struct goc_sink *out, const struct goc_stack *stack)
{
    goc_describe_annotated_stack(out, stack, NULL);
}

void goc_describe_annotated_stack(struct goc_sink *out, const struct goc_stack *stack,
                                  const struct goc_annotator *annotator)
{
    if (annotator != NULL)
        describe_annotated_frames(out, stack, annotator);
    else
        goc_put_shared(out, "frames", stack, describe_frames);
    goc_put_count(out, "frames_elided", stack->elided);
    if (stack->elided > 0)
        goc_put_count(out, "frames_elided_at", stack->elided_at);
    if (stack->cycle.period > 0) {
        goc_begin_record(out, "recursion");
        goc_put_count(out, "start", stack->cycle.start);
        goc_put_count(out, "period", stack->cycle.period);
        goc_put_count(out, "repeats", stack->cycle.repeats);
        goc_end_record(out);
    }
    if (stack->status != CF_OK)
        goc_put_name(out, "frames_error", cf_status_text(stack->status));
}

static const char *function_of(const struct goc_call *call)
{
    return call->location->function != NULL ? call->location->function : "(unknown function)";
}

static void say_position(struct goc_doc *doc, const struct goc_call *call, bool whole_path)
{
    const struct goc_location *location = call->location;
    if (location->file != NULL && location->line > 0)
        goc_say(doc, GOC_LOCATION, "%s:%" PRId32, whole_path ? location->file : cf_base_name(location->file),
                location->line);
    else
        goc_say(doc, is_code(call) ? GOC_ADDRESS : GOC_DATA, "0x%" PRIx64, call->pc);
    if (location->library != NULL && (location->file == NULL || call->system))
        goc_say(doc, GOC_DIM, " in %s", location->library);
}

void goc_say_call(struct goc_doc *doc, const struct goc_call *call)
{
    if (call == NULL || call->location == NULL) {
        goc_say(doc, GOC_DIM, "(unknown)");
        return;
    }
    goc_say(doc, GOC_FUNCTION, "%s", function_of(call));
    goc_say(doc, GOC_PLAIN, " ");
    say_position(doc, call, false);
}

static void say_id(struct goc_doc *doc, size_t index, uint64_t id)
{
    goc_say(doc, GOC_PLAIN, "%s %" PRIu64, index > 0 ? "," : "", id);
}

static void say_rest(struct goc_doc *doc, size_t count, size_t most)
{
    if (count > most)
        goc_say(doc, GOC_PLAIN, " and %s more", goc_human_count(count - most).text);
}

void goc_say_goroutines(struct goc_doc *doc, const struct goc_g *const *gs, size_t count, size_t most)
{
    goc_say(doc, GOC_PLAIN, "goroutine%s", goc_plural(count));
    for (size_t i = 0; i < CF_MIN(count, most); i++)
        say_id(doc, i, gs[i]->id);
    say_rest(doc, count, most);
}

void goc_say_members(struct goc_doc *doc, const struct goc_goroutine *const *goroutines, size_t count, size_t most)
{
    if (count > 0 && goroutines[0]->id == 0) {
        goc_say(doc, GOC_PLAIN, "%s goroutine%s", goc_human_count(count).text, goc_plural(count));
        return;
    }
    goc_say(doc, GOC_PLAIN, "goroutine%s", goc_plural(count));
    goc_say_ids(doc, goroutines, count, most);
}

void goc_say_ids(struct goc_doc *doc, const struct goc_goroutine *const *goroutines, size_t count, size_t most)
{
    for (size_t i = 0; i < CF_MIN(count, most); i++)
        say_id(doc, i, goroutines[i]->id);
    say_rest(doc, count, most);
}

struct stack_view {
    struct goc_doc *doc;
    const struct goc_stack *stack;
    bool folds;
    int name_width;
    const struct goc_annotator *annotator;
};

/* Where a call stands in the whole stack, elided calls included. */
static uint64_t depth_of(const struct goc_stack *stack, size_t index)
{
    return index < stack->elided_at ? index : index + stack->elided;
}

static uint64_t cycle_end(const struct goc_stack *stack)
{
    return stack->cycle.start + stack->cycle.period * stack->cycle.repeats;
}

static bool is_in_first_period(const struct goc_stack *stack, size_t index)
{
    return index >= stack->cycle.start && index - stack->cycle.start < stack->cycle.period;
}

static bool is_repeat(const struct goc_stack *stack, size_t index)
{
    return index >= stack->cycle.start + stack->cycle.period && depth_of(stack, index) < cycle_end(stack);
}

/* Frames that trapped or recurse explain the crash, so they stay even in the runtime. So do those of libc under C. */
static bool is_folded(const struct stack_view *view, size_t index)
{
    const struct goc_call *call = &view->stack->calls[index];
    bool in_libc = call->location->native && !goc_is_runtime_location(call->location);
    return view->folds && call->system && !call->faulted && !in_libc && !is_in_first_period(view->stack, index);
}

static void present_call(const struct stack_view *view, size_t index)
{
    const struct goc_call *call = &view->stack->calls[index];
    int padding = view->name_width - (int)strnlen(function_of(call), MAX_NAME_COLUMN);
    goc_say(view->doc, call->system ? GOC_DIM : GOC_FUNCTION, "%s", function_of(call));
    goc_say(view->doc, GOC_PLAIN, "%*s  ", CF_MAX(padding, 0), "");
    say_position(view->doc, call, true);
    if (call->location->inlined)
        goc_say(view->doc, GOC_DIM, " (inlined)");
    if (view->annotator != NULL)
        view->annotator->present(view->annotator->context, view->doc, index);
    goc_end_line(view->doc);
}

/* Shows a run of the runtime's frames as the one that the program called. Gives the index after the run. */
static size_t present_fold(const struct stack_view *view, size_t index)
{
    const struct goc_stack *stack = view->stack;
    size_t end = index + 1;
    while (end < stack->len && is_folded(view, end) && !is_repeat(stack, end) &&
           (stack->elided == 0 || end != stack->elided_at))
        end++;
    if (end == stack->len && stack->status == CF_OK)
        return end; /* how every goroutine starts */
    size_t named = end - 1;
    while (named > index && stack->calls[named].location->wrapper)
        named--;
    if (stack->calls[named].location->wrapper && end - index == 1)
        return end;
    goc_say(view->doc, GOC_DIM, "%s", function_of(&stack->calls[named]));
    if (end - index > 1)
        goc_say(view->doc, GOC_DIM, " and %zu more runtime frame%s", end - index - 1, goc_plural(end - index - 1));
    goc_end_line(view->doc);
    return end;
}

static void present_repeats(const struct stack_view *view)
{
    const struct goc_cycle *cycle = &view->stack->cycle;
    if (cycle->period == 1)
        goc_say(view->doc, GOC_ALERT, "... this frame");
    else
        goc_say(view->doc, GOC_ALERT, "... these %zu frames", cycle->period);
    goc_line(view->doc, GOC_ALERT, " %s times in all", goc_human_count(cycle->repeats).text);
}

void goc_present_stack_top(struct goc_doc *doc, const struct goc_stack *stack, bool all, size_t most)
{
    goc_present_annotated_stack(doc, stack, all, most, NULL);
}

void goc_present_annotated_stack(struct goc_doc *doc, const struct goc_stack *stack, bool all, size_t most,
                                 const struct goc_annotator *annotator)
{
    struct stack_view view = { doc, stack, !all && goc_user_call(stack) != NULL, 0, annotator };
    for (size_t i = 0; i < stack->len; i++)
        if (!is_folded(&view, i))
            view.name_width = CF_MAX(view.name_width, (int)strnlen(function_of(&stack->calls[i]), MAX_NAME_COLUMN));

    uint64_t shown_to = 0;
    for (size_t i = 0, lines = 0; i < stack->len;) {
        if (is_repeat(stack, i)) {
            if (shown_to < cycle_end(stack))
                present_repeats(&view);
            shown_to = cycle_end(stack);
            i++;
            continue;
        }
        if (++lines > most && stack->len - i > 2) {
            goc_line(doc, GOC_DIM, "... %s more frames", goc_human_count(stack->len + stack->elided - shown_to).text);
            return;
        }
        if (depth_of(stack, i) > shown_to)
            goc_line(doc, GOC_ALERT, "... %s frames left out", goc_human_count(depth_of(stack, i) - shown_to).text);
        if (stack->calls[i].interrupted && i > 0 && !view.folds)
            goc_line(doc, GOC_DIM, "<signal>");
        if (is_folded(&view, i))
            i = present_fold(&view, i);
        else
            present_call(&view, i++);
        shown_to = depth_of(stack, i - 1) + 1;
    }
    if (stack->status != CF_OK)
        goc_line(doc, GOC_ALERT, "(%s cannot be read: %s)", stack->len > 0 ? "the rest of this stack" : "this stack",
                 cf_status_text(stack->status));
}

void goc_present_creator(struct goc_doc *doc, const struct goc_call *creator, uint64_t parent_id)
{
    if (creator->location == NULL)
        return;
    goc_say(doc, GOC_DIM, "created by ");
    goc_say_call(doc, creator);
    if (parent_id != 0)
        goc_say(doc, GOC_DIM, " in goroutine %" PRIu64, parent_id);
    goc_end_line(doc);
}

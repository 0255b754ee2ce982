#include "analyzer/values/format/context.h"

#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/data/maps.h"
#include "analyzer/runtime/data/strings.h"
#include "analyzer/runtime/sched/timers.h"
#include "analyzer/values/format/error_text.h"
#include "analyzer/values/format/instant.h"
#include "analyzer/values/format/literal.h"
#include "analyzer/values/format/secrets.h"
#include "corefile/base/unicode.h"

#include <inttypes.h>

enum {
    MAX_VALUES = 16,
    MAX_VALUE_TEXT = 200,
    MILLISECOND = 1000000
};

struct goc_value goc_parent_context(struct goc_value context)
{
    /* Most embed it. WithoutCancel and the wrappers of other packages name it. */
    struct goc_value parent = goc_follow(context, "Context|c|ctx|parent");
    if (parent.status == CF_OK && strcmp(parent.type->name, "context.Context") != 0)
        return goc_failed_value(context.rt, CF_NOT_FOUND);
    return goc_referent(parent);
}

bool goc_is_derived_context(const struct goc_type *type)
{
    static const char *const names[] = { "valueCtx", "cancelCtx", "timerCtx", "withoutCancelCtx", "afterFuncCtx" };
    if (type->kind != GOC_KIND_STRUCT || !cf_has_prefix(type->name, "context."))
        return false;
    for (size_t i = 0; i < CF_COUNT(names); i++)
        if (strcmp(type->name + strlen("context."), names[i]) == 0)
            return true;
    return false;
}

/* A context of another package, or WithoutCancel, need not pass a cancellation or a deadline on. */
static bool inherits(struct goc_value context)
{
    return context.status == CF_OK && cf_has_prefix(context.type->name, "context.") &&
           !goc_is_type(context, "context.withoutCancelCtx");
}

struct goc_value goc_canceller_of(struct goc_value context)
{
    for (int i = 0; i < GOC_MAX_CONTEXT_CHAIN && context.status == CF_OK; i++) {
        if (goc_is_type(context, "context.cancelCtx"))
            return context;
        struct goc_value inner = goc_referent(goc_follow(context, "cancelCtx"));
        if (inner.status == CF_OK)
            return inner;
        if (goc_is_type(context, "context.withoutCancelCtx"))
            break;
        context = goc_parent_context(context);
    }
    return goc_failed_value(context.rt, CF_NOT_FOUND);
}

/* A timer's callback is a closure that captures the context first. */
static enum cf_status index_timers(void *input, void *result)
{
    struct goc_runtime *rt = input;
    CF_EACH (timer, &goc_timers(rt)->all) {
        cf_addr context;
        if (timer->function == NULL || !cf_has_prefix(timer->function, "context.WithDeadline") ||
            cf_mem_word(rt->mem, timer->argument + rt->mem->word_size, &context) != CF_OK)
            continue;
        CF_TRY(cf_map_put(rt->query->arena, result, context, timer));
        /* In Go 1.20 its cancelCtx is an object of its own, and that is what a frame may hold. */
        struct goc_value inner = goc_deref(goc_field(goc_struct_at(rt, "context.timerCtx", context), "cancelCtx"));
        if (inner.status == CF_OK)
            CF_TRY(cf_map_put(rt->query->arena, result, inner.addr, timer));
    }
    return CF_OK;
}

int64_t goc_context_due(struct goc_value context)
{
    static const struct goc_memo memo = { sizeof(struct cf_map), index_timers };
    const struct cf_map *timers = goc_memo_get(context.rt->query, &memo, context.rt, NULL);
    for (int i = 0; timers != NULL && timers->len > 0 && i < GOC_MAX_CONTEXT_CHAIN && inherits(context); i++) {
        const struct goc_timer *timer = cf_map_get(timers, context.addr);
        if (timer != NULL)
            return timer->when;
        context = goc_parent_context(context);
    }
    return 0;
}

static bool is_library_key(const struct goc_type *type)
{
    static const char *const packages[] = { "net/http.",        "net/http/", "net.",
                                            "internal/",        "runtime/",  "google.golang.org/grpc",
                                            "golang.org/x/net/" };
    return cf_has_any_prefix(type->name, packages, CF_COUNT(packages));
}

/* NULL unless it is a string, an integer or a boolean. Other values could hold anything, a whole request for one. */
static const char *scalar_text(struct cf_arena *arena, struct goc_value value)
{
    const char *text;
    int64_t number;
    if (value.type->kind == GOC_KIND_STRING) {
        if (goc_read_string(value, &text) != CF_OK)
            return NULL;
        text = goc_conceal(arena, text);
        size_t shown = goc_utf8_prefix(text, strlen(text), MAX_VALUE_TEXT);
        return text[shown] != '\0' ? cf_arena_printf(arena, "%.*s...", (int)shown, text) : text;
    }
    if (value.type->kind > GOC_KIND_UINTPTR || goc_read_int(value, &number) != CF_OK)
        return NULL;
    if (value.type->kind == GOC_KIND_BOOL)
        return number != 0 ? "true" : "false";
    return goc_is_signed(value.type->kind) ? cf_arena_printf(arena, "%" PRId64, number)
                                           : cf_arena_printf(arena, "%" PRIu64, (uint64_t)number);
}

static const char *key_text(struct cf_arena *arena, struct goc_value key)
{
    const char *text = key.type->kind == GOC_KIND_STRUCT ? goc_follow_text(key, "name") : scalar_text(arena, key);
    if (text != NULL && key.type->kind >= GOC_KIND_STRING)
        return text;
    const char *type = goc_short_name(arena, key.type->name);
    return text != NULL && type != NULL ? cf_arena_printf(arena, "%s(%s)", type, text) : type;
}

static bool is_secret_key(const char *key)
{
    return goc_names_secret(key) || strcasestr(key, "token") != NULL || strcasestr(key, "secret") != NULL;
}

static enum cf_status add_value(struct cf_arena *arena, struct goc_value context, struct goc_flat_context *out)
{
    struct goc_value key = goc_referent(goc_follow(context, "key"));
    if (key.status != CF_OK || is_library_key(key.type))
        return CF_OK;
    struct goc_context_value pair = { key_text(arena, key) };
    if (pair.key == NULL)
        return CF_NO_MEMORY;
    CF_EACH (inner, &out->values)
        if (strcmp(inner->key, pair.key) == 0)
            return CF_OK;
    if (out->values.len == MAX_VALUES) {
        out->is_cut = true;
        return CF_OK;
    }
    struct goc_value value = goc_dynamic_value(goc_follow(context, "val"));
    pair.text = value.status == CF_OK ? scalar_text(arena, value) : value.status == CF_NIL ? "nil" : "?";
    pair.is_string = pair.text != NULL && value.type->kind == GOC_KIND_STRING;
    if (pair.is_string && is_secret_key(pair.key))
        pair.text = GOC_CONCEALED;
    if (pair.text == NULL)
        pair.text = goc_short_name(arena, value.type->name);
    return pair.text != NULL ? CF_PUSH(arena, &out->values, pair) : CF_NO_MEMORY;
}

static enum cf_status count_children(struct goc_value canceller, uint64_t *out)
{
    cf_addr map;
    CF_TRY(goc_read_word(goc_follow(canceller, "children"), 0, &map));
    return goc_map_length(canceller.rt, map, out);
}

uint64_t goc_context_children(struct goc_value canceller)
{
    uint64_t count;
    return count_children(canceller, &count) == CF_OK ? count : 0;
}

static enum cf_status read_cancellation(struct cf_arena *arena, struct goc_value canceller,
                                        struct goc_flat_context *out)
{
    CF_TRY(count_children(canceller, &out->children));
    struct goc_value cause = goc_dynamic_value(goc_follow(canceller, "cause|err"));
    if (cause.status != CF_OK)
        return cause.status == CF_NIL ? CF_OK : cause.status;
    struct cf_text text = cf_text_begin(arena);
    out->cancelled = true;
    if (goc_append_error(cause, &text) == CF_OK)
        out->cause = goc_conceal(arena, cf_text_finish(&text));
    return CF_OK;
}

enum cf_status goc_flatten_context(struct goc_value context, struct cf_arena *arena, struct goc_flat_context *out)
{
    CF_TRY(context.status);
    *out = (struct goc_flat_context){ 0 };
    out->has_deadline = goc_time_until(context.rt, goc_context_due(context), &out->time_left);
    struct goc_value canceller = goc_canceller_of(context);
    CF_TRY(canceller.status == CF_OK ? read_cancellation(arena, canceller, out) : CF_OK);
    for (int i = 0; i < GOC_MAX_CONTEXT_CHAIN && context.status == CF_OK; i++, context = goc_parent_context(context))
        if (goc_is_type(context, "context.valueCtx"))
            CF_TRY(add_value(arena, context, out));
    out->is_cut |= context.status != CF_NOT_FOUND && context.status != CF_NIL;
    for (size_t i = 0, j = out->values.len; i + 1 < j; i++, j--) {
        struct goc_context_value inner = out->values.items[i];
        out->values.items[i] = out->values.items[j - 1];
        out->values.items[j - 1] = inner;
    }
    return CF_OK;
}

static void append_escaped(struct cf_text *out, const char *text, bool quoted)
{
    struct cf_bytes bytes = { (const uint8_t *)text, strlen(text) };
    for (size_t i = 0; i < bytes.size; i++)
        quoted |= bytes.data[i] < ' ';
    if (quoted)
        goc_append_quoted(out, bytes);
    else
        cf_text_append(out, text, bytes.size);
}

static void next_part(struct cf_text *out, const char *words)
{
    cf_text_printf(out, "%s%s", out->len == 0 ? "ctx{" : ", ", words);
}

const char *goc_context_text(struct cf_arena *arena, const struct goc_flat_context *context)
{
    struct cf_text out = cf_text_begin(arena);
    if (context->is_cut)
        next_part(&out, "...");
    CF_EACH (value, &context->values) {
        next_part(&out, "");
        append_escaped(&out, value->key, false);
        cf_text_append(&out, ": ", 2);
        append_escaped(&out, value->text, value->is_string);
    }
    if (context->has_deadline && !context->cancelled) {
        int64_t unit = context->time_left >= 2 * GOC_SECOND ? GOC_SECOND : MILLISECOND;
        next_part(&out, "deadline in ");
        goc_append_duration(&out, context->time_left / unit * unit);
    }
    if (context->cancelled)
        next_part(&out, context->cause != NULL ? "cancelled: " : "cancelled");
    if (context->cause != NULL)
        append_escaped(&out, context->cause, true);
    if (context->children > 0) {
        next_part(&out, "");
        cf_text_printf(&out, "%" PRIu64 " %s", context->children, context->children == 1 ? "child" : "children");
    }
    cf_text_printf(&out, out.len == 0 ? "ctx{}" : "}");
    return cf_text_finish(&out);
}

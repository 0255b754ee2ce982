#include "analyzer/analysis/lookup/on_stack.h"

#include "analyzer/query/hint.h"
#include "analyzer/runtime/access/alternatives.h"
#include "analyzer/runtime/data/strings.h"
#include "analyzer/runtime/heap/conform.h"
#include "analyzer/runtime/stack/arguments.h"
#include "analyzer/values/format/instant.h"
#include "analyzer/values/format/literal.h"

enum {
    TEXT_CHECKED = 256,
    ENOUGH_CHECKS = 8
};

static const int64_t year = 365LL * 24 * 3600 * GOC_SECOND;

struct question {
    struct goc_runtime *rt;
    const struct goc_goroutine *goroutine;
    const struct goc_stack *stack;
    const char *functions;
};

struct frames {
    CF_VEC(const struct goc_slot_frame *) all;
};

static uint64_t key_of(const void *a, const void *b)
{
    return cf_hash_mix(cf_hash_mix(0, (uintptr_t)a), (uintptr_t)b);
}

static enum cf_status match_symbol(void *input, void *result)
{
    const char *const *symbol_and_functions = input;
    *(bool *)result = goc_function_matches(symbol_and_functions[0], symbol_and_functions[1]);
    return CF_OK;
}

/* Thousands of distinct stacks are made of few functions, so each of those is matched once. */
static enum cf_status find_call(void *input, void *result)
{
    static const struct goc_memo memo = { sizeof(bool), match_symbol };
    const struct question *q = input;
    const struct goc_call **found = result;
    for (const struct goc_call *call = q->stack->calls; *found == NULL && call < q->stack->calls + q->stack->len;
         call++) {
        const char *pair[] = { call->location != NULL ? call->location->symbol : NULL, q->functions };
        const bool *matches = goc_memo_at(q->rt->query, &memo, key_of(pair[0], pair[1]), pair, NULL);
        *found = matches != NULL && *matches ? call : NULL;
    }
    return CF_OK;
}

const struct goc_call *goc_call_among(struct goc_runtime *rt, const struct goc_stack *stack, const char *functions)
{
    static const struct goc_memo memo = { sizeof(struct goc_call *), find_call };
    const struct goc_call *const *call =
        goc_memo_at(rt->query, &memo, key_of(stack, functions), &(struct question){ rt, NULL, stack, functions }, NULL);
    return call != NULL ? *call : NULL;
}

static enum cf_status find_frames(void *input, void *result)
{
    const struct question *q = input;
    struct frames *frames = result;
    if (goc_call_among(q->rt, q->stack, q->functions) == NULL)
        return CF_OK;
    const struct goc_slots *slots = goc_slots_of(q->rt, q->goroutine);
    CF_EACH (frame, &slots->frames)
        if (goc_site_matches(frame->site, q->functions))
            CF_TRY(CF_PUSH(q->rt->query->arena, &frames->all, frame));
    return CF_OK;
}

static const struct frames *frames_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                      const char *functions)
{
    static const struct goc_memo memo = { sizeof(struct frames), find_frames };
    static const struct frames none;
    const struct frames *frames = goc_memo_at(rt->query, &memo, key_of(goroutine->stack, functions),
                                              &(struct question){ rt, goroutine, goroutine->stack, functions }, NULL);
    return frames != NULL ? frames : &none;
}

static bool has_required(struct goc_value object, const struct goc_object_spec *spec)
{
    for (size_t i = 0; i < CF_COUNT(spec->required) && spec->required[i] != NULL; i++) {
        uint64_t word;
        if (goc_read_word(goc_follow(object, spec->required[i]), 0, &word) != CF_OK || word == 0)
            return false;
    }
    return true;
}

/* A live slot has the same type in every goroutine with that stack, so once some have borne it out it is trusted. */
struct hint {
    const struct goc_type *type;
    uint32_t depth;
    unsigned checks_left;
    bool is_live;
    bool is_absent; /* the stack has none of the functions */
};

static struct goc_value search_frames(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                      const struct goc_object_spec *spec, const struct goc_type *type,
                                      struct hint *hint)
{
    const struct frames *frames = frames_of(rt, goroutine, spec->functions);
    bool is_parked = goroutine->status == GOC_STATUS_WAITING;
    for (enum goc_trust trust = GOC_SLOT_LIVE; trust <= GOC_SLOT_STALE; trust++) {
        CF_EACH (frame, &frames->all) {
            CF_EACH (slot, &(*frame)->all) {
                if (slot->trust != trust || (trust == GOC_SLOT_STALE && !(*frame)->interrupted))
                    continue;
                struct goc_value object = goc_value_at(rt, type, goc_slot_word(rt, goroutine, slot->depth));
                if (!(spec->may_be_field ? goc_fields_conform : goc_object_conforms)(rt, type, object.addr) ||
                    !has_required(object, spec))
                    continue;
                if (trust <= GOC_SLOT_OBJECT)
                    *hint = (struct hint){ type, slot->depth, ENOUGH_CHECKS, trust == GOC_SLOT_LIVE && is_parked };
                return object;
            }
        }
    }
    return goc_failed_value(rt, CF_UNAVAILABLE);
}

static struct hint *hint_for(struct goc_runtime *rt, const struct goc_stack *stack, const struct goc_object_spec *spec)
{
    static const struct goc_hint_kind kind = { sizeof(struct hint) };
    return goc_hint_at(rt->query, &kind, key_of(stack, spec));
}

struct goc_value goc_object_on_stack(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                     const struct goc_object_spec *spec)
{
    struct hint *hint = hint_for(rt, goroutine->stack, spec);
    if (hint != NULL && hint->type != NULL) {
        struct goc_value object = goc_value_at(rt, hint->type, goc_slot_word(rt, goroutine, hint->depth));
        if (hint->checks_left == 0 && object.addr != 0)
            return object;
        if (goc_fields_conform(rt, object.type, object.addr) && has_required(object, spec)) {
            hint->checks_left -= hint->is_live;
            return object;
        }
    }
    if (hint == NULL || hint->is_absent ||
        (hint->is_absent = goc_call_among(rt, goroutine->stack, spec->functions) == NULL))
        return goc_failed_value(rt, CF_NOT_FOUND);
    struct goc_value object = goc_failed_value(rt, CF_UNAVAILABLE);
    for (struct goc_alternatives each = { spec->type_names }; object.status != CF_OK && goc_next_alternative(&each);) {
        const struct goc_type *type = goc_type_named(rt->types, each.name);
        object = type != NULL ? search_frames(rt, goroutine, spec, type, hint) : object;
    }
    return object;
}

void goc_prefetch_objects(struct goc_runtime *rt, const struct goc_stack_group *group, size_t index,
                          const struct goc_object_spec *spec)
{
    const struct hint *hint = index % GOC_PREFETCH_BATCH == 0 ? hint_for(rt, group->stack, spec) : NULL;
    if (hint == NULL || hint->type == NULL)
        return;
    cf_addr objects[GOC_PREFETCH_BATCH];
    size_t count = goc_slot_words(rt, group, index, hint->depth, CF_COUNT(objects), objects);
    for (size_t i = 0; i < CF_COUNT(spec->ahead) && spec->ahead[i] != NULL; i++)
        goc_prefetch_path(rt, hint->type, objects, count, spec->ahead[i]);
}

static bool is_live(const struct goc_slot_frame *frame, uint64_t depth)
{
    CF_EACH (slot, &frame->all)
        if (slot->depth == depth && slot->trust <= GOC_SLOT_OBJECT)
            return true;
    return false;
}

/* Text that is no longer live may have been freed, unless it is a constant. */
static const char *read_argument(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                 const struct goc_slot_frame *frame, unsigned part)
{
    uint64_t data_at;
    uint64_t length_at;
    if (goc_argument_offset(frame->site, part, &data_at) != CF_OK ||
        goc_argument_offset(frame->site, part + 1, &length_at) != CF_OK)
        return NULL;
    cf_addr data = goc_slot_word(rt, goroutine, frame->arguments_depth - data_at);
    uint64_t length = goc_slot_word(rt, goroutine, frame->arguments_depth - length_at);
    const struct cf_region *region = cf_mem_region(rt->mem, data);
    struct cf_bytes start = { .size = CF_MIN(length, (uint64_t)TEXT_CHECKED) };
    const char *text;
    if (region == NULL || (region->writable && !is_live(frame, frame->arguments_depth - data_at)) || length == 0 ||
        cf_mem_view(rt->mem, data, start.size, &start.data) != CF_OK || !goc_is_text(start, start.size < length))
        return NULL;
    return goc_read_text(rt, data, length, &text) == CF_OK ? text : NULL;
}

const char *goc_string_argument(struct goc_runtime *rt, const struct goc_goroutine *goroutine, const char *functions,
                                unsigned part)
{
    const struct frames *frames = frames_of(rt, goroutine, functions);
    CF_EACH (frame, &frames->all) {
        bool is_own_frame = goc_function_matches((*frame)->site->func.name, functions);
        const char *text = is_own_frame ? read_argument(rt, goroutine, *frame, part) : NULL;
        if (text != NULL)
            return text;
    }
    return NULL;
}

/* The compiler spills the fields of a Time apart, but the first tells the wall time by itself. */
int64_t goc_time_in_frame(struct goc_runtime *rt, const struct goc_goroutine *goroutine, const char *functions,
                          int64_t near)
{
    const struct frames *frames = frames_of(rt, goroutine, functions);
    int64_t latest = 0;
    CF_EACH (frame, &frames->all) {
        CF_EACH (slot, &(*frame)->all) {
            uint64_t wall;
            if (cf_mem_uint(rt->mem, goroutine->g->stack.end - slot->depth, sizeof wall, &wall) != CF_OK)
                continue;
            int64_t time = goc_time_of_reading(wall);
            if (time > near - year && time < near + year)
                latest = CF_MAX(latest, time);
        }
    }
    return latest;
}

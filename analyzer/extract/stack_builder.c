#include "analyzer/extract/stack_builder.h"

enum {
    END = GOC_STACK_END_FRAMES,
    MIN_CYCLE_FRAMES = 16, /* less recursion than this reads better unfolded */
    MIN_CYCLE_REPEATS = 3,
};

void goc_stack_begin(struct goc_stack_builder *builder)
{
    builder->frame_count = builder->call_count = builder->hash = 0;
    builder->cycle_period = 0;
}

static struct goc_kept_frame *slot_of(struct goc_stack_builder *builder, uint64_t index)
{
    return &builder->frames[index < END ? index : END + index % END];
}

/* The longest run of repeated frames among the first `count`; of equal ones, that with the shortest period. */
static void find_cycle(struct goc_stack_builder *builder, size_t count)
{
    size_t longest = MIN_CYCLE_FRAMES - 1;
    for (size_t period = 1; period * MIN_CYCLE_REPEATS <= count; period++) {
        size_t start = 0;
        for (size_t i = period; i <= count; i++) {
            if (i < count && builder->frames[i].pc == builder->frames[i - period].pc)
                continue;
            if (i - start > longest && i - start >= period * MIN_CYCLE_REPEATS) {
                longest = i - start;
                builder->cycle_start = start;
                builder->cycle_period = period;
                builder->cycle_end = i;
            }
            start = i - period + 1;
        }
    }
}

void goc_stack_add(struct goc_stack_builder *builder, const struct goc_frame *frame)
{
    uint64_t index = builder->frame_count++;
    if (index == END)
        find_cycle(builder, END);
    if (builder->cycle_period != 0 && builder->cycle_end == index)
        builder->cycle_end += slot_of(builder, index - builder->cycle_period)->pc == frame->pc;
    *slot_of(builder, index) = (struct goc_kept_frame){ frame->site, frame->pc, frame->signal != NULL, frame->faulted };
    builder->call_count += frame->site->depth;
    builder->hash = cf_hash_mix(builder->hash, frame->pc * 4 + frame->exact_pc * 2 + (frame->signal != NULL));
}

static size_t count_calls(struct goc_stack_builder *builder, uint64_t from, uint64_t to)
{
    size_t count = 0;
    for (uint64_t i = from; i < to; i++)
        count += slot_of(builder, i)->site->depth;
    return count;
}

static struct goc_call *expand(struct goc_stack_builder *builder, uint64_t from, uint64_t to, struct goc_native *native,
                               struct goc_call *out)
{
    for (uint64_t i = from; i < to; i++) {
        const struct goc_kept_frame *frame = slot_of(builder, i);
        bool in_libc = frame->site->func.module == NULL && goc_native_is_system(native, frame->site->pc);
        for (size_t level = 0; level < frame->site->depth; level++) {
            const struct goc_location *location = &frame->site->locations[level];
            *out++ = (struct goc_call){
                .location = location,
                .site = frame->site,
                .pc = frame->pc,
                .interrupted = level == 0 && frame->interrupted,
                .faulted = level == 0 && frame->faulted,
                .system = in_libc || goc_is_runtime_location(location),
            };
        }
    }
    return out;
}

/* The index of the first frame that is kept at the outer end. */
static uint64_t tail_of(const struct goc_stack_builder *builder)
{
    return builder->frame_count > 2 * END ? builder->frame_count - END : CF_MIN(builder->frame_count, (uint64_t)END);
}

bool goc_stack_is(struct goc_stack_builder *builder, enum cf_status status, const struct goc_stack *stack)
{
    size_t at = 0;
    for (uint64_t i = 0; i < builder->frame_count; i = i + 1 == END ? tail_of(builder) : i + 1) {
        const struct goc_kept_frame *frame = slot_of(builder, i);
        const struct goc_call *call = at < stack->len ? &stack->calls[at] : NULL;
        if (call == NULL || call->pc != frame->pc || call->site->pc != frame->site->pc ||
            call->interrupted != frame->interrupted || call->faulted != frame->faulted)
            return false;
        at += frame->site->depth;
    }
    return at == stack->len && stack->len + stack->elided == builder->call_count && stack->status == status;
}

/* What the runtime calls through a trampoline is libc, also where the core names no files. */
static void mark_libc_calls(struct goc_call *calls, size_t len)
{
    bool in_libc = false;
    for (size_t i = len; i-- > 0;) {
        if (calls[i].location->native)
            calls[i].system |= in_libc;
        else
            in_libc = calls[i].system && cf_has_suffix(calls[i].location->symbol, "_trampoline");
    }
}

const struct goc_stack *goc_stack_finish(struct goc_stack_builder *builder, enum cf_status status,
                                         struct goc_native *native, struct cf_arena *arena)
{
    uint64_t count = builder->frame_count;
    uint64_t head = CF_MIN(count, (uint64_t)END);
    uint64_t tail = tail_of(builder);
    size_t head_calls = count_calls(builder, 0, head);
    size_t len = head_calls + count_calls(builder, tail, count);
    struct goc_stack *stack = CF_NEW(arena, struct goc_stack, 1);
    struct goc_call *calls = CF_NEW(arena, struct goc_call, len);
    if (stack == NULL || calls == NULL)
        return NULL;
    expand(builder, tail, count, native, expand(builder, 0, head, native, calls));
    mark_libc_calls(calls, len);
    *stack = (struct goc_stack){ calls, len, builder->call_count - len, head_calls, .status = status };

    if (count <= END)
        find_cycle(builder, count);
    if (builder->cycle_period != 0)
        stack->cycle = (struct goc_cycle){
            .start = count_calls(builder, 0, builder->cycle_start),
            .period = count_calls(builder, builder->cycle_start, builder->cycle_start + builder->cycle_period),
            .repeats = (builder->cycle_end - builder->cycle_start) / builder->cycle_period,
        };
    return stack;
}

#include "analyzer/extract/threads.h"

#include "analyzer/extract/stack_builder.h"

enum {
    MAX_SIGNAL_FRAMES = 16
};

/* The M's own record of it, or else the kernel's in the outermost signal frame. Its size is 0 if neither tells. */
static struct cf_signal_stack signal_stack_of(const struct goc_thread *thread)
{
    const struct goc_m *m = thread->m;
    if (m != NULL && m->signal_stack.end > m->signal_stack.start)
        return (struct cf_signal_stack){ m->signal_stack.start, m->signal_stack.end - m->signal_stack.start };
    size_t count = thread->signal_frames.len;
    return count > 0 ? thread->signal_frames.items[count - 1].context.stack : (struct cf_signal_stack){ 0 };
}

struct subject {
    struct goc_target *target;
    const struct cf_thread *thread;
};

static enum cf_status unwind(void *input, void *result)
{
    const struct subject *subject = input;
    struct goc_target *target = subject->target;
    struct goc_thread *thread = result;
    thread->thread = subject->thread;
    thread->signal = subject->thread == target->process->signalled ? &target->process->signal : NULL;
    struct goc_stack_builder builder;
    struct goc_unwinder u;
    goc_stack_begin(&builder);
    for (goc_unwind_thread(&u, target->rt, target->process, target->native, thread->thread); goc_unwind_next(&u);) {
        goc_stack_add(&builder, &u.frame);
        if (u.frame.signal != NULL && thread->signal_frames.len < MAX_SIGNAL_FRAMES)
            CF_TRY(CF_PUSH(target->query->arena, &thread->signal_frames, *u.frame.signal));
    }
    CF_TRY(goc_spend(target->query, builder.frame_count));
    if (u.status == CF_TRUNCATED)
        CF_TRY(cf_damage_note(target->query->damage, u.status, u.at.sp, "a thread's stack"));
    thread->m = u.m;
    thread->has_m = u.m != NULL;
    thread->m_id = thread->has_m ? u.m->id : 0;
    thread->has_goroutine = thread->has_m && u.m->g != NULL;
    thread->goroutine_id = thread->has_goroutine ? u.m->g->id : 0;
    thread->signal_stack = signal_stack_of(thread);
    thread->stack = goc_stack_finish(&builder, u.status, target->native, target->query->arena);
    return thread->stack != NULL ? CF_OK : CF_NO_MEMORY;
}

const struct goc_thread *goc_thread_of(struct goc_target *target, const struct cf_thread *thread)
{
    static const struct goc_memo memo = { sizeof(struct goc_thread), unwind };
    return goc_memo_at(target->query, &memo, (uintptr_t)thread, &(struct subject){ target, thread }, NULL);
}

static enum cf_status unwind_all(void *input, void *result)
{
    struct goc_target *target = input;
    struct goc_threads *threads = result;
    CF_EACH (kernel_thread, &target->process->threads) {
        const struct goc_thread *thread = goc_thread_of(target, kernel_thread);
        CF_TRY(thread != NULL ? CF_PUSH(target->query->arena, &threads->all, *thread) : CF_NO_MEMORY);
    }
    return CF_OK;
}

const struct goc_threads *goc_threads(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct goc_threads), unwind_all };
    return goc_memo_get(target->query, &memo, target, NULL);
}

#include "analyzer/extract/threads.h"

#include "analyzer/extract/stack_builder.h"

enum {
    MAX_SIGNAL_FRAMES = 16
};

static enum cf_status unwind(struct goc_target *target, struct goc_thread *thread)
{
    struct goc_stack_builder builder;
    struct goc_unwinder u;
    goc_stack_begin(&builder);
    for (goc_unwind_thread(&u, target->rt, target->process, target->native, thread->thread); goc_unwind_next(&u);) {
        goc_stack_add(&builder, &u.frame);
        if (u.frame.signal != NULL && thread->signal_frames.len < MAX_SIGNAL_FRAMES)
            CF_TRY(CF_PUSH(target->query->arena, &thread->signal_frames, *u.frame.signal));
    }
    if (u.status == CF_TRUNCATED)
        CF_TRY(cf_damage_note(target->query->damage, u.status, u.at.sp, "a thread's stack"));
    thread->m = u.m;
    thread->stack = goc_stack_finish(&builder, u.status, target->native, target->query->arena);
    return thread->stack != NULL ? CF_OK : CF_NO_MEMORY;
}

const struct goc_thread *goc_thread_of(struct goc_target *target, const struct cf_thread *kernel_thread)
{
    struct goc_thread *thread = cf_map_get(&target->memo, (uintptr_t)kernel_thread);
    if (thread != NULL)
        return thread;
    thread = CF_NEW(target->query->arena, struct goc_thread, 1);
    if (thread == NULL)
        return NULL;
    thread->thread = kernel_thread;
    if (unwind(target, thread) != CF_OK ||
        cf_map_put(target->query->arena, &target->memo, (uintptr_t)kernel_thread, thread) != CF_OK)
        return NULL;
    return thread;
}

static enum cf_status unwind_all(struct goc_target *target, struct goc_threads *threads)
{
    CF_EACH (kernel_thread, &target->process->threads) {
        const struct goc_thread *thread = goc_thread_of(target, kernel_thread);
        CF_TRY(thread != NULL ? CF_PUSH(target->query->arena, &threads->all, *thread) : CF_NO_MEMORY);
    }
    return CF_OK;
}

const struct goc_threads *goc_threads(struct goc_target *target)
{
    uint64_t key = (uintptr_t)&target->process->threads;
    struct goc_threads *threads = cf_map_get(&target->memo, key);
    if (threads != NULL)
        return threads;
    threads = CF_NEW(target->query->arena, struct goc_threads, 1);
    if (threads == NULL || unwind_all(target, threads) != CF_OK ||
        cf_map_put(target->query->arena, &target->memo, key, threads) != CF_OK)
        return NULL;
    return threads;
}

/* The verdict, goroutines and frames, one value at a time. All are memos, so they last until the target closes. */
#include "analyzer/api/handles.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/analysis/snapshot/take.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/report/compose/hang_signature.h"
#include "analyzer/text/log.h"
#include "corefile/base/guard.h"

/* An accessor has no way to fail, so the budget or the cancelling of the latest question must not stop it. */
static struct goc_target *resumed(gocore_target *target)
{
    cf_guard_for(target->inner);
    goc_query_resume(target->inner->query);
    return target->inner;
}

/* NULL if a file was lost, since the result may then be made of zeros. */
static const void *checked(gocore_target *target, const void *result)
{
    return goc_conclude(CF_OK, NULL, target->inner, NULL) != GOCORE_FAILED ? result : NULL;
}

static const struct goc_verdict *verdict_of(gocore_target *target)
{
    return checked(target,
                   target->inner->text != NULL ? &target->inner->text->dump->verdict : goc_verdict(resumed(target)));
}

static const struct goc_goroutine *g_of(const gocore_goroutine *goroutine)
{
    return (const struct goc_goroutine *)goroutine;
}

static const struct goc_call *call_of(const gocore_frame *frame)
{
    return (const struct goc_call *)frame;
}

const char *gocore_crash_kind(gocore_target *target)
{
    const struct goc_verdict *verdict = verdict_of(target);
    return verdict != NULL ? goc_verdict_kind_name(verdict) : NULL;
}

const char *gocore_crash_message(gocore_target *target)
{
    const struct goc_verdict *verdict = verdict_of(target);
    return verdict != NULL ? verdict->message : NULL;
}

const char *gocore_crash_signature(gocore_target *target)
{
    return checked(target, goc_bucket_signature(resumed(target)).hash);
}

const gocore_goroutine *gocore_crash_goroutine(gocore_target *target)
{
    const struct goc_verdict *verdict = verdict_of(target);
    return verdict != NULL ? (const gocore_goroutine *)verdict->goroutine : NULL;
}

const gocore_frame *gocore_crash_frame(gocore_target *target)
{
    const struct goc_verdict *verdict = verdict_of(target);
    return verdict != NULL && verdict->call.location != NULL ? (const gocore_frame *)&verdict->call : NULL;
}

static const gocore_goroutine *goroutine_at(gocore_target *target, size_t index)
{
    if (target->inner->text != NULL) {
        const struct goc_goroutine_list *list = &target->inner->text->dump->goroutines;
        return index < list->len ? (const gocore_goroutine *)&list->items[index] : NULL;
    }
    if (target->inner->rt == NULL)
        return NULL;
    const struct goc_goroutines *all = goc_goroutines(resumed(target)->rt);
    return index < all->gs.len ? (const gocore_goroutine *)goc_goroutine_of(target->inner->rt, &all->gs.items[index])
                               : NULL;
}

const gocore_goroutine *gocore_goroutine_at(gocore_target *target, size_t index)
{
    return checked(target, goroutine_at(target, index));
}

static const struct goc_goroutine *goroutine_by_id(gocore_target *target, uint64_t id)
{
    if (target->inner->text != NULL) {
        CF_EACH (goroutine, &target->inner->text->dump->goroutines)
            if (goroutine->id == id)
                return goroutine;
    }
    const struct goc_g *g = target->inner->rt != NULL ? goc_g_by_id(resumed(target)->rt, id) : NULL;
    return g != NULL ? goc_goroutine_of(target->inner->rt, g) : NULL;
}

const gocore_goroutine *gocore_goroutine_by_id(gocore_target *target, uint64_t id)
{
    return checked(target, goroutine_by_id(target, id));
}

uint64_t gocore_goroutine_id(const gocore_goroutine *goroutine)
{
    return g_of(goroutine)->id;
}

const char *gocore_goroutine_status(const gocore_goroutine *goroutine)
{
    return goc_status_name(g_of(goroutine)->status);
}

const char *gocore_goroutine_wait_reason(const gocore_goroutine *goroutine)
{
    return g_of(goroutine)->wait_reason;
}

bool gocore_goroutine_is_system(const gocore_goroutine *goroutine)
{
    return g_of(goroutine)->system;
}

const gocore_frame *gocore_frame_at(gocore_target *target, const gocore_goroutine *goroutine, size_t index)
{
    (void)target;
    const struct goc_stack *stack = g_of(goroutine)->stack;
    return index < stack->len ? (const gocore_frame *)&stack->calls[index] : NULL;
}

uint64_t gocore_frames_elided(gocore_target *target, const gocore_goroutine *goroutine, size_t index)
{
    (void)target;
    const struct goc_stack *stack = g_of(goroutine)->stack;
    return index == stack->elided_at ? stack->elided : 0;
}

const char *gocore_frame_function(const gocore_frame *frame)
{
    return call_of(frame)->location->function;
}

const char *gocore_frame_file(const gocore_frame *frame)
{
    return call_of(frame)->location->file;
}

int gocore_frame_line(const gocore_frame *frame)
{
    return call_of(frame)->location->line;
}

uint64_t gocore_frame_pc(const gocore_frame *frame)
{
    return call_of(frame)->pc;
}

bool gocore_frame_is_inlined(const gocore_frame *frame)
{
    return call_of(frame)->location->inlined;
}

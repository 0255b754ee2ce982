#include "analyzer/analysis/crash/fatal_text.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/panics.h"
#include "analyzer/dataflow/recover.h"
#include "analyzer/runtime/sched/backlog.h"
#include "corefile/base/limits.h"

/* The argument of throw, if it ends as the printed text does. */
static const char *thrown_text(struct goc_runtime *rt, const struct cf_thread *thread, const char *tail)
{
    struct goc_unwinder u;
    cf_addr data;
    uint64_t length;
    const uint8_t *bytes;
    if (!goc_unwind_to_throw(&u, rt, thread) ||
        goc_recover_argument(&u, goc_argument_recipe(rt, 0), false, &data) != CF_OK ||
        goc_recover_argument(&u, goc_argument_recipe(rt, 1), false, &length) != CF_OK || length > CF_MAX_MESSAGE ||
        cf_mem_view(rt->mem, data, length, &bytes) != CF_OK)
        return NULL;
    const char *text = cf_arena_copy(rt->query->arena, bytes, length);
    const char *last_line = strrchr(tail, '\n');
    return text != NULL && strstr(text, last_line != NULL ? last_line + 1 : tail) != NULL ? text : NULL;
}

enum cf_status goc_find_fatal_text(struct goc_runtime *rt, const struct cf_thread *thread, struct goc_verdict *verdict)
{
    struct goc_fatal_text text = { 0 };
    enum cf_status status = goc_read_fatal_text(rt, &text);
    if (status != CF_OK)
        return cf_damage_note(rt->query->damage, status, 0, "the message of the fatal error");
    const char *whole = text.cut ? thrown_text(rt, thread, text.message) : text.message;
    verdict->message = whole != NULL ? whole : cf_arena_printf(rt->query->arena, "...%s", text.message);
    verdict->fixed_text = goc_fixed_text(rt, whole);
    verdict->detail = text.detail;
    return CF_OK;
}

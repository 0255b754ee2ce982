#include "analyzer/analysis/goroutines/states.h"

#include "corefile/base/text.h"

#include <strings.h>

enum {
    MOST_LISTED = 12
};

/* A text has no table of them, and a script that asks for one should work on any release. */
/* clang-format off */
static const char *const wait_reasons[] = {
    "chan receive", "chan receive (nil chan)", "chan receive (durable)", "chan receive (synctest)",
    "chan send", "chan send (nil chan)", "chan send (durable)", "chan send (synctest)",
    "select", "select (no cases)", "select (durable)", "select (synctest)",
    "semacquire", "sync.Cond.Wait", "sync.Mutex.Lock", "sync.RWMutex.Lock", "sync.RWMutex.RLock",
    "sync.WaitGroup.Wait", "sync.WaitGroup.Wait (durable)", "synctest.Run", "synctest.Wait",
    "IO wait", "sleep", "coroutine", "panicwait", "debug call", "dumping heap", "stopping the world",
    "finalizer wait", "cleanup wait", "timer goroutine (idle)", "GOMAXPROCS updater (idle)",
    "garbage collection", "garbage collection scan", "force gc (idle)", "wait for GC cycle", "flushing proc caches",
    "GC assist marking", "GC assist wait", "GC mark termination", "GC scavenge wait", "GC sweep wait",
    "GC weak to strong wait", "GC worker (active)", "GC worker (idle)",
    "trace reader (blocked)", "trace goroutine status", "trace proc status", "page trace flush",
};
/* clang-format on */

static bool is_known(const struct goc_goroutine_list *list, const char *state)
{
    for (int status = 0; status < GOC_STATUS_COUNT; status++)
        if (strcasecmp(state, goc_status_name((enum goc_status)status)) == 0)
            return true;
    for (size_t i = 0; i < CF_COUNT(wait_reasons); i++)
        if (strcasecmp(state, wait_reasons[i]) == 0)
            return true;
    CF_EACH (group, &list->groups)
        if (strcasecmp(state, goc_state_name((*group)->members.items[0])) == 0)
            return true;
    return false;
}

enum cf_status goc_check_state(struct cf_arena *arena, const struct goc_goroutine_list *list, const char *state,
                               struct cf_error *error)
{
    if (is_known(list, state))
        return CF_OK;
    struct cf_text examples = cf_text_begin(arena);
    cf_text_printf(&examples, "'running', 'waiting'");
    size_t listed = 0;
    for (size_t i = 0; i < list->groups.len && listed < MOST_LISTED; i++) {
        const struct goc_goroutine *g = list->groups.items[i]->members.items[0];
        const char *quoted =
            g->system || g->wait_reason == NULL ? NULL : cf_arena_printf(arena, "'%s'", g->wait_reason);
        if (quoted != NULL && !examples.failed && strstr(examples.data, quoted) == NULL) {
            cf_text_printf(&examples, ", %s", quoted);
            listed++;
        }
    }
    return cf_fail(error, CF_USAGE, "--status does not know '%s'; it takes a status or a wait reason, such as %s",
                   state, examples.failed ? "running" : examples.data);
}

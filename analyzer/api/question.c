/* How a question begins and ends, and what it has to say besides its result. */
#include "analyzer/api/handles.h"

#include "analyzer/write/visible.h"
#include "corefile/base/guard.h"

#include <gocore/values.h>
#include <sched.h>

static _Thread_local gocore_code last_code;

void goc_begin_question(struct goc_target *target, const gocore_options *options)
{
    cf_guard_for(target);
    goc_query_begin(target->query, options->budget > 0 ? (uint64_t)options->budget : GOC_UNLIMITED);
    target->query->jobs = options->target.jobs > 0 ? (size_t)options->target.jobs : target->jobs;
    /* There is no use in analysing zeros. goc_end_reading gives the reason. */
    cf_guard_probe(target);
    if (cf_guard_check(target, NULL) != CF_OK)
        goc_query_cancel(target->query);
}

void gocore_cancel(gocore_target *target)
{
    goc_query_cancel(target->inner->query);
    target->cancellers++;
    struct goc_query *base = target->base;
    if (base != NULL)
        goc_query_cancel(base);
    target->cancellers--;
}

void goc_share_cancelling(gocore_target *target, struct goc_query *base)
{
    target->base = base;
    while (target->cancellers > 0)
        sched_yield();
    if (base != NULL && goc_query_status(target->inner->query) == CF_CANCELLED)
        goc_query_cancel(base);
}

enum cf_status goc_end_reading(struct goc_target *target, enum cf_status status, struct cf_error *error)
{
    cf_guard_probe(target);
    CF_TRY(cf_guard_check(target, error));
    enum cf_status stopped = goc_query_status(target->query);
    if (stopped == CF_CANCELLED)
        return cf_fail(error, stopped, "the question was cancelled before it had an answer");
    if (stopped != CF_OK)
        return cf_fail(error, stopped, "the answer takes more work than --budget allows; raise it, or leave it out");
    return status;
}

static const char *visible_copy(struct cf_arena *arena, const char *text)
{
    struct cf_text copy = cf_text_begin(arena);
    goc_append_visible(&copy, text);
    return copy.failed ? cf_status_text(CF_NO_MEMORY) : cf_text_finish(&copy);
}

static gocore_code code_of(enum cf_status status)
{
    static const gocore_code codes[] = {
        [CF_UNMAPPED] = GOCORE_E_UNMAPPED,
        [CF_NOT_DUMPED] = GOCORE_E_NOT_DUMPED,
        [CF_TRUNCATED] = GOCORE_E_TRUNCATED,
        [CF_INVALID] = GOCORE_E_INVALID,
        [CF_NOT_FOUND] = GOCORE_E_NOT_FOUND,
        [CF_UNSUPPORTED] = GOCORE_E_UNSUPPORTED,
        [CF_LIMIT] = GOCORE_E_LIMIT,
        [CF_NO_MEMORY] = GOCORE_E_NO_MEMORY,
        [CF_IO] = GOCORE_E_IO,
        [CF_USAGE] = GOCORE_E_USAGE,
        [CF_CANCELLED] = GOCORE_E_CANCELLED,
        [CF_NIL] = GOCORE_E_NIL,
        [CF_UNAVAILABLE] = GOCORE_E_UNAVAILABLE,
    };
    return (size_t)status < CF_COUNT(codes) ? codes[status] : GOCORE_E_INVALID;
}

gocore_code gocore_last_code(void)
{
    return last_code;
}

gocore_status goc_conclude(enum cf_status status, const struct cf_error *cause, const struct goc_target *target,
                           gocore_error *error)
{
    struct cf_error loss;
    if (cf_guard_check(target, &loss) != CF_OK) {
        status = CF_IO;
        cause = &loss;
    }
    last_code = code_of(status);
    if (status == CF_OK)
        return target != NULL && target->query->damage->partial ? GOCORE_PARTIAL : GOCORE_OK;
    if (error != NULL) {
        struct cf_arena arena = { 0 };
        const char *text =
            visible_copy(&arena, cause != NULL && cause->text[0] != '\0' ? cause->text : cf_status_text(status));
        size_t length = goc_utf8_prefix(text, strlen(text), sizeof error->text - 1);
        snprintf(error->text, sizeof error->text, "%.*s", (int)length, text);
        cf_arena_fini(&arena);
    }
    return status == CF_USAGE ? GOCORE_USAGE : GOCORE_FAILED;
}

const char *gocore_warning(gocore_target *target, size_t index)
{
    struct goc_query *query = target->inner->query;
    if (index >= query->damage->warnings.len)
        return NULL;
    char buffer[sizeof(struct cf_error)];
    const char *text = cf_warning_text(&query->damage->warnings.items[index], buffer, sizeof buffer);
    struct cf_arena scratch = { 0 };
    if (text[goc_plain_run(text)] != '\0')
        text = visible_copy(&scratch, text);
    const struct cf_interned *kept = cf_intern(&target->arena, &target->strings, text, strlen(text), NULL);
    cf_arena_fini(&scratch);
    return kept != NULL ? kept->bytes : cf_status_text(CF_NO_MEMORY);
}

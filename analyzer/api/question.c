/* How a question begins and ends, and what it has to say besides its result. */
#include "analyzer/api/handles.h"

#include "analyzer/write/visible.h"

void goc_begin_question(struct goc_target *target, const gocore_options *options)
{
    goc_query_begin(target->query, options->budget > 0 ? (uint64_t)options->budget : GOC_UNLIMITED);
}

void gocore_cancel(gocore_target *target)
{
    goc_query_cancel(target->inner->query);
}

enum cf_status goc_end_reading(struct goc_target *target, enum cf_status status, struct cf_error *error)
{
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

gocore_status goc_conclude(enum cf_status status, const struct cf_error *cause, const struct goc_target *target,
                           gocore_error *error)
{
    if (status == CF_OK)
        return target != NULL && target->query->damage->partial ? GOCORE_PARTIAL : GOCORE_OK;
    if (error != NULL) {
        struct cf_arena arena = { 0 };
        const char *text = visible_copy(&arena, cause->text[0] != '\0' ? cause->text : cf_status_text(status));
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

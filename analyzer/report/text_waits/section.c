/* Takes the place of the waits' section for a text. */
#include "analyzer/analysis/signature/signature.h"
#include "analyzer/analysis/text_waits/text_waits.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/text_waits/words.h"
#include "analyzer/target/text.h"

enum {
    DIGEST_RESOURCES = 5,
    RESOURCES_SHOWN = 50,
    PLACES_SHOWN = 4
};

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **view)
{
    struct goc_text_waits *waits = CF_NEW(report->query->arena, struct goc_text_waits, 1);
    enum cf_status status =
        waits != NULL ? goc_find_text_waits(report->target, report->options->source_dir, waits) : CF_NO_MEMORY;
    if (status != CF_OK)
        return cf_fail(error, status, "cannot work out the waits: %s", cf_status_text(status));
    *view = waits;
    return CF_OK;
}

static void put_id(struct goc_sink *out, const char *key, const struct goc_goroutine *goroutine)
{
    goc_put_count_if(out, key, goroutine->id != 0, goroutine->id);
}

static void describe_holders(struct goc_sink *out, const char *key, const struct goc_text_resource *resource,
                             bool guessed)
{
    goc_begin_list(out, key);
    CF_EACH (holder, &resource->holders) {
        if (holder->guessed != guessed)
            continue;
        goc_begin_record(out, NULL);
        put_id(out, "goroutine", holder->goroutine);
        goc_put_name(out, "owes", holder->use->shared ? "RUnlock" : "Unlock");
        goc_put_name(out, "kind", guessed ? "possible" : "locked");
        goc_describe_call(out, "frame", &(struct goc_call){ .location = holder->use->place });
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_resource(struct goc_sink *out, const struct goc_text_resource *resource)
{
    goc_begin_record(out, NULL);
    goc_put_name(out, "kind", resource->kind);
    goc_put_addr_if(out, "address", resource->address != 0, resource->address);
    goc_put_text(out, "name", resource->use != NULL ? resource->use->name : NULL);
    goc_put_name(out, "type", cf_has_prefix(resource->noun, "sync.") ? resource->noun : NULL);
    goc_put_int_if(out, "blocked_ns", resource->longest_wait > 0, resource->longest_wait);
    goc_begin_list(out, "waiters");
    CF_EACH (waiter, &resource->waiters) {
        goc_begin_record(out, NULL);
        put_id(out, "goroutine", waiter->goroutine);
        goc_put_name(out, "op", waiter->op);
        goc_end_record(out);
    }
    goc_end_list(out);
    if (resource->holders.len == 0 || resource->holders.items[0].guessed) {
        goc_put_null(out, "holders");
    } else {
        goc_begin_list(out, "holders");
        CF_EACH (holder, &resource->holders)
            put_id(out, NULL, holder->goroutine);
        goc_end_list(out);
    }
    if (resource->holders.len > 0)
        describe_holders(out, resource->holders.items[0].guessed ? "suspects" : "evidence", resource,
                         resource->holders.items[0].guessed);
    goc_end_record(out);
}

static void describe_set(struct goc_sink *out, const char *key, const struct goc_goroutine_set *set)
{
    goc_begin_list(out, key);
    CF_EACH (g, &set->members)
        if ((*g)->id != 0)
            put_id(out, NULL, *g);
    goc_end_list(out);
}

static void describe_deadlock(const struct goc_report *report, struct goc_sink *out,
                              const struct goc_text_deadlock *deadlock)
{
    struct cf_arena arena = { 0 };
    goc_begin_record(out, NULL);
    describe_set(out, "goroutines", &deadlock->members);
    describe_set(out, "victims", &deadlock->victims);
    goc_put_bool(out, "cycle", true);
    goc_put_name(out, "signature", goc_sign_deadlock(&arena, &report->snapshot.tables, &deadlock->members).hash);
    goc_begin_list(out, "frames");
    CF_EACH (g, &deadlock->members.members)
        goc_describe_call(out, NULL, goc_waiting_call((*g)->stack));
    goc_end_list(out);
    goc_end_record(out);
    cf_arena_fini(&arena);
}

/* A text can show a deadlock, but never that there is none. */
static void describe(const struct goc_report *report, const void *view, struct goc_sink *out)
{
    const struct goc_text_waits *waits = view;
    goc_begin_list(out, "waits");
    CF_EACH (resource, &waits->resources)
        describe_resource(out, *resource);
    goc_end_list(out);
    if (waits->deadlocks.len == 0) {
        goc_put_null(out, "deadlocks");
    } else {
        goc_begin_list(out, "deadlocks");
        CF_EACH (deadlock, &waits->deadlocks)
            describe_deadlock(report, out, deadlock);
        goc_end_list(out);
    }
    goc_put_null(out, "leaks");
}

static void present_deadlocks(const struct goc_report *report, const struct goc_text_waits *waits, struct goc_doc *doc)
{
    goc_begin_section(doc, "Deadlocks");
    CF_EACH (deadlock, &waits->deadlocks) {
        goc_begin_group(doc);
        goc_say(doc, GOC_ALERT, "%s DEADLOCK", deadlock->guessed ? "POSSIBLE" : "LIKELY");
        goc_present_text_cycle(report, doc, deadlock);
        goc_end_group(doc);
    }
    goc_end_section(doc);
}

static void present(const struct goc_report *report, const void *view, struct goc_doc *doc)
{
    const struct goc_text_waits *waits = view;
    const struct goc_report_options *options = report->options;
    size_t usual = report->digest ? DIGEST_RESOURCES : RESOURCES_SHOWN;
    size_t most = options->top > 0 ? (size_t)options->top : options->all ? SIZE_MAX : usual;
    if (report->digest && waits->resources.len == 0)
        return;
    if (!report->digest && waits->deadlocks.len > 0)
        present_deadlocks(report, waits, doc);
    goc_begin_section(doc, "Waits");
    if (waits->resources.len == 0)
        goc_line(doc, GOC_PLAIN, "The text shows no goroutine that waits.");
    for (size_t i = 0; i < CF_MIN(waits->resources.len, most); i++) {
        goc_begin_group(doc);
        goc_say_text_resource(report, doc, waits->resources.items[i]);
        goc_end_line(doc);
        goc_present_text_parties(doc, waits->resources.items[i], options->all ? SIZE_MAX : PLACES_SHOWN);
        goc_end_group(doc);
    }
    if (waits->resources.len > most) {
        goc_say(doc, GOC_DIM, "%s more: ", goc_human_count(waits->resources.len - most).text);
        goc_line(doc, GOC_COMMAND, "gocore waits --all");
    }
    goc_end_section(doc);
}

static enum cf_status write_plain(const struct goc_report *report, const void *view, FILE *stream,
                                  struct cf_error *error)
{
    (void)view;
    (void)stream;
    return goc_require_core(report->target, "--dot", error);
}

const struct goc_section goc_text_waits_section = { prepare, describe, present, write_plain };

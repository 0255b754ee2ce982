#include "analyzer/report/waits/waits.h"

#include "analyzer/analysis/signature/signature.h"
#include "analyzer/report/common/frames.h"

/* NULL unless they were asked for. */
static const struct goc_leaks *leaks_of(const struct goc_report *report)
{
    return cf_map_get(&report->target->memo, (uintptr_t)&goc_waits_section);
}

static enum cf_status prepare_leaks(struct goc_report *report, struct cf_error *error)
{
    struct goc_target *target = report->target;
    struct goc_leaks *leaks = CF_NEW(target->query->arena, struct goc_leaks, 1);
    if (leaks == NULL || cf_map_put(target->query->arena, &target->memo, (uintptr_t)&goc_waits_section, leaks) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory while looking for leaks");
    CF_TRY(goc_find_leaks(target, report->options->ignore, report->options->ignore_count, error, leaks));
    if (leaks->all.len > 0)
        report->findings |= GOC_FOUND_LEAK;
    return CF_OK;
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    (void)prepared;
    if (report->target->rt == NULL)
        return CF_OK;
    const struct goc_waits *waits = goc_name_waits(report->target);
    if (waits == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory while reading what goroutines wait on");
    if (waits->deadlocks.len > 0)
        report->findings |= GOC_FOUND_DEADLOCK;
    return report->options->leaks ? prepare_leaks(report, error) : CF_OK;
}

static void describe_ids(struct goc_sink *out, const char *key, const goc_g_list *gs)
{
    goc_begin_list(out, key);
    CF_EACH (g, gs)
        goc_put_count(out, NULL, (*g)->id);
    goc_end_list(out);
}

static void describe_deadlock(struct goc_runtime *rt, struct goc_sink *out, const struct goc_deadlock *deadlock)
{
    struct goc_signature signature = goc_deadlock_signature(rt, deadlock->members.items, deadlock->members.len);
    goc_begin_record(out, NULL);
    describe_ids(out, "goroutines", &deadlock->members);
    describe_ids(out, "victims", &deadlock->victims);
    goc_put_bool(out, "cycle", deadlock->cycle);
    goc_put_name(out, "signature", signature.hash);
    goc_begin_list(out, "frames");
    CF_EACH (g, &deadlock->members)
        goc_describe_call(out, NULL, goc_waiting_call(goc_stack_of(rt, *g)));
    goc_end_list(out);
    goc_end_record(out);
}

static void describe_leaks(struct goc_runtime *rt, struct goc_sink *out, const struct goc_leaks *leaks)
{
    goc_begin_list(out, "leaks");
    CF_EACH (leak, &leaks->all) {
        struct goc_call creator = goc_created_by(rt, leak->members.items[0]);
        goc_begin_record(out, NULL);
        describe_ids(out, "goroutines", &leak->members);
        goc_describe_call(out, "frame", goc_waiting_call(leak->stack));
        goc_describe_call(out, "created_by", &creator);
        goc_put_name(out, "wait_reason", leak->members.items[0]->wait_reason);
        goc_put_count_if(out, "heap_bytes", leaks->proven, leak->heap_bytes);
        goc_put_count(out, "stack_bytes", leak->stack_bytes);
        goc_describe_stack(out, leak->stack);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)prepared;
    const struct goc_waits *waits = goc_waits(report->target);
    if (waits == NULL) {
        goc_put_null(out, "waits");
        goc_put_null(out, "deadlocks");
    } else {
        goc_begin_list(out, "waits");
        CF_EACH (resource, &waits->resources)
            goc_describe_resource(report, out, waits, *resource);
        goc_end_list(out);
        goc_begin_list(out, "deadlocks");
        CF_EACH (deadlock, &waits->deadlocks)
            describe_deadlock(report->target->rt, out, deadlock);
        goc_end_list(out);
    }
    if (leaks_of(report) != NULL)
        describe_leaks(report->target->rt, out, leaks_of(report));
    else
        goc_put_null(out, "leaks");
}

/* In `analyze` the deadlocks are part of the verdict. */
static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    (void)prepared;
    const struct goc_waits *waits = goc_waits(report->target);
    if (waits == NULL)
        return;
    if (!report->digest) {
        goc_begin_section(doc, "Deadlocks");
        goc_present_deadlocks(report, doc, waits);
        goc_end_section(doc);
    }
    if (leaks_of(report) != NULL) {
        goc_begin_section(doc, "Leaks");
        goc_present_leaks(report, doc, waits, leaks_of(report));
        goc_end_section(doc);
    }
    goc_begin_section(doc, "Waits");
    goc_present_wait_graph(report, doc, waits);
    goc_present_resources(report, doc, waits);
    goc_end_section(doc);
}

static enum cf_status write_plain(const struct goc_report *report, const void *prepared, FILE *stream,
                                  struct cf_error *error)
{
    (void)prepared;
    const struct goc_waits *waits = goc_waits(report->target);
    if (waits == NULL)
        return cf_fail(error, CF_NOT_FOUND,
                       "there is no wait graph without the Go binary of this core; name it after the core");
    enum cf_status status = goc_write_wait_graph(report, waits, stream);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot write the graph: %s", cf_status_text(status));
}

const struct goc_section goc_waits_section = {
    .prepare = prepare,
    .describe = describe,
    .present = present,
    .write_plain = write_plain,
};

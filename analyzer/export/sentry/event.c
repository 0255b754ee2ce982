#include "analyzer/export/sentry/event.h"

#include "analyzer/export/sentry/frames.h"
#include "analyzer/report/crash/view.h"
#include "analyzer/report/findings/section.h"
#include "analyzer/write/visible.h"

#include <inttypes.h>

/* Sentry refuses an event of more than a megabyte, and a longer tag or release. */
enum {
    MAX_THREADS = 32,
    MAX_PANICS = 8,
    MAX_FINDINGS = 8,
    MAX_MESSAGE = 4096,
    MAX_TAG = 190
};

struct event {
    const struct goc_report *report;
    const struct goc_identity *identity;
    const struct goc_verdict *verdict;
    const struct goc_findings *findings;
    const struct goc_finding *top;         /* NULL if nothing was found */
    const struct goc_goroutine *goroutine; /* that is blamed; may be NULL */
    const char *signature;
    struct cf_arena *arena;
    struct goc_sink *out;
};

static char *cut(const struct event *e, const char *text, size_t length, size_t room)
{
    return cf_arena_copy(e->arena, text, goc_utf8_prefix(text, length, room));
}

/* One line of it, or all. */
static const char *finding_text(const struct event *e, const struct goc_finding *finding, bool whole)
{
    char *text = goc_finding_text(e->report, finding);
    const char *kept = text != NULL ? cut(e, text, whole ? strlen(text) : strcspn(text, "\n"), MAX_MESSAGE) : NULL;
    free(text);
    return kept;
}

static const char *message_of(const struct event *e, const char *message, const char *fixed_text)
{
    const char *text = e->report->options->redact ? fixed_text : message;
    return text != NULL ? cut(e, text, strlen(text), MAX_MESSAGE) : NULL;
}

static bool has_died(const struct event *e)
{
    return e->verdict->kind != GOC_CRASH_NONE;
}

static const char *exception_type(const struct event *e)
{
    const struct goc_verdict *verdict = e->verdict;
    if (verdict->stack == NULL && e->top != NULL && strcmp(e->top->kind->name, "crash") != 0)
        return e->top->kind->name;
    if (verdict->ending.for_memory)
        return "out of memory";
    if ((verdict->kind == GOC_CRASH_SIGNAL || verdict->kind == GOC_CRASH_KILLED) && verdict->fault.name != NULL)
        return verdict->fault.name;
    return verdict->kind == GOC_CRASH_FATAL ? "fatal error"
           : has_died(e)                    ? goc_crash_kind_name(verdict->kind)
                                            : "snapshot";
}

static void put_mechanism(const struct event *e)
{
    const struct goc_verdict *verdict = e->verdict;
    goc_begin_record(e->out, "mechanism");
    goc_put_name(e->out, "type", "gocore");
    goc_put_bool(e->out, "handled", !has_died(e));
    if (verdict->signal.number != 0) {
        goc_begin_record(e->out, "meta");
        goc_begin_record(e->out, "signal");
        goc_put_int(e->out, "number", verdict->signal.number);
        goc_put_name(e->out, "name", verdict->fault.name);
        goc_put_int_if(e->out, "code", verdict->signal.has_code, verdict->signal.code);
        goc_put_name(e->out, "code_name", verdict->fault.detail);
        goc_end_record(e->out);
        goc_end_record(e->out);
    }
    goc_end_record(e->out);
}

/* Oldest first, as in a chain of causes. */
static void put_earlier_panics(const struct event *e)
{
    size_t count = e->verdict->panics.len - (e->verdict->kind == GOC_CRASH_PANIC && e->verdict->panics.len > 0);
    for (size_t i = 0; i < CF_MIN(count, (size_t)MAX_PANICS); i++) {
        const struct goc_panic *panic = &e->verdict->panics.items[i];
        goc_begin_record(e->out, NULL);
        goc_put_name(e->out, "type", "panic");
        goc_put_name(e->out, "value", message_of(e, panic->message, panic->fixed_text));
        goc_put_sentry_stack(e->report, e->out, &(struct goc_stack){ &panic->call, panic->call.location != NULL });
        goc_end_record(e->out);
    }
}

static void put_exception(const struct event *e)
{
    const struct goc_verdict *verdict = e->verdict;
    const char *value = message_of(e, verdict->message, verdict->fixed_text);
    if (e->top != NULL && (value == NULL || verdict->stack == NULL))
        value = finding_text(e, e->top, false);
    goc_begin_record(e->out, "exception");
    goc_begin_list(e->out, "values");
    put_earlier_panics(e);
    goc_begin_record(e->out, NULL);
    goc_put_name(e->out, "type", exception_type(e));
    goc_put_name(e->out, "value", value);
    if (e->goroutine != NULL)
        goc_put_count(e->out, "thread_id", e->goroutine->id);
    put_mechanism(e);
    goc_put_sentry_stack(e->report, e->out,
                         verdict->stack != NULL || e->goroutine == NULL ? verdict->stack : e->goroutine->stack);
    goc_end_record(e->out);
    goc_end_list(e->out);
    goc_end_record(e->out);
}

static void put_thread(const struct event *e, const struct goc_goroutine *g, size_t alike)
{
    bool is_blamed = e->goroutine != NULL && g->id == e->goroutine->id;
    goc_begin_record(e->out, NULL);
    goc_put_count(e->out, "id", g->id);
    goc_put_name(e->out, "name",
                 alike > 0 ? cf_arena_printf(e->arena, "goroutine %" PRIu64 " and %zu like it", g->id, alike)
                           : cf_arena_printf(e->arena, "goroutine %" PRIu64, g->id));
    goc_put_name(e->out, "state", goc_state_name(g));
    goc_put_bool(e->out, "crashed", is_blamed && has_died(e));
    goc_put_bool(e->out, "current", is_blamed);
    goc_put_bool(e->out, "main", g->id == 1);
    goc_put_sentry_stack(e->report, e->out, g->stack);
    goc_end_record(e->out);
}

/* Goroutines stand for threads: the one that is blamed, and then one of each of the program's largest groups. */
static void put_threads(const struct event *e)
{
    const struct goc_goroutine_list *list = e->report->snapshot.goroutines;
    if (list == NULL || list->len == 0)
        return;
    goc_begin_record(e->out, "threads");
    goc_begin_list(e->out, "values");
    if (e->goroutine != NULL)
        put_thread(e, e->goroutine, 0);
    for (size_t i = 0; i < CF_MIN(list->groups.len, (size_t)MAX_THREADS); i++) {
        const struct goc_stack_group *group = list->groups.items[i];
        size_t first = e->goroutine != NULL && group->members.items[0]->id == e->goroutine->id;
        if (first < group->members.len && (i == 0 || !group->members.items[first]->system))
            put_thread(e, group->members.items[first], group->members.len - first - 1);
    }
    goc_end_list(e->out);
    goc_end_record(e->out);
}

/* Leaves out what is unknown. Tags and releases have no control characters, and releases no slashes. */
static void put_short(const struct event *e, const char *key, const char *text)
{
    char *copy = text != NULL && *text != '\0' ? cut(e, text, strlen(text), MAX_TAG) : NULL;
    for (char *c = copy; c != NULL && *c != '\0'; c++)
        if ((unsigned char)*c < ' ' || *c == '/' || *c == '\\')
            *c = '_';
    if (copy != NULL)
        goc_put_name(e->out, key, copy);
}

static const char *release_of(const struct event *e)
{
    const struct goc_build_info *build = &e->identity->build;
    const char *version = build->module_version;
    if (version == NULL || version[0] != 'v') /* "(devel)" */
        version = goc_build_setting(build, "vcs.revision");
    version = version != NULL ? version : e->identity->gnu_build_id;
    version = version != NULL ? version : e->identity->go_build_id;
    const char *name = build->path != NULL && build->module != NULL ? cf_base_name(build->path) : e->identity->program;
    return version != NULL ? cf_arena_printf(e->arena, "%s@%s", name != NULL ? name : "program", version) : NULL;
}

static void put_context(const struct event *e, const char *key, const char *name, const char *version)
{
    goc_begin_record(e->out, key);
    put_short(e, "name", name);
    put_short(e, "version", version);
    goc_end_record(e->out);
}

static void put_surroundings(const struct event *e)
{
    put_short(e, "release", release_of(e));
    goc_begin_record(e->out, "tags");
    put_short(e, "crash.kind", goc_verdict_kind_name(e->verdict));
    put_short(e, "finding", e->top != NULL ? e->top->kind->name : NULL);
    put_short(e, "program", e->identity->program);
    put_short(e, "arch", e->identity->arch);
    goc_end_record(e->out);
    goc_begin_record(e->out, "contexts");
    put_context(e, "runtime", "go", e->identity->build.go_version);
    if (e->identity->os != NULL)
        put_context(e, "os", e->identity->os, NULL);
    goc_end_record(e->out);
    goc_begin_record(e->out, "extra");
    goc_begin_list(e->out, "findings");
    for (size_t i = 0; i < CF_MIN(e->findings->all.len, (size_t)MAX_FINDINGS); i++)
        goc_put_name(e->out, NULL, finding_text(e, &e->findings->all.items[i], true));
    goc_end_list(e->out);
    goc_end_record(e->out);
}

/* The same for each export of one core, so that Sentry drops a second copy. It has the form of a UUID of version 4. */
static const char *event_id(const struct event *e)
{
    uint64_t high = cf_hash_mix(cf_hash_mix(cf_hash_text(e->signature != NULL ? e->signature : ""), e->identity->pid),
                                e->identity->time);
    uint64_t low =
        cf_hash_mix(high, cf_hash_text(e->identity->core_path != NULL ? cf_base_name(e->identity->core_path) : ""));
    return cf_arena_printf(e->arena, "%016" PRIx64 "%016" PRIx64, (high & ~(uint64_t)0xf000) | 0x4000,
                           low >> 2 | (uint64_t)1 << 63);
}

static struct event event_of(const struct goc_report *report)
{
    const struct goc_crash_view *crash = goc_view_of(report, GOC_SECTION_CRASH);
    struct event e = { report, report->snapshot.identity, crash->verdict, goc_view_of(report, GOC_SECTION_FINDINGS) };
    e.top = e.findings->all.len > 0 ? e.findings->all.items : NULL;
    e.goroutine = e.verdict->goroutine;
    if (e.verdict->stack == NULL && e.top != NULL && e.top->goroutines.all.len > 0 &&
        report->snapshot.goroutines != NULL)
        e.goroutine = goc_goroutine_by_id(report->snapshot.goroutines, e.top->goroutines.all.items[0]);
    e.signature = report->hang_signature.hash != NULL ? report->hang_signature.hash : crash->signature.hash;
    e.arena = report->query->arena;
    return e;
}

enum cf_status goc_write_sentry_event(const struct goc_report *report, FILE *stream)
{
    struct event e = event_of(report);
    CF_TRY(goc_sink_open(stream, (struct goc_sink_options){ report->options->redact }, &e.out));
    goc_begin_record(e.out, NULL);
    goc_put_name(e.out, "event_id", event_id(&e));
    if (e.identity->time != 0)
        goc_put_name(e.out, "timestamp", goc_human_time(e.identity->time).text);
    goc_put_name(e.out, "platform", "go");
    goc_put_name(e.out, "level", has_died(&e) ? "fatal" : e.top != NULL ? "error" : "info");
    if (e.signature != NULL)
        goc_put_names(e.out, "fingerprint", &e.signature, 1);
    put_exception(&e);
    put_threads(&e);
    put_surroundings(&e);
    goc_end_record(e.out);
    return goc_sink_close(e.out);
}

#include "analyzer/triage/record.h"

#include "analyzer/analysis/snapshot/take.h"
#include "analyzer/export/stack_counter.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/compose/compose.h"
#include "analyzer/report/compose/hang_signature.h"

#define STRING(field)                                                                                                  \
    {                                                                                                                  \
#field, offsetof(struct goc_crash_record, field)                                                               \
    }

const struct goc_record_string goc_target_strings[] = {
    STRING(core),           STRING(os),           STRING(arch),       STRING(program), STRING(package),
    STRING(module_version), STRING(vcs_revision), STRING(go_version), STRING(time),    { 0 },
};

static const char *why_unusable(struct goc_target *target)
{
    const struct cf_damage *damage = target->query->damage;
    char buffer[sizeof(struct cf_error)];
    const char *text = NULL;
    if (damage->warnings.len > 0)
        text =
            cf_arena_printf(target->query->arena, "%s",
                            cf_warning_text(&damage->warnings.items[damage->warnings.len - 1], buffer, sizeof buffer));
    return text != NULL ? text : cf_status_text(CF_NO_MEMORY);
}

struct goc_crash_record goc_record_from_snapshot(struct cf_arena *arena, const struct goc_snapshot *snapshot)
{
    const struct goc_identity *identity = snapshot->identity;
    const struct goc_verdict *verdict = snapshot->verdict;
    if (verdict->unexplained)
        return (struct goc_crash_record){
            .core = identity->core_path,
            .error = "the core is too cut or damaged to tell why it ended; gocore analyze shows what survives"
        };
    const struct goc_build_info *build = &identity->build;
    struct goc_signature signature = goc_sign_crash(arena, snapshot);
    return (struct goc_crash_record){
        .core = identity->core_path,
        .os = identity->os,
        .arch = identity->arch,
        .program = identity->program,
        .package = build->path,
        .module_version = build->module_version,
        .vcs_revision = goc_build_setting(build, "vcs.revision"),
        .go_version = build->go_version,
        .time = identity->time != 0 ? cf_arena_printf(arena, "%s", goc_human_time(identity->time).text) : NULL,
        .pid = identity->pid,
        .is_text = identity->origin == CF_ORIGIN_TEXT,
        .experimental = build->experiments != NULL,
        .stripped = goc_is_stripped(snapshot),
        .truncated = identity->missing_bytes > 0 || identity->is_cut,
        .kind = goc_crash_kind_name(verdict->kind),
        .message = verdict->message,
        .signature = signature.hash,
        .signature_parts = { signature.parts.items, signature.parts.len },
        .location = verdict->call.location != NULL ? *verdict->call.location : (struct goc_location){ 0 },
        .pc = verdict->call.pc,
    };
}

struct goc_crash_record goc_crash_record_of(struct goc_target *target)
{
    struct goc_snapshot snapshot = { 0 };
    if ((target->rt == NULL && target->text == NULL) ||
        goc_take_snapshot(target, GOC_PART_IDENTITY | GOC_PART_VERDICT, &snapshot) != CF_OK ||
        goc_take_snapshot(target, goc_parts_to_sign(snapshot.verdict), &snapshot) != CF_OK)
        return (struct goc_crash_record){ .core = target->core_path, .error = why_unusable(target) };
    struct goc_crash_record record = goc_record_from_snapshot(target->query->arena, &snapshot);
    struct goc_stack_counter counter = goc_stack_counter(target);
    record.stack_counter = (struct goc_names){ counter.lines.items, counter.lines.len };
    struct goc_signature hang;
    if (record.error == NULL && goc_sign_top_finding(target, &hang) == CF_OK && hang.hash != NULL) {
        record.signature = hang.hash;
        record.signature_parts = (struct goc_names){ hang.parts.items, hang.parts.len };
    }
    return record;
}

static enum cf_status intern_string(struct cf_arena *arena, struct cf_intern_table *strings, const char **text)
{
    if (*text == NULL)
        return CF_OK;
    const struct cf_interned *kept = cf_intern(arena, strings, *text, strlen(*text), NULL);
    *text = kept != NULL ? kept->bytes : NULL;
    return kept != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status intern_names(struct cf_arena *arena, struct cf_intern_table *strings, struct goc_names *names)
{
    if (names->len == 0) {
        names->items = NULL;
        return CF_OK;
    }
    const char **items = cf_arena_copy(arena, names->items, names->len * sizeof *items);
    if (items == NULL)
        return CF_NO_MEMORY;
    names->items = items;
    for (size_t i = 0; i < names->len; i++)
        CF_TRY(intern_string(arena, strings, &items[i]));
    return CF_OK;
}

enum cf_status goc_intern_record(struct cf_arena *arena, struct cf_intern_table *strings,
                                 struct goc_crash_record *record)
{
    const char **others[] = { &record->error,     &record->kind,          &record->message,
                              &record->signature, &record->location.file, &record->location.function };
    for (size_t i = 0; i < CF_COUNT(others); i++)
        CF_TRY(intern_string(arena, strings, others[i]));
    for (const struct goc_record_string *string = goc_target_strings; string->key != NULL; string++)
        CF_TRY(intern_string(arena, strings, (const char **)((char *)record + string->offset)));
    CF_TRY(intern_names(arena, strings, &record->signature_parts));
    return intern_names(arena, strings, &record->stack_counter);
}

void goc_describe_record_crash(struct goc_sink *out, const struct goc_crash_record *record)
{
    struct goc_call call = { .location = &record->location, .pc = record->pc };
    goc_put_name(out, "kind", record->kind);
    goc_put_text(out, "message", record->message);
    goc_describe_call(out, "frame", record->location.function != NULL ? &call : NULL);
    goc_put_name(out, "signature", record->signature);
    goc_put_names(out, "signature_parts", record->signature_parts.items, record->signature_parts.len);
}

void goc_describe_failure(struct goc_sink *out, const struct goc_crash_record *record)
{
    goc_begin_record(out, NULL);
    goc_put_name(out, "path", record->core);
    goc_put_name(out, "error", record->error);
    goc_end_record(out);
}

static void describe_crash(struct goc_sink *out, const struct goc_crash_record *record)
{
    goc_begin_record(out, "target");
    for (const struct goc_record_string *string = goc_target_strings; string->key != NULL; string++)
        goc_put_name(out, string->key, *(const char *const *)((const char *)record + string->offset));
    goc_put_int_if(out, "pid", record->pid != 0, record->pid);
    if (record->is_text)
        goc_put_name(out, "input", "text");
    goc_put_bool(out, "experimental", record->experimental);
    goc_put_bool(out, "stripped", record->stripped);
    goc_put_bool(out, "truncated", record->truncated);
    goc_end_record(out);
    goc_begin_record(out, "crash");
    goc_describe_record_crash(out, record);
    goc_put_names(out, "stack_counter", record->stack_counter.items, record->stack_counter.len);
    goc_end_record(out);
}

enum cf_status goc_write_record(const struct goc_crash_record *record, bool redact, FILE *stream)
{
    struct goc_sink *out;
    struct cf_damage damage = { 0 };
    CF_TRY(goc_begin_report(stream, (struct goc_sink_options){ .redact = redact, .one_line = true }, &out));
    if (record->error != NULL) {
        cf_damage_missing(&damage, "the file could not be used");
        goc_begin_list(out, "failed");
        goc_describe_failure(out, record);
        goc_end_list(out);
    } else {
        describe_crash(out, record);
    }
    if (record->truncated)
        cf_damage_missing(&damage, record->is_text ? "the traceback is cut off" : "the core is truncated");
    enum cf_status status = goc_end_report(out, &damage);
    cf_damage_fini(&damage);
    return status;
}

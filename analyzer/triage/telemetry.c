#include "analyzer/triage/telemetry.h"

#include "corefile/base/text.h"

#include <sys/random.h>
#include <time.h>

enum {
    MAX_NAME = 4096,
    DATE_LENGTH = 10
};

static const char stack_counter[] = "crash/crash";

/* One increment of one counter. */
struct tally {
    const struct goc_telemetry_program *program;
    bool stack;
    const char *name; /* NULL only marks the program as present */
};

struct tallies {
    CF_VEC(struct tally) all;
    const struct goc_upload_config *config;
    double x;
    struct cf_arena arena;
};

static const char *or_else(const char *text, const char *fallback)
{
    return text != NULL ? text : fallback;
}

/* Telemetry calls all builds without a release's name "devel", and gives Go's own tools Go's version. */
static struct goc_telemetry_program program_of(const struct goc_crash_record *record)
{
    struct goc_telemetry_program program = { or_else(record->package, or_else(record->program, "")),
                                             or_else(record->module_version, ""), or_else(record->go_version, ""),
                                             or_else(record->os, ""), or_else(record->arch, "") };
    if (record->experimental || !cf_has_prefix(program.go_version, "go1") || strpbrk(program.go_version, "- ") != NULL)
        program.go_version = "devel";
    if (cf_has_prefix(program.path, "cmd/"))
        program.version = program.go_version;
    else if (strstr(program.version, "devel") != NULL || strchr(program.version, '-') != strrchr(program.version, '-'))
        program.version = "devel";
    return program;
}

static enum cf_status count(struct tallies *tallies, const struct goc_telemetry_program *program, const char *chart,
                            const char *bucket)
{
    const char *name = cf_arena_printf(&tallies->arena, "%s%s", chart, bucket);
    if (name == NULL)
        return CF_NO_MEMORY;
    if (tallies->x > goc_upload_rule(tallies->config, program->path, false, name).rate)
        return CF_OK;
    return CF_PUSH(&tallies->arena, &tallies->all, (struct tally){ program, false, name });
}

static enum cf_status count_stack(struct tallies *tallies, const struct goc_telemetry_program *program,
                                  struct goc_names lines)
{
    struct goc_counter_rule rule = goc_upload_rule(tallies->config, program->path, true, stack_counter);
    if (tallies->x > rule.rate)
        return CF_OK;
    struct cf_text name = cf_text_begin(&tallies->arena);
    cf_text_printf(&name, "%s", stack_counter);
    for (size_t i = 0; i < lines.len && i < rule.depth && name.len + strlen(lines.items[i]) < MAX_NAME; i++)
        cf_text_printf(&name, "\n%s", lines.items[i]);
    return name.failed ? CF_NO_MEMORY
                       : CF_PUSH(&tallies->arena, &tallies->all, (struct tally){ program, true, name.data });
}

static enum cf_status count_record(struct tallies *tallies, const struct goc_crash_record *record)
{
    struct goc_telemetry_program *program = CF_NEW(&tallies->arena, struct goc_telemetry_program, 1);
    if (program == NULL)
        return CF_NO_MEMORY;
    *program = program_of(record);
    if (!goc_upload_allows(tallies->config, program))
        return CF_OK;
    CF_TRY(CF_PUSH(&tallies->arena, &tallies->all, (struct tally){ program }));
    CF_TRY(count(tallies, program, "crash/kind:", record->kind));
    if (record->signature != NULL)
        CF_TRY(count(tallies, program, "crash/signature:", record->signature));
    if (record->stack_counter.len > 0)
        return count_stack(tallies, program, record->stack_counter);
    bool is_known = !record->is_text && strcmp(record->kind, "none") != 0;
    return is_known ? count(tallies, program, "crash/no-running-goroutine", "") : CF_OK;
}

static int compare_programs(const struct goc_telemetry_program *a, const struct goc_telemetry_program *b)
{
    int order = strcmp(a->path, b->path);
    order = order != 0 ? order : strcmp(a->version, b->version);
    order = order != 0 ? order : strcmp(a->go_version, b->go_version);
    order = order != 0 ? order : strcmp(a->os, b->os);
    return order != 0 ? order : strcmp(a->arch, b->arch);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left;
    const struct tally *b = right;
    int order = compare_programs(a->program, b->program);
    order = order != 0 ? order : CF_ORDER(a->stack, b->stack);
    return order != 0 ? order : goc_compare_optional(a->name, b->name);
}

static void describe_counters(struct goc_sink *out, const char *key, bool stacks, const struct tally *first,
                              const struct tally *end)
{
    goc_begin_record(out, key);
    for (const struct tally *next = first; first < end; first = next) {
        while (next < end && compare_tallies(first, next) == 0)
            next++;
        if (first->name != NULL && first->stack == stacks)
            goc_put_count(out, first->name, (uint64_t)(next - first));
    }
    goc_end_record(out);
}

static void describe_programs(struct goc_sink *out, const struct tallies *tallies)
{
    const struct tally *all = tallies->all.items;
    goc_begin_list(out, "Programs");
    for (size_t first = 0, next = 0; first < tallies->all.len; first = next) {
        const struct goc_telemetry_program *program = all[first].program;
        while (next < tallies->all.len && compare_programs(program, all[next].program) == 0)
            next++;
        goc_begin_record(out, NULL);
        goc_put_name(out, "Program", program->path);
        goc_put_name(out, "Version", program->version);
        goc_put_name(out, "GoVersion", program->go_version);
        goc_put_name(out, "GOOS", program->os);
        goc_put_name(out, "GOARCH", program->arch);
        describe_counters(out, "Counters", false, all + first, all + next);
        describe_counters(out, "Stacks", true, all + first, all + next);
        goc_end_record(out);
    }
    goc_end_list(out);
}

/* The day of the latest crash, or else today. */
static struct goc_human last_day(const struct goc_triage *triage)
{
    const char *latest = NULL;
    CF_EACH (bucket, &triage->buckets)
        if (goc_compare_optional(bucket->last_time, latest) > 0)
            latest = bucket->last_time;
    struct goc_human today = goc_human_time(time(NULL));
    struct goc_human day;
    snprintf(day.text, sizeof day.text, "%.*s", DATE_LENGTH, or_else(latest, today.text));
    return day;
}

static enum cf_status write_tallies(const struct goc_triage *triage, struct tallies *tallies, FILE *stream)
{
    CF_EACH (record, &triage->records.all)
        if (record->error == NULL)
            CF_TRY(count_record(tallies, record));
    CF_SORT(&tallies->all, compare_tallies);
    struct goc_sink *out;
    CF_TRY(goc_sink_open(stream, (struct goc_sink_options){ 0 }, &out));
    goc_begin_record(out, NULL);
    goc_put_name(out, "Week", last_day(triage).text);
    goc_put_name(out, "LastWeek", "");
    goc_put_real(out, "X", tallies->x);
    describe_programs(out, tallies);
    goc_put_name(out, "Config", "");
    goc_end_record(out);
    return goc_sink_close(out);
}

enum cf_status goc_write_telemetry(const struct goc_triage *triage, const struct goc_upload_config *config,
                                   FILE *stream)
{
    uint32_t bits;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        return CF_IO;
    struct tallies tallies = { .config = config, .x = (bits + 0.5) / ((double)UINT32_MAX + 1) };
    enum cf_status status = write_tallies(triage, &tallies, stream);
    cf_arena_fini(&tallies.arena);
    return status;
}

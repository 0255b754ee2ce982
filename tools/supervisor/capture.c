#include "capture.h"

#include "copy.h"
#include "core_file.h"
#include "hand_on.h"
#include "message.h"
#include "notice.h"

#include "analyzer/target/live.h"
#include "analyzer/write/human.h"
#include "corefile/base/clock.h"
#include "corefile/elf/origin.h"
#include "corefile/live/cgroup.h"
#include "corefile/live/live.h"

#include <errno.h>
#include <inttypes.h>

enum {
    REPORT_ALLOWANCE = 64 << 10,
    REPORT_BYTES_PER_GOROUTINE = 2 << 10
};

enum file {
    FILE_REPORT,
    FILE_CORE,
    FILE_BINARY,
    FILE_COUNT
};

struct capture {
    const struct capture_request *request;
    const struct settings *settings;
    struct cf_process *process;
    gocore_target *target;
    bool is_whole;
    bool is_short_of_memory; /* and the process goes on, so nothing here may take much */
    bool released;
    const char *paths[FILE_COUNT]; /* NULL for those that were not written */
    const char *same_as;           /* an earlier capture whose core stands for this one's */
    char *text;                    /* of `analyze` */
    struct cf_arena arena;
};

static bool is_death(const struct capture *c)
{
    return c->process->ending.kind != CF_NOT_ENDED;
}

static void release(struct capture *c)
{
    if (c->released)
        return;
    c->released = send_message(c->request->pipe, (struct message){ MESSAGE_RELEASE });
    if (!is_death(c))
        c->process->pause = cf_clock_ns(CLOCK_MONOTONIC) - c->request->held_since;
}

static const char *program_of(const struct capture *c)
{
    const char *path = c->process->executable_path;
    return path != NULL ? cf_base_name(path) : "program";
}

static enum cf_status open_target(struct capture *c, struct cf_error *error)
{
    struct goc_target_options options = { .process = c->process, .records_pages = !c->settings->reports_only };
    c->process->origin = CF_ORIGIN_GOCORE;
    c->target = calloc(1, sizeof *c->target);
    if (c->target == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    CF_TRY(goc_target_open_captured(&options, error, &c->target->inner));
    struct goc_query *query = c->target->inner->query;
    cf_warn_of_lost_memory(c->process, query->damage);
    goc_query_begin(query, GOC_UNLIMITED);
    return CF_OK;
}

/* Recording would only slow a walk of the heap. */
static void stop_recording(struct goc_target *target)
{
    if (target->recorder == NULL)
        return;
    target->process->mem->observer = target->recorder->next;
    cf_recorder_fini(target->recorder);
    target->recorder = NULL;
}

/* `extra` is an option that takes `value`. */
static gocore_status report(const struct capture *c, const char *name, const char *extra, const char *value,
                            char **text)
{
    const struct condition *condition = c->request->condition;
    bool is_about_memory = c->process->ending.for_memory ||
                           (condition != NULL && (condition->metric == METRIC_RSS || condition->metric == METRIC_HEAP));
    bool walks_heap = is_about_memory && c->is_whole && !c->is_short_of_memory;
    size_t size;
    gocore_error error = { "out of memory" };
    gocore_options *options = gocore_options_new();
    FILE *stream = open_memstream(text, &size);
    gocore_status status = GOCORE_FAILED;
    if (options != NULL && stream != NULL && gocore_options_set(options, extra, value, &error) == GOCORE_OK) {
        options->report.redact = c->settings->redacts;
        options->report.heap = walks_heap;
        status = gocore_report(c->target, name, options, stream, &error);
    }
    if (stream != NULL && fclose(stream) != 0)
        status = GOCORE_FAILED;
    if (status == GOCORE_FAILED) {
        notice("cannot analyze %s: %s", program_of(c), error.text);
        free(*text);
        *text = NULL;
    }
    gocore_options_free(options);
    return status;
}

static bool is_worth_keeping(const struct capture *c)
{
    /* The go command and the compiler exit with a status when what they were given fails. */
    const struct goc_binary *binary = c->target->inner->binary;
    const char *package = binary != NULL ? binary->build.path : NULL;
    if (c->settings->follows_children && package != NULL && cf_has_prefix(package, "cmd/") &&
        c->process->ending.kind == CF_EXITED)
        return gocore_crash_kind(c->target) == NULL || strcmp(gocore_crash_kind(c->target), "exit") != 0;
    /* The sampler reads a process that runs, and may see what never was. */
    if (c->request->condition == NULL || c->request->condition->metric != METRIC_DEADLOCK)
        return true;
    char *text = NULL;
    bool confirmed = report(c, "waits", "fail-on", "deadlock", &text) == GOCORE_FINDING;
    free(text);
    if (!confirmed)
        send_message(c->request->pipe, (struct message){ MESSAGE_FALSE_ALARM });
    return confirmed;
}

/* A core is of little use without its binary. That of `go test` or `go run` is about to be deleted. */
static struct cf_bytes binary_to_keep(const struct capture *c)
{
    const struct goc_target *target = c->target->inner;
    const char *path = c->process->executable_path;
    bool is_fleeting = path != NULL && (strstr(path, "/go-build") != NULL || (!cf_live_files(c->process)->is_named &&
                                                                              cf_live_files(c->process)->root == NULL));
    return is_fleeting && target->binary != NULL ? target->binary->image->file->bytes : (struct cf_bytes){ 0 };
}

static const char *save(struct capture *c, const char *stem, const char *suffix, struct cf_bytes bytes)
{
    const char *path = cf_arena_printf(&c->arena, "%s%s", stem, suffix);
    return path != NULL && write_file(path, bytes) ? path : NULL;
}

static uint64_t report_allowance(const struct capture *c)
{
    size_t count = 0;
    while (gocore_goroutine_at(c->target, count) != NULL)
        count++;
    return REPORT_ALLOWANCE + (uint64_t)count * REPORT_BYTES_PER_GOROUTINE;
}

static void save_core(struct capture *c, struct store *store, const char *stem)
{
    struct goc_target *target = c->target->inner;
    struct cf_bytes binary = binary_to_keep(c);
    struct core_request request = {
        store, target, stem, c->is_whole, c->is_short_of_memory, report_allowance(c) + binary.size
    };
    target->core_path = c->paths[FILE_CORE] = write_core_file(&request, &c->arena);
    if (c->paths[FILE_CORE] != NULL && binary.size > 0 &&
        (c->paths[FILE_BINARY] = save(c, stem, ".bin", binary)) != NULL)
        target->binary_path = c->paths[FILE_BINARY];
}

static void save_report(struct capture *c, struct store *store, const char *stem)
{
    char *json = NULL;
    if (report(c, "analyze", "format", "json", &json) == GOCORE_FAILED)
        return;
    struct cf_bytes bytes = { (const uint8_t *)json, strlen(json) };
    if (c->paths[FILE_CORE] != NULL || store_make_room(store, bytes.size))
        c->paths[FILE_REPORT] = save(c, stem, ".json", bytes);
    else
        notice("no report was kept: --max-size and the disk leave no room for it");
    free(json);
}

static void save_files(struct capture *c)
{
    const char *signature = is_death(c) ? gocore_crash_signature(c->target) : NULL;
    const char *stem = store_new_path(&c->arena, c->settings, program_of(c), c->process->pid, signature);
    struct store store;
    if (!store_open(&store, c->settings) || stem == NULL) {
        notice("cannot write to %s: %s; choose another --dir", c->settings->directory, strerror(errno));
    } else {
        const char *earlier = signature != NULL ? store_find_core(&store, stem) : NULL;
        if (earlier == NULL && !c->settings->reports_only)
            save_core(c, &store, stem);
        stop_recording(c->target->inner);
        save_report(c, &store, stem);
        if (earlier != NULL && (earlier = store_find_core(&store, stem)) != NULL)
            c->same_as = cf_arena_printf(&c->arena, "%s", earlier);
    }
    store_close(&store);
}

static void announce(const struct capture *c)
{
    const struct cf_process *process = c->process;
    if (is_death(c))
        notice("%s (pid %" PRId64 ") has died", program_of(c), process->pid);
    else
        notice("%s (pid %" PRId64 ") was paused for %s, and goes on", program_of(c), process->pid,
               goc_human_duration(process->pause).text);
    size_t length = c->text != NULL ? verdict_length(c->text) : 0;
    if (length > 0)
        fwrite(c->text, 1, length, stderr);
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (c->paths[i] != NULL)
            notice("wrote %s", c->paths[i]);
    if (c->same_as != NULL)
        notice("no core was written, since that of %s has the same signature", c->same_as);
    /* A kill for memory may take the supervisor too, and then the last dump has to speak for it. */
    const struct condition *condition = c->request->condition;
    if (c->settings->termination_log != NULL && length > 0 &&
        (is_death(c) || (condition != NULL && condition->of_limit)))
        write_termination_log(c->settings->termination_log, c->text, length);
}

static enum cf_status capture(struct capture *c, struct cf_error *error)
{
    make_store(c->settings);
    c->is_short_of_memory = !is_death(c) && cf_live_needs_disk(c->process) && cf_memory_limit_of(getpid()).is_cgroup;
    c->is_whole = copies_everything(c->settings, c->process);
    CF_TRY(copy_process(c->settings, c->process, c->is_whole, error));
    /* Near the limit, a process that went on could bring the OOM killer on the capture. */
    if (c->is_whole && !c->is_short_of_memory)
        release(c);
    CF_TRY(open_target(c, error));
    if (!is_worth_keeping(c))
        return CF_OK;
    save_files(c);
    report(c, "analyze", "color", "never", &c->text);
    release(c);
    announce(c);
    if (c->settings->hook != NULL && (c->paths[FILE_REPORT] != NULL || c->paths[FILE_CORE] != NULL))
        run_hook(c->settings->hook, c->paths, FILE_COUNT);
    return CF_OK;
}

void run_capture(const struct capture_request *request)
{
    struct capture c = { request, request->settings, request->process };
    struct cf_error error = { "" };
    if (capture(&c, &error) != CF_OK)
        notice("no capture of pid %" PRId64 ": %s", c.process->pid, error.text);
    /* The rest goes with this process. */
}

/*
 * Usage: client CORE BINARY, or client PID
 *
 * Calls every function of release 0.1 as its header describes, on the program "ledger". It writes its results to files
 * in the working directory, and the verdict and stacks to standard output.
 */
#include <gocore/gocore.h>

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static gocore_error error;

#define CHECK(condition) ((condition) ? (void)0 : errx(1, "line %d: %s; %s", __LINE__, #condition, error.text))

/* Takes names and values in turn. The result lasts until the next call. */
#define WITH(...) with((const char *[]){ __VA_ARGS__, NULL })

static gocore_options *with(const char *const *words)
{
    static gocore_options *options;
    gocore_options_free(options);
    options = gocore_options_new();
    CHECK(options != NULL);
    for (; *words != NULL; words += 2)
        CHECK(gocore_options_set(options, words[0], words[1], &error) == GOCORE_OK);
    return options;
}

static void check_progress(void *context, const char *step, uint64_t done, uint64_t total)
{
    CHECK(context == &error && step != NULL && (total == 0 || done <= total));
}

static void print_stacks(gocore_target *target)
{
    const gocore_goroutine *goroutine;
    for (size_t i = 0; (goroutine = gocore_goroutine_at(target, i)) != NULL; i++) {
        const char *reason = gocore_goroutine_wait_reason(goroutine);
        printf("%" PRIu64 " %s %s %d\n", gocore_goroutine_id(goroutine), gocore_goroutine_status(goroutine),
               reason != NULL ? reason : "-", gocore_goroutine_is_system(goroutine));
        const gocore_frame *frame;
        for (size_t j = 0; (frame = gocore_frame_at(target, goroutine, j)) != NULL; j++)
            printf("  %s %s:%d 0x%" PRIx64 " %d\n", gocore_frame_function(frame), gocore_frame_file(frame),
                   gocore_frame_line(frame), gocore_frame_pc(frame), gocore_frame_is_inlined(frame));
    }
}

static void write_results(gocore_target *target)
{
    CHECK(gocore_report(target, "analyze", WITH("format", "json", "output", "analyze.json"), NULL, NULL) == GOCORE_OK);
    CHECK(gocore_report(target, "waits", WITH("fail-on", "deadlock", "output", "waits.txt"), NULL, &error) ==
          GOCORE_FINDING);
    CHECK(gocore_report(target, "print", WITH("expression", "main.absent"), stdout, &error) == GOCORE_FAILED);
    CHECK(strstr(error.text, "main.absent") != NULL);
    CHECK(gocore_report(target, "print", NULL, stdout, &error) == GOCORE_USAGE);
    CHECK(gocore_report(NULL, "abi", WITH("abi", "linux/arm64", "output", "abi.txt"), NULL, &error) == GOCORE_OK);
    CHECK(gocore_export(target, WITH("to", "traceback", "output", "traceback.txt"), &error) == GOCORE_OK);
}

/* What getters return belongs to the handle, so it is taken before other calls and printed after them. */
static void read_core(const char *core, const char *binary)
{
    gocore_target *target;
    gocore_options *options = WITH("purpose", "shrink");
    gocore_options_on_progress(options, check_progress, &error);
    CHECK(gocore_open(binary, core, options, &error, &target) == GOCORE_OK);
    CHECK(gocore_pause_ns(target) == 0 && gocore_warning(target, 0) == NULL);
    const char *kind = gocore_crash_kind(target);
    const char *message = gocore_crash_message(target);
    const char *signature = gocore_crash_signature(target);
    const gocore_goroutine *goroutine = gocore_crash_goroutine(target);
    const gocore_frame *frame = gocore_crash_frame(target);
    CHECK(gocore_shrink(target, WITH("output", "small.zst"), &error) == GOCORE_OK);
    write_results(target);
    printf("%s\n%s\n%s\n%" PRIu64 " %s:%d\n", kind, message, signature, gocore_goroutine_id(goroutine),
           gocore_frame_function(frame), gocore_frame_line(frame));
    print_stacks(target);
    gocore_close(target);
}

static void read_shrunk_core(const char *binary)
{
    gocore_target *target;
    CHECK(gocore_open("small.zst", binary, NULL, &error, &target) == GOCORE_OK);
    CHECK(gocore_report(target, "heap", WITH("output", "heap.txt"), NULL, &error) == GOCORE_PARTIAL);
    const char *warning = gocore_warning(target, 0);
    CHECK(warning != NULL);
    char *copy = strdup(warning);
    CHECK(gocore_report(target, "sched", WITH("output", "sched.txt"), NULL, &error) != GOCORE_FAILED);
    CHECK(copy != NULL && strcmp(warning, copy) == 0);
    free(copy);
    gocore_close(target);
}

static void read_process(const char *pid)
{
    gocore_target *target;
    CHECK(gocore_open(NULL, NULL, WITH("pid", pid, "purpose", "dump"), &error, &target) == GOCORE_OK);
    CHECK(gocore_pause_ns(target) > 0);
    CHECK(gocore_dump(target, WITH("output", "dumped"), &error) == GOCORE_OK);
    gocore_close(target);
    CHECK(gocore_open(NULL, NULL, WITH("pid", pid, "purpose", "top"), &error, &target) == GOCORE_OK);
    CHECK(gocore_top(target, WITH("pid", pid), &error) == GOCORE_OK);
    gocore_close(target);
}

int main(int argc, char **argv)
{
    CHECK(strncmp(gocore_version(), "0.", 2) == 0);
    CHECK(gocore_options_set(WITH("all", NULL), "absent", NULL, NULL) == GOCORE_USAGE);
    if (argc == 2) {
        read_process(argv[1]);
        return 0;
    }
    CHECK(argc == 3);
    read_core(argv[1], argv[2]);
    read_shrunk_core(argv[2]);
    const char *const inputs[] = { argv[1], "analyze.json", "absent" };
    CHECK(gocore_triage(inputs, 3, WITH("format", "json", "output", "triage.json"), NULL, &error) == GOCORE_PARTIAL);
    return 0;
}

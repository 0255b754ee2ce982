/*
 * Usage: ask CORE BINARY FOLDER <QUESTIONS
 *
 * Puts each line to one handle. A line is a report's name, "export" or "getters", then options as NAME or NAME=VALUE,
 * with tabs between. For each it prints the answer's hash, the bytes allocated and the bytes resident. The answer
 * itself, with its status, error and warnings, is left in FOLDER/HASH. "cancel", with microseconds, sets a timer that
 * calls gocore_cancel.
 */
#include <gocore/gocore.h>

#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static const char *or_dash(const char *text)
{
    return text != NULL ? text : "-";
}

static void print_frame(const gocore_frame *frame)
{
    printf("%s %s:%d %" PRIx64 " %d\n", or_dash(gocore_frame_function(frame)), or_dash(gocore_frame_file(frame)),
           gocore_frame_line(frame), gocore_frame_pc(frame), gocore_frame_is_inlined(frame));
}

static void print_goroutine(gocore_target *target, const gocore_goroutine *goroutine)
{
    printf("%" PRIu64 " %s %s %d\n", gocore_goroutine_id(goroutine), gocore_goroutine_status(goroutine),
           or_dash(gocore_goroutine_wait_reason(goroutine)), gocore_goroutine_is_system(goroutine));
    const gocore_frame *frame;
    for (size_t i = 0; (frame = gocore_frame_at(target, goroutine, i)) != NULL; i++)
        print_frame(frame);
}

static void ask_getters(gocore_target *target)
{
    puts(or_dash(gocore_crash_kind(target)));
    puts(or_dash(gocore_crash_message(target)));
    puts(or_dash(gocore_crash_signature(target)));
    if (gocore_crash_frame(target) != NULL)
        print_frame(gocore_crash_frame(target));
    if (gocore_crash_goroutine(target) != NULL)
        print_goroutine(target, gocore_crash_goroutine(target));
    const gocore_goroutine *goroutine;
    for (size_t i = 0; (goroutine = gocore_goroutine_at(target, i)) != NULL; i++)
        print_goroutine(target, goroutine);
    /* The warnings are those of the question before, so only their cost belongs to this answer. */
    (void)gocore_warning(target, 0);
}

static gocore_target *target_to_cancel;

static void on_alarm(int number)
{
    (void)number;
    gocore_cancel(target_to_cancel);
}

/* From now on, every question is cancelled almost at once; or, with `microseconds` 0, none is. */
static void cancel_every(gocore_target *target, long microseconds)
{
    target_to_cancel = target;
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART }, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, microseconds }, { 0, microseconds } }, NULL);
    puts("done");
}

static void ask_for_result(gocore_target *target, const char *name, char *words)
{
    gocore_options *options = gocore_options_new();
    gocore_error error = { "" };
    gocore_status status = GOCORE_OK;
    for (char *value; status == GOCORE_OK && (value = strsep(&words, "\t")) != NULL;) {
        const char *option = strsep(&value, "=");
        status = gocore_options_set(options, option, value, &error);
    }
    bool asked = status == GOCORE_OK;
    if (asked && strcmp(name, "export") == 0)
        status = gocore_export(target, options, &error);
    else if (asked)
        status = gocore_report(target, name, options, stdout, &error);
    gocore_options_free(options);
    printf("\nstatus %d %s\n", status, error.text);
    for (size_t i = 0; asked && gocore_warning(target, i) != NULL; i++)
        printf("warning %s\n", gocore_warning(target, i));
}

/* Moves what was written to standard output into FOLDER/HASH, and gives the hash (FNV-1a). */
static uint64_t save_answer(const char *folder)
{
    fflush(stdout);
    size_t size = (size_t)lseek(STDOUT_FILENO, 0, SEEK_END);
    uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, STDOUT_FILENO, 0);
    if (bytes == MAP_FAILED)
        err(1, "cannot read the answer");
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016" PRIx64, folder, hash);
    FILE *file = fopen(path, "wx");
    if (file != NULL && (fwrite(bytes, 1, size, file) != size || fclose(file) != 0))
        err(1, "%s", path);
    munmap(bytes, size);
    if (ftruncate(STDOUT_FILENO, 0) != 0 || fseek(stdout, 0, SEEK_SET) != 0)
        err(1, "cannot drop the answer");
    return hash;
}

static size_t resident_bytes(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (file == NULL || fgets(line, sizeof line, file) == NULL)
        err(1, "/proc/self/statm");
    fclose(file);
    return strtoul(line + strcspn(line, " "), NULL, 10) * (size_t)getpagesize();
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: ask CORE BINARY FOLDER <QUESTIONS");
    /* Exports take no stream, so answers are caught at standard output. */
    FILE *results = fdopen(dup(STDOUT_FILENO), "w");
    if (results == NULL || dup2(memfd_create("answer", 0), STDOUT_FILENO) < 0)
        err(1, "cannot redirect the output");
    setlinebuf(results);

    gocore_error error;
    gocore_target *target;
    if (gocore_open(argv[1], argv[2], NULL, &error, &target) != GOCORE_OK)
        errx(1, "%s", error.text);
    for (char line[1024]; fgets(line, sizeof line, stdin) != NULL;) {
        line[strcspn(line, "\n")] = '\0';
        char *words = line;
        const char *name = strsep(&words, "\t");
        if (strcmp(name, "getters") == 0)
            ask_getters(target);
        else if (strcmp(name, "cancel") == 0)
            cancel_every(target, strtol(words, NULL, 10));
        else
            ask_for_result(target, name, words);
        uint64_t hash = save_answer(argv[3]);
        struct mallinfo2 heap = mallinfo2();
        fprintf(results, "%016" PRIx64 " %zu %zu\n", hash, heap.uordblks + heap.hblkhd, resident_bytes());
    }
    gocore_close(target);
    return fclose(results) != 0;
}

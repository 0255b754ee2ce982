/* A program with threads and signal handlers of its own that uses the library. Usage: host_client SCENE CORE [BINARY]
 */
#include <gocore/findings.h>

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    THREADS = 4,
    OWN_HANDLER_STATUS = 42
};

static const char *core;
static const char *binary;

static gocore_target *open_target(void)
{
    gocore_error error;
    gocore_target *target = NULL;
    if (gocore_open(core, binary, NULL, &error, &target) != GOCORE_OK)
        errx(1, "%s", error.text);
    return target;
}

static void print_ids(gocore_ids ids)
{
    printf("\t");
    for (size_t i = 0; i < ids.count; i++)
        printf("%s%" PRIu64, i > 0 ? "," : "", ids.ids[i]);
}

static void list_records(void)
{
    gocore_target *target = open_target();
    gocore_records *findings = NULL, *waits = NULL, *requests = NULL;
    gocore_error error;
    if (gocore_findings(target, NULL, &error, &findings) || gocore_waits(target, NULL, &error, &waits))
        errx(1, "%s", error.text);
    if (gocore_requests(target, NULL, &error, &requests) != GOCORE_E_OK)
        printf("refused\t%d\n", gocore_last_code());
    gocore_close(target);
    const gocore_finding *finding;
    for (size_t i = 0; (finding = gocore_finding_at(findings, i)) != NULL; i++) {
        printf("finding\t%s\t%s", finding->kind, finding->summary);
        print_ids(finding->goroutines);
        printf("\n");
    }
    const gocore_wait *wait;
    for (size_t i = 0; (wait = gocore_wait_at(waits, i)) != NULL; i++) {
        printf("wait\t%s\t%" PRIu64, wait->kind, wait->address);
        print_ids(wait->waiters);
        print_ids(wait->holders);
        printf("\n");
    }
    const gocore_request *request;
    for (size_t i = 0; requests != NULL && (request = gocore_request_at(requests, i)) != NULL; i++)
        printf("request\t%s\t%" PRId64 "\t%s\n", request->kind, request->goroutine, request->url ? request->url : "");
    gocore_records_free(findings);
    gocore_records_free(waits);
    gocore_records_free(requests);
}

static void *analyze(void *text)
{
    size_t size;
    FILE *stream = open_memstream(text, &size);
    if (stream == NULL)
        err(1, "open_memstream");
    gocore_target *target = open_target();
    gocore_report(target, "analyze", NULL, stream, NULL);
    gocore_report(target, "heap", NULL, stream, NULL);
    gocore_close(target);
    fclose(stream);
    return NULL;
}

/* The threads come first, so that they also race for whatever starts once. */
static void run_threads(void)
{
    pthread_t threads[THREADS];
    char *texts[THREADS + 1];
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, analyze, (void *)&texts[i]) != 0)
            errx(1, "cannot start a thread");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    analyze((void *)&texts[THREADS]);
    for (size_t i = 0; i < THREADS; i++)
        if (strcmp(texts[i], texts[THREADS]) != 0)
            errx(1, "thread %zu has another report", i);
    fputs(texts[THREADS], stdout);
}

static void on_bus_error(int number)
{
    (void)number;
    _exit(OWN_HANDLER_STATUS);
}

static void shrink_core(void)
{
    signal(SIGBUS, on_bus_error);
    gocore_target *target = open_target();
    gocore_error error;
    if (truncate(core, BUFSIZ) != 0)
        err(1, "%s", core);
    gocore_status status = gocore_report(target, "analyze", NULL, stdout, &error);
    printf("%d %d %s\n", status, gocore_last_code(), error.text);
    gocore_close(target);
    printf("%s\n", signal(SIGBUS, SIG_DFL) == on_bus_error ? "restored" : "replaced");
}

/* Reads a mapping of its own past the end of the file, while a target is open. */
static void fault(void)
{
    gocore_target *target = open_target();
    const volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    printf("survived with %d\n", *page);
    gocore_close(target);
}

static void fault_with_handler(void)
{
    signal(SIGBUS, on_bus_error);
    fault();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = { { "records", list_records },
                   { "threads", run_threads },
                   { "shrink", shrink_core },
                   { "fault", fault },
                   { "handled", fault_with_handler } };
    for (size_t i = 0; argc > 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            core = argv[2];
            binary = argv[3];
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}

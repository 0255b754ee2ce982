/* Pauses a child that keeps signalling itself, and counts what it takes. */
#include "corefile/live/pause.h"
#include "tests/support/unit.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 60,
    IDLE_THREADS = 200, /* seizing these takes long enough for the first thread to run into a signal */
    PATIENCE_MS = 60000
};

static volatile struct {
    sig_atomic_t sent;
    sig_atomic_t taken;
    sig_atomic_t lost;
} * tally;

static void count(int number)
{
    (void)number;
    tally->taken++;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void signal_self_forever(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_PTRACER, getppid());
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = count }, NULL);
    pthread_t thread;
    for (int i = 0; i < IDLE_THREADS; i++)
        pthread_create(&thread, NULL, idle, NULL);
    for (;;) {
        raise(SIGUSR1);
        tally->sent++;
        tally->lost = tally->sent - tally->taken;
    }
}

static enum cf_status go_on(void *context, const struct cf_pause *pause)
{
    (void)context;
    return pause->threads.len > IDLE_THREADS ? CF_OK : CF_INVALID;
}

static enum cf_status die(void *context, const struct cf_pause *pause)
{
    (void)context;
    (void)pause;
    raise(SIGKILL);
    return CF_INVALID;
}

static void await_progress(void)
{
    sig_atomic_t goal = tally->sent + 2;
    for (int waited = 0; tally->sent < goal && waited < PATIENCE_MS; waited++)
        usleep(1000);
    assert_true(tally->sent >= goal);
}

static void no_signal_is_lost_even_if_the_tracer_is_killed(void **state)
{
    (void)state;
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0)
        signal_self_forever();
    await_progress();
    for (int round = 0; round < ROUNDS; round++) {
        bool killed = round % 2 == 1;
        pid_t tracer = fork();
        int64_t nanoseconds;
        if (tracer == 0)
            _exit(cf_while_paused(child, killed ? die : go_on, NULL, NULL, &nanoseconds));
        int status;
        assert_int_equal(waitpid(tracer, &status, 0), tracer);
        assert_true(killed ? WIFSIGNALED(status) : status == 0);
        await_progress();
        assert_int_equal(tally->lost, 0);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void mappings_are_parsed_with_their_flags(void **state)
{
    (void)state;
    static const char text[] = "00400000-00401000 r-xp 00002000 fe:00 12    /a b (deleted)\n"
                               "AnonHugePages:         0 kB\nVmFlags: rd ex\n"
                               "c000000000-c000400000 rw-s 00000000 00:00 0 \nVmFlags: rd wr dd \nf-";
    struct cf_arena arena = { 0 };
    struct cf_mappings mappings;
    assert_int_equal(cf_parse_mappings(&arena, (struct cf_bytes){ (const uint8_t *)text, strlen(text) }, &mappings),
                     CF_OK);
    assert_int_equal(mappings.all.len, 2);
    const struct cf_mapping *all = mappings.all.items;
    assert_string_equal(all[0].path, "/a b (deleted)");
    assert_true(all[0].executable && !all[0].writable && !all[0].no_dump && all[0].offset == 0x2000);
    assert_true(all[1].shared && all[1].no_dump && all[1].path[0] == '\0' && all[1].end == 0xc000400000);
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_signal_is_lost_even_if_the_tracer_is_killed),
        cmocka_unit_test(mappings_are_parsed_with_their_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

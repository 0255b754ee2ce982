/* Pauses a child that counts queued signals, which the kernel never merges. */
#include "corefile/live/pause.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 40,
    SIGNALS_PER_ROUND = 200,
    PATIENCE_MS = 60000
};

static volatile sig_atomic_t *taken;

static void count(int number)
{
    (void)number;
    (*taken)++;
}

static pid_t start_counter(void)
{
    taken = mmap(NULL, sizeof *taken, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGRTMIN, &(struct sigaction){ .sa_handler = count }, NULL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, getppid());
        for (;;)
            pause();
    }
    return child;
}

static enum cf_status go_on(void *context, const struct cf_pause *pause)
{
    (void)context;
    return pause->threads.len == 1 ? CF_OK : CF_INVALID;
}

static enum cf_status die(void *context, const struct cf_pause *pause)
{
    (void)context;
    (void)pause;
    raise(SIGKILL);
    return CF_INVALID;
}

static void await_count(int expected)
{
    for (int waited = 0; *taken < expected && waited < PATIENCE_MS; waited++)
        usleep(1000);
    assert_int_equal(*taken, expected);
}

static void no_signal_is_lost_even_if_the_tracer_is_killed(void **state)
{
    (void)state;
    pid_t counter = start_counter();
    assert_int_equal(sigqueue(counter, SIGRTMIN, (union sigval){ 0 }), 0);
    await_count(1);
    for (int round = 0; round < ROUNDS; round++) {
        bool killed = round % 2 == 1;
        pid_t tracer = fork();
        int64_t nanoseconds;
        if (tracer == 0)
            _exit(cf_while_paused(counter, killed ? die : go_on, NULL, NULL, &nanoseconds));
        for (int i = 0; i < SIGNALS_PER_ROUND; i++)
            assert_int_equal(sigqueue(counter, SIGRTMIN, (union sigval){ 0 }), 0);
        int status;
        assert_int_equal(waitpid(tracer, &status, 0), tracer);
        assert_true(killed ? WIFSIGNALED(status) : status == 0);
        await_count(1 + (round + 1) * SIGNALS_PER_ROUND);
    }
    kill(counter, SIGKILL);
    waitpid(counter, NULL, 0);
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

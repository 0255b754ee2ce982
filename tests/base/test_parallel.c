#include "tests/support/unit.h"

#include "corefile/base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

enum {
    TURNS = 1000
};

struct tally {
    int runs[TURNS];
    size_t by_worker[CF_MAX_JOBS];
    atomic_bool later_failed;
};

static enum cf_status count(void *context, size_t index, size_t worker)
{
    struct tally *tally = context;
    tally->runs[index]++;
    tally->by_worker[worker]++;
    return CF_OK;
}

static void each_turn_runs_once(void **state)
{
    (void)state;
    static const size_t jobs[] = { 0, 1, 3, SIZE_MAX };
    for (size_t j = 0; j < CF_COUNT(jobs); j++) {
        struct tally tally = { 0 };
        assert_int_equal(cf_parallel(jobs[j], TURNS, count, &tally), CF_OK);
        for (size_t i = 0; i < TURNS; i++)
            assert_int_equal(tally.runs[i], 1);
        size_t total = 0;
        for (size_t i = 0; i < cf_parallel_workers(jobs[j], TURNS); i++)
            total += tally.by_worker[i];
        assert_int_equal(total, TURNS);
    }
}

static enum cf_status fail_out_of_order(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct tally *tally = context;
    tally->runs[index]++;
    if (index == 1) {
        tally->later_failed = true;
        return CF_LIMIT;
    }
    while (!tally->later_failed)
        sched_yield();
    return CF_INVALID;
}

static void the_lowest_failure_wins(void **state)
{
    (void)state;
    struct tally tally = { 0 };
    assert_int_equal(cf_parallel(2, TURNS, fail_out_of_order, &tally), CF_INVALID);
    assert_int_equal(tally.runs[2], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(each_turn_runs_once),
                                        cmocka_unit_test(the_lowest_failure_wins) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

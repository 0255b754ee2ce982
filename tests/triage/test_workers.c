#include "tests/support/unit.h"

#include "tools/frontend/workers.h"

#include <signal.h>
#include <string.h>

enum {
    ITEMS = 40
};

static bool is_deadly(size_t index)
{
    return index % 7 == 0;
}

static bool square_or_die(void *context, size_t index, FILE *out, bool *warm)
{
    (void)context;
    if (is_deadly(index))
        raise(SIGKILL);
    fprintf(out, "%zu", index * index);
    *warm = true;
    return true;
}

static bool take(void *context, size_t index, const void *output, size_t size)
{
    char(*outputs)[8] = context;
    memcpy(outputs[index], output, size);
    return true;
}

static void ignore_progress(void *context, size_t done)
{
    (void)context;
    (void)done;
}

static void an_item_that_kills_its_worker_costs_only_itself(void **state)
{
    (void)state;
    for (size_t jobs = 1; jobs <= 4; jobs += 3) {
        char outputs[ITEMS][8] = { "" };
        assert_true(goc_run_in_workers(&(gocore_tasks){ ITEMS, jobs, outputs, square_or_die, take, ignore_progress }));
        for (size_t i = 0; i < ITEMS; i++) {
            char expected[8] = "";
            if (!is_deadly(i))
                snprintf(expected, sizeof expected, "%zu", i * i);
            assert_string_equal(outputs[i], expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(an_item_that_kills_its_worker_costs_only_itself) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

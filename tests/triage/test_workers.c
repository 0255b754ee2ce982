#include "tests/support/unit.h"

#include "analyzer/triage/workers.h"

#include <signal.h>

enum {
    ITEMS = 40
};

static bool is_deadly(size_t index)
{
    return index % 7 == 0;
}

static enum cf_status square_or_die(void *context, size_t index, FILE *out, bool *warm)
{
    (void)context;
    if (is_deadly(index))
        raise(SIGKILL);
    fprintf(out, "%zu", index * index);
    *warm = true;
    return CF_OK;
}

static void an_item_that_kills_its_worker_costs_only_itself(void **state)
{
    (void)state;
    for (size_t jobs = 1; jobs <= 4; jobs += 3) {
        struct cf_arena arena = { 0 };
        struct cf_bytes outputs[ITEMS];
        struct goc_work work = { .count = ITEMS, .jobs = jobs, .run = square_or_die };
        assert_int_equal(goc_run_workers(&work, &arena, NULL, outputs), CF_OK);
        for (size_t i = 0; i < ITEMS; i++) {
            if (is_deadly(i))
                assert_null(outputs[i].data);
            else
                assert_string_equal((const char *)outputs[i].data, cf_arena_printf(&arena, "%zu", i * i));
        }
        cf_arena_fini(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(an_item_that_kills_its_worker_costs_only_itself) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

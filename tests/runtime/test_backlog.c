#include "tests/support/unit.h"

#include "analyzer/runtime/sched/backlog.h"

static void the_last_whole_message_wins_over_stale_output(void **state)
{
    (void)state;
    char printed[] = "runtime: stale\n\tmain.go:12\nfatal error: a decoy\nruntime: out of memory\nruntime: sp=0x1\n"
                     "fatal error: two\n\tlines\nfatal error: hal";
    struct goc_fatal_text text;
    assert_int_equal(goc_parse_fatal_text(printed, &text), CF_OK);
    assert_string_equal(text.message, "two\nlines");
    assert_string_equal(text.detail, "runtime: out of memory\nruntime: sp=0x1");
}

static void the_programs_own_output_is_no_detail(void **state)
{
    (void)state;
    char printed[] = "runtime: old\nhello\nfatal error: concurrent map writes\n";
    char nothing[] = "goroutine 1 [running]:\n";
    struct goc_fatal_text text;
    assert_int_equal(goc_parse_fatal_text(printed, &text), CF_OK);
    assert_null(text.detail);
    assert_int_equal(goc_parse_fatal_text(nothing, &text), CF_NOT_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_whole_message_wins_over_stale_output),
        cmocka_unit_test(the_programs_own_output_is_no_detail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

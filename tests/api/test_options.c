#include "tests/support/unit.h"

#include "analyzer/api/command.h"
#include "analyzer/api/option.h"

static void assert_commands_exist(const char *names)
{
    char copy[256];
    snprintf(copy, sizeof copy, "%s", names != NULL ? names : "");
    for (char *rest = copy, *name; (name = strtok_r(rest, " ", &rest)) != NULL;)
        if (gocore_command_named(name) == NULL)
            fail_msg("there is no command '%s'", name);
}

static void the_tables_agree(void **state)
{
    (void)state;
    for (const struct goc_option *option = goc_option_table; option->shown.name != NULL; option++) {
        assert_commands_exist(option->commands);
        assert_commands_exist(option->except);
        assert_commands_exist(option->required_by);
        size_t parsers = 0;
        for (const struct goc_option *other = goc_option_table; other->shown.name != NULL; other++) {
            bool same_name = strcmp(other->shown.name, option->shown.name) == 0;
            parsers += same_name && other->parse != NULL;
            assert_true(same_name || option->shown.letter == 0 || option->shown.letter != other->shown.letter);
        }
        assert_int_equal(parsers, 1);
        /* The list of options ends at the first without help. */
        assert_true(option->shown.help != NULL || option[1].shown.help == NULL);
    }
}

static void an_option_can_be_taken_back(void **state)
{
    (void)state;
    static const char *const settings[][2] = { { "leaks" }, { "ignore", "a" }, { "top", "3" }, { "ignore", "b" } };
    gocore_options *options = gocore_options_new();
    for (size_t i = 0; i < CF_COUNT(settings); i++)
        assert_int_equal(gocore_options_set(options, settings[i][0], settings[i][1], NULL), GOCORE_OK);
    gocore_options *copy = gocore_options_copy(options);

    assert_int_equal(gocore_options_unset(options, "leaks", NULL), GOCORE_OK);
    assert_int_equal(gocore_options_unset(options, "ignore", NULL), GOCORE_OK);
    assert_int_equal(gocore_options_unset(options, "nonsense", NULL), GOCORE_USAGE);
    assert_false(options->report.leaks);
    assert_null(gocore_options_get(options, "leaks"));
    assert_int_equal(options->command_flags, 0);
    assert_int_equal(options->report.ignore.len, 0);
    assert_int_equal(options->report.top, 3);
    gocore_options_free(options);

    assert_string_equal(gocore_options_get(copy, "leaks"), "");
    assert_string_equal(gocore_options_get(copy, "ignore"), "b");
    assert_int_equal(copy->report.ignore.len, 2);
    assert_string_equal(copy->report.ignore.items[0], "a");
    gocore_options_free(copy);
}

static void a_refused_value_changes_nothing(void **state)
{
    (void)state;
    gocore_options *options = gocore_options_new();
    gocore_error error;
    assert_int_equal(gocore_options_set(options, "fail-on", "crash,fire", &error), GOCORE_USAGE);
    assert_non_null(strstr(error.text, "--fail-on does not know 'fire'; choose from crash, "));
    assert_null(gocore_options_get(options, "fail-on"));
    assert_int_equal(options->fail_on, 0);
    gocore_options_free(options);
}

static void cancelling_reaches_the_base_for_as_long_as_it_is_shared(void **state)
{
    (void)state;
    struct goc_query own;
    struct goc_query base;
    goc_query_init(&own);
    goc_query_init(&base);
    gocore_target target = { &(struct goc_target){ .query = &own } };
    goc_share_cancelling(&target, &base);
    assert_int_equal(goc_query_status(&base), CF_OK);
    gocore_cancel(&target);
    assert_int_equal(goc_query_status(&base), CF_CANCELLED);

    goc_share_cancelling(&target, NULL);
    goc_query_resume(&base);
    gocore_cancel(&target);
    assert_int_equal(goc_query_status(&base), CF_OK);
    goc_share_cancelling(&target, &base); /* as when it was cancelled while the base was being opened */
    assert_int_equal(goc_query_status(&base), CF_CANCELLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tables_agree),
        cmocka_unit_test(an_option_can_be_taken_back),
        cmocka_unit_test(a_refused_value_changes_nothing),
        cmocka_unit_test(cancelling_reaches_the_base_for_as_long_as_it_is_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

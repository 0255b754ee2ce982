#include "tests/support/unit.h"

#include "analyzer/analysis/signature/stable_name.h"

static void spellings_of_one_function_agree(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        { "main.run", "main.run" },
        { "main.func1", "main.func1" },
        { "main.init.0", "main.init.0" },
        { "example.com/a.func2/b.(*T[...]).Get", "example.com/a.func2/b.(*T).Get" },
        { "main.each-range1-range2", "main.each" },
        { "main.run.func2", "run.func2" },
        { "main.run.func2.1", "run.func2" },
        { "main.main.run.func2.func7", "run.func2" },
        { "main.(*T).run.func2", "run.func2" },
        { "main.main.wrap.func4", "wrap.func1" },
        { "main.main.(*T).wrap.func4.1", "wrap.func1" },
        { "main.glob..func3", "init.func3" },
        { "main.init.func3", "init.func3" },
        { "", "" },
        { "...", "..." },
    };
    struct cf_arena arena = { 0 };
    for (size_t i = 0; i < CF_COUNT(names); i++)
        assert_string_equal(goc_stable_name(&arena, names[i][0]), names[i][1]);
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(spellings_of_one_function_agree) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "analyzer/values/format/literal.h"
#include "tests/support/sample.h"
#include "tests/support/unit.h"

static const char whole[] =
    "main.Node{Name: \"a\\x01\\\"\\xff\", Next: (*main.Node)(0x1000) /* cycle */, list: []int16{-1, 0, 1}, Took: 1.5s}";

static void expressions_work_in_both_byte_orders(void **state)
{
    static const char *const cases[][2] = {
        { "x", whole },
        { "*(*Node)(4096)", whole },
        { "x.Next.Next.list[0]", "-1" },
        { "x.list[x.list[2]:]", "[]int16{0, 1}" },
        { "x.Name[:1]", "\"a\"" },
        { "len(x.list)", "3" },
        { "cap(x.list)", "4" },
        { "'\\u00e9'", "233" },
        { "int16(0x1ffff)", "-1" },
        { "*(*[2]int16)(&x.list[1])", "[2]int16{0, 1}" },
    };
    (void)state;
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        struct sample sample;
        sample_init(&sample, big_endian);
        for (size_t i = 0; i < CF_COUNT(cases); i++)
            assert_string_equal(sample_print(&sample, cases[i][0], &goc_brief_limits), cases[i][1]);
        sample_fini(&sample);
    }
}

static void bad_expressions_are_explained(void **state)
{
    static const char *const cases[][2] = {
        { "", "expected a name" },
        { "x.list[1", "expected ]" },
        { "x[\"a", "closing quote" },
        { "x[\"\\q\"]", "escape" },
        { "x y", "expected the end" },
        { "99999999999999999999", "64 bits" },
        { "x.list[2:1]", "out of range" },
        { "*x", "cannot be dereferenced" },
        { "&len(x.list)", "no address" },
        { "len(x)", "has no len" },
        { "(string)(x)", "cannot be converted" },
    };
    (void)state;
    struct sample sample;
    sample_init(&sample, false);
    for (size_t i = 0; i < CF_COUNT(cases); i++)
        assert_non_null(strstr(sample_print(&sample, cases[i][0], &goc_brief_limits), cases[i][1]));
    sample_fini(&sample);
}

static void damage_stays_within_the_value(void **state)
{
    (void)state;
    struct sample sample;
    struct goc_format_limits limits = { .depth = 2, .length = 2, .total = 1000 };
    sample_init(&sample, false);
    cf_encode_uint(sample.bytes + SAMPLE_LIST_AT + 8, 8, false, (uint64_t)1 << 40);
    assert_string_equal(sample_print(&sample, "x.list", &limits), "[]int16{-1, 0, ...+1099511627774 more}");
    assert_string_equal(sample_print(&sample, "x.list[1000:1001]", &limits), "[]int16{<unreadable: unmapped>}");
    cf_encode_uint(sample.bytes + SAMPLE_LIST_AT + 8, 8, false, UINT64_MAX);
    assert_non_null(strstr(sample_print(&sample, "x", &limits), "list: <unreadable: "));
    assert_non_null(strstr(sample_print(&sample, "x", &limits), "Took: 1.5s}"));
    sample_fini(&sample);
}

static void numbers_and_times_are_spelled_as_go_does(void **state)
{
    (void)state;
    struct cf_arena arena = { 0 };
    struct cf_text text = cf_text_begin(&arena);
    const double floats[] = { 0.1, 100000, 1e21, 1e-5, -0.0, 123456789012345680000.0 };
    for (size_t i = 0; i < CF_COUNT(floats); i++) {
        goc_append_float(&text, floats[i], sizeof(double), 21);
        cf_text_printf(&text, " ");
    }
    const int64_t durations[] = { 1, 1001000, 61000000000, INT64_MIN };
    for (size_t i = 0; i < CF_COUNT(durations); i++) {
        goc_append_duration(&text, durations[i]);
        cf_text_printf(&text, " ");
    }
    goc_append_instant(&text, -62135596800, 5000, 0);
    assert_string_equal(cf_text_finish(&text),
                        "0.1 100000 1e+21 1e-05 -0 123456789012345680000 "
                        "1ns 1.001ms 1m1s -2562047h47m16.854775808s 0001-01-01T00:00:00.000005Z");
    cf_arena_fini(&arena);
}

static void import_paths_are_left_out(void **state)
{
    static const char *const cases[][2] = {
        { "map[string]*net/http.Server", "map[string]*http.Server" },
        { "example.com/chi/v5.Mux[k8s.io/api/core/v1.Pod,int]", "chi.Mux[v1.Pod,int]" },
        { "gopkg.in/yaml%2ev3.(*Node).Decode", "yaml.(*Node).Decode" },
        { "a/b", "a/b" },
    };
    (void)state;
    struct cf_arena arena = { 0 };
    for (size_t i = 0; i < CF_COUNT(cases); i++)
        assert_string_equal(goc_short_name(&arena, cases[i][0]), cases[i][1]);
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_work_in_both_byte_orders),
        cmocka_unit_test(bad_expressions_are_explained),
        cmocka_unit_test(damage_stays_within_the_value),
        cmocka_unit_test(import_paths_are_left_out),
        cmocka_unit_test(numbers_and_times_are_spelled_as_go_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

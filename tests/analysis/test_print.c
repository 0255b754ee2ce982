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
        { "1 + 2*3 - 8/3 % 5 << 1", "3" },
        { "-7/2 == -3 && -7%2 == -1 && -8>>1 == -4 && 6&^3 == 4 && ^5 == -6", "true" },
        { "-9223372036854775808 / -1", "-9223372036854775808" },
        { "int16(32767) + 1", "-32768" },
        { "18446744073709551615 > -1 && 0b11 + 0o7 + 1_000 == 1010", "true" },
        { "x.Took/2", "750ms" },
        { "x.Took-x.Took", "0s" },
        { "x.Took == 1.5s && x.Took > time.Second && x.Took < 1m0.5s", "true" },
        { "x.list[0] * 2.5e-1", "-0.25" },
        { "int16(2.9) + x.list[len(x.list)-1]", "3" },
        { "0.0/0 == 0.0/0 || 0.0/0 >= 0", "false" },
        { "x.Next != nil && x.list != nil && x.Next == &x && !(x.list[1] > 0)", "true" },
        { "false && x.list[9] > 0", "false" },
        { "x.Name < \"b\" && x.Name[:1]+\"z\" == \"az\"", "true" },
        { "strings.HasPrefix(x.Name, \"a\") && !hasSuffix(x.Name, \"a\") && contains(x.Name, `\"`)", "true" },
        { "matches(x.Name, `^a\\x01\"`) && !regexp.MatchString(`\\d`, x.Name)", "true" },
        { "*(*[2]int16)(&x.list[1]) == [2]int16{0, 1} && *(*[2]int16)(&x.list[0]) == {-1}", "true" },
        { "cap(x.list[1:2]) + len(x.list[:4])", "7" },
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
        { "x.Name == 1", "== does not take a string and a number" },
        { "x.Next + 1", "+ does not take a *main.Node" },
        { "x.Took = 1", "== to compare" },
        { "1 / x.list[1]", "division by zero" },
        { "1 << -1", "negative" },
        { "x.Took && true", "no condition" },
        { "x.list[0.5]", "fraction" },
        { "matches(x.Name, `(`)", "not a regular expression" },
        { "1x", "expected a number" },
        { "{1, 2}", "composite literal" },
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

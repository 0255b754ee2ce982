#include "analyzer/binary/release.h"
#include "tests/support/unit.h"

static struct goc_release release_of(const char *version, const char *experiments)
{
    struct goc_build_info build = { .go_version = version, .experiments = experiments };
    struct goc_release release = { .minor = -1 };
    return goc_release_of(&build, &release) == CF_OK ? release : (struct goc_release){ .minor = -1 };
}

static void versions_in_every_spelling(void **state)
{
    (void)state;
    const struct {
        const char *version;
        int minor;
        int patch;
    } cases[] = {
        { "go1.26.3", 26, 3 },
        { "go1.20", 20, 0 },
        { "go1.21rc2", 21, 0 },
        { "devel go1.28-0a1b2c3 Tue Jan 5 10:00:00 2027 +0000", 28, 0 },
        { "go1.22.5 (Red Hat 1.22.5-1.el9)", 22, 5 },
        { "go1.17.13", -1, 0 },
        { "go1.", -1, 0 },
        { "unknown", -1, 0 },
        { NULL, -1, 0 },
    };
    for (size_t i = 0; i < CF_COUNT(cases); i++) {
        assert_int_equal(release_of(cases[i].version, NULL).minor, cases[i].minor);
        assert_int_equal(release_of(cases[i].version, NULL).patch, cases[i].patch);
    }
}

static void experiments_count_only_while_they_are_optional(void **state)
{
    (void)state;
    assert_false(release_of("go1.25.0", NULL).green_tea);
    assert_true(release_of("go1.25.0", "jsonv2,greenteagc").green_tea);
    assert_true(release_of("go1.26.0", "nogreenteagc2").green_tea);
    assert_false(release_of("go1.26.0", "nogreenteagc,jsonv2").green_tea);
    assert_false(release_of("go1.24.0", "none").swiss_maps);
    assert_true(release_of("go1.26.0", "none").swiss_maps);
    assert_false(release_of("go1.21.0", "allocheaders").malloc_headers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_in_every_spelling),
        cmocka_unit_test(experiments_count_only_while_they_are_optional),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "analyzer/types/table.h"
#include "tests/support/unit.h"

static struct goc_table table_for(const char *version, const char *experiments, const char *cpu)
{
    struct goc_build_info build = { .go_version = version, .experiments = experiments };
    struct goc_table table;
    assert_int_equal(goc_table_choose(&build, "linux", cf_arch_named(cpu), &table), CF_OK);
    return table;
}

static int64_t size_of(struct goc_table table, const char *name)
{
    struct goc_table_entry entry;
    return goc_table_find(&table, "size", name, &entry) ? goc_table_number(&entry) : -1;
}

static void each_cpu_has_its_own_sizes(void **state)
{
    (void)state;
    assert_int_equal(size_of(table_for("go1.22.1", NULL, "amd64"), "runtime.stack"), 16);
    assert_int_equal(size_of(table_for("go1.22.1", NULL, "arm"), "runtime.stack"), 8);
    assert_true(size_of(table_for("go1.22.1", NULL, "s390x"), "runtime.mheap") >
                size_of(table_for("go1.22.1", NULL, "amd64"), "runtime.mheap"));
    struct goc_build_info build = { .go_version = "go1.22.1" };
    struct goc_table table;
    assert_int_equal(goc_table_choose(&build, "linux", cf_arch_named("sparc64"), &table), CF_NOT_FOUND);
}

static void a_system_without_tables_gets_those_of_linux(void **state)
{
    (void)state;
    struct goc_build_info build = { .go_version = "go1.22.1" };
    struct goc_table table;
    assert_int_equal(goc_table_choose(&build, "freebsd", cf_arch_named("arm"), &table), CF_OK);
    assert_int_equal(table.index, table_for("go1.22.1", NULL, "arm").index);
}

static void names_match_whole(void **state)
{
    (void)state;
    struct goc_table table = table_for("go1.26.0", NULL, "amd64");
    const char *const absent[] = { "", "runtime.stac", "runtime.stack|", "runtime.stack\n", "~", "runtime.m" };
    for (size_t i = 0; i < CF_COUNT(absent); i++)
        assert_int_equal(size_of(table, absent[i]), -1);
}

static void the_nearest_later_patch_is_chosen(void **state)
{
    (void)state;
    int early = table_for("go1.18", NULL, "amd64").release.patch;
    assert_in_range(early, 1, 9);
    assert_int_equal(table_for("go1.18.9", NULL, "amd64").release.patch, 10);
    assert_int_equal(table_for("go1.18.99", NULL, "amd64").release.patch, 10);
    assert_false(table_for("go1.18.99", NULL, "amd64").outdated);
    assert_true(table_for("go1.99.0", NULL, "amd64").outdated);
}

static void experiments_combine(void **state)
{
    (void)state;
    struct goc_table plain = table_for("go1.25.3", NULL, "arm64");
    struct goc_table green = table_for("go1.25.3", "greenteagc", "arm64");
    struct goc_table both = table_for("go1.25.3", "noswissmap,greenteagc", "arm64");
    assert_int_not_equal(size_of(green, "runtime.mstats"), size_of(plain, "runtime.mstats"));
    assert_int_equal(size_of(both, "runtime.mstats"), size_of(green, "runtime.mstats"));
    assert_int_equal(size_of(plain, "runtime.hmap"), -1);
    assert_true(size_of(both, "runtime.hmap") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cpu_has_its_own_sizes), cmocka_unit_test(a_system_without_tables_gets_those_of_linux),
        cmocka_unit_test(names_match_whole),          cmocka_unit_test(the_nearest_later_patch_is_chosen),
        cmocka_unit_test(experiments_combine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

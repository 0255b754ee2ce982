#include "tests/support/unit.h"

#include "analyzer/runtime/access/layout.h"

#define STRUCT(type_size, members)                                                                                     \
    {                                                                                                                  \
        .kind = GOC_KIND_STRUCT, .size = (type_size), .parts = {                                                       \
            .fields = (members),                                                                                       \
            .field_count = CF_COUNT(members)                                                                           \
        }                                                                                                              \
    }

static const struct goc_type int32 = { .kind = GOC_KIND_INT32, .size = 4 };
static const struct goc_type no_copy = { .kind = GOC_KIND_STRUCT };
static const struct goc_field atomic_fields[] = { { "_", 0, &no_copy }, { "v", 0, &int32 } };
static const struct goc_type atomic = STRUCT(4, atomic_fields);
static const struct goc_field pair_fields[] = { { "low", 0, &int32 }, { "count", 4, &atomic } };
static const struct goc_type pair = STRUCT(8, pair_fields);
static const struct goc_field outer_fields[] = { { "named", 8, &pair },
                                                 { "pair", 16, &pair, true },
                                                 { "low", 24, &int32 } };
static const struct goc_type outer = STRUCT(32, outer_fields);

static uint64_t offset_of(const char *paths)
{
    struct goc_field field;
    return goc_find_field(&outer, paths, &field) == CF_OK ? field.offset : UINT64_MAX;
}

static void paths_resolve_as_in_go(void **state)
{
    (void)state;
    assert_int_equal(offset_of("named.count"), 12);
    assert_int_equal(offset_of("count"), 20);
    assert_int_equal(offset_of("low"), 24);
    assert_int_equal(offset_of("renamed|named.low|low"), 8);
    assert_int_equal(offset_of("low.deeper"), UINT64_MAX);
}

static void only_wrappers_of_one_number_are_taken_off(void **state)
{
    (void)state;
    assert_ptr_equal(goc_unwrap_field(pair_fields[1]).type, &int32);
    assert_ptr_equal(goc_unwrap_field(outer_fields[0]).type, &pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_resolve_as_in_go),
        cmocka_unit_test(only_wrappers_of_one_number_are_taken_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

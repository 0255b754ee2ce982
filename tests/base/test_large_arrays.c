#include "tests/support/unit.h"

#include "corefile/base/packed.h"
#include "corefile/base/sort_records.h"

#include <string.h>

struct record {
    uint64_t payload;
    uint64_t number;
};

static bool sort(struct record *records, size_t count)
{
    return cf_sort_records(records, count, sizeof *records, offsetof(struct record, number));
}

static void records_move_with_their_numbers(void **state)
{
    (void)state;
    enum {
        COUNT = 1009, /* a prime, so that any step visits all */
        SPREAD = 100000007
    };
    struct record records[COUNT];
    for (uint64_t step = 1; step < COUNT; step += 126) {
        for (uint64_t i = 0; i < COUNT; i++)
            records[i] = (struct record){ i * step % COUNT, i * step % COUNT * SPREAD };
        assert_true(sort(records, COUNT));
        for (uint64_t i = 0; i < COUNT; i++)
            assert_true(records[i].payload == i && records[i].number == i * SPREAD);
    }
}

static void repeated_and_huge_numbers_are_left_alone(void **state)
{
    (void)state;
    struct record repeated[] = { { 0, 5 }, { 1, 3 }, { 2, 5 } };
    struct record huge[] = { { 0, UINT64_C(1) << 38 }, { 1, 3 } };
    assert_false(sort(repeated, CF_COUNT(repeated)));
    assert_false(sort(huge, CF_COUNT(huge)));
    assert_int_equal(repeated[0].payload + huge[0].payload, 0);
}

static void packed_arrays_are_zeroed_and_apart(void **state)
{
    (void)state;
    static const size_t sizes[] = { 100, 200001, 3000001, 24, 200001, 30000000, 5000000, 0, 7 };
    struct cf_arena arena = { 0 };
    for (size_t i = 0; i < CF_COUNT(sizes); i++) {
        uint8_t *bytes = CF_NEW_PACKED(&arena, uint8_t, sizes[i]);
        assert_non_null(bytes);
        assert_int_equal((uintptr_t)bytes % sizeof(uint64_t), 0);
        assert_null(memchr(bytes, 1, sizes[i]));
        memset(bytes, 1, sizes[i]);
    }
    assert_null(cf_arena_packed(&arena, SIZE_MAX / 2, 4));
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_move_with_their_numbers),
        cmocka_unit_test(repeated_and_huge_numbers_are_left_alone),
        cmocka_unit_test(packed_arrays_are_zeroed_and_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

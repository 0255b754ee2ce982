#include "corefile/base/sort.h"
#include "tests/support/unit.h"

#include "corefile/base/map.h"

enum {
    COUNT = 1000
};

static uint64_t number_at(const void *item)
{
    return *(const uint64_t *)item;
}

/* The masks leave one digit that differs, an even and an odd number of them, and none. */
static void equal_keys_keep_their_order(void **state)
{
    (void)state;
    static const uint64_t masks[] = { 0x7, 0x8000000000000003, 0x10100ff, UINT64_MAX, 0 };
    uint64_t keys[COUNT];
    const uint64_t *items[COUNT];
    for (size_t m = 0; m < CF_COUNT(masks); m++) {
        for (size_t i = 0; i < COUNT; i++) {
            keys[i] = cf_hash_mix(1, i) & masks[m];
            items[i] = &keys[i];
        }
        assert_int_equal(cf_sort_by_key(items, COUNT, number_at), CF_OK);
        for (size_t i = 1; i < COUNT; i++)
            assert_true(*items[i - 1] < *items[i] || (*items[i - 1] == *items[i] && items[i - 1] < items[i]));
    }
    assert_int_equal(cf_sort_by_key(NULL, 0, number_at), CF_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(equal_keys_keep_their_order) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

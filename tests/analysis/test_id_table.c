/* The high halves of these tables are used only by heaps that are too large for a test. */
#include "tests/support/unit.h"

#include "analyzer/analysis/heap/links.h"

enum {
    COUNT = 40
};

static void a_wide_number_keeps_the_others_and_ends_their_run(void **state)
{
    (void)state;
    for (uint32_t wide = 1; wide < COUNT; wide++) {
        struct cf_arena arena = { 0 };
        struct goc_id_entry entries[COUNT] = { 0 };
        struct goc_id_table table;
        assert_int_equal(goc_id_table_init(&table, &arena, COUNT, &entries->tag, sizeof *entries), CF_OK);
        for (uint32_t id = 0; id < COUNT; id++)
            goc_id_set(&table, id, id == wide ? 8 : 7);
        assert_int_equal(goc_id_run_end(&table, 0, COUNT), wide);
        goc_id_set(&table, wide, 7 + (1 << 16));
        assert_int_equal(goc_id_run_end(&table, 0, COUNT), wide);
        assert_int_equal(goc_id_get(&table, wide), 7 + (1 << 16));
        goc_id_set(&table, wide, 7);
        assert_int_equal(goc_id_run_end(&table, 0, COUNT), COUNT);
        cf_arena_fini(&arena);
    }
}

static void a_link_can_name_any_holder(void **state)
{
    (void)state;
    struct goc_id_entry entries[COUNT] = { 0 };
    uint8_t high[COUNT] = { 0 };
    struct goc_links links = { entries, high };
    const uint32_t holders[] = { 0, (1 << GOC_LINK_FROM_BITS) - 1, 1 << GOC_LINK_FROM_BITS, INT32_MAX };
    for (uint32_t id = 0; id < CF_COUNT(holders); id++) {
        assert_false(goc_has_link(&links, id));
        goc_set_link(&links, id, (struct goc_back_link){ holders[id], id * 30 });
        assert_true(goc_has_link(&links, id));
        goc_join(&links, id);
        assert_true(goc_is_held_by(&links, id, holders[id]));
        assert_true(goc_link_of(&links, id).joined);
        assert_int_equal(goc_link_of(&links, id).word, CF_MIN(id * 30, GOC_FAR_WORD));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wide_number_keeps_the_others_and_ends_their_run),
        cmocka_unit_test(a_link_can_name_any_holder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

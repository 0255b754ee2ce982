#include "tests/support/unit.h"

#include "corefile/base/cursor.h"
#include "corefile/base/damage.h"
#include "corefile/base/map.h"
#include "corefile/base/pattern.h"
#include "corefile/base/text.h"
#include "corefile/base/walk.h"

static void vector_and_map_keep_items_as_they_grow(void **state)
{
    (void)state;
    struct cf_arena arena = { 0 };
    CF_VEC(uint64_t) numbers = { 0 };
    struct cf_map map = { 0 };
    for (uint64_t i = 0; i < 50000; i++)
        assert_int_equal(CF_PUSH(&arena, &numbers, i * 4096), CF_OK);
    CF_EACH (number, &numbers)
        assert_int_equal(cf_map_put(&arena, &map, *number, number), CF_OK);
    for (uint64_t i = 0; i < 50000; i++)
        assert_ptr_equal(cf_map_get(&map, i * 4096), &numbers.items[i]);
    assert_null(cf_map_get(&map, 1));
    assert_null(cf_arena_alloc(&arena, SIZE_MAX / 2, 4));
    cf_arena_fini(&arena);
}

static void cursor_decodes_both_byte_orders_and_stops_at_the_end(void **state)
{
    (void)state;
    const uint8_t raw[] = { 0x01, 0x02, 0xe5, 0x8e, 0x26, 0x7f, 0x80 };
    struct cf_bytes bytes = { raw, sizeof raw };
    struct cf_cursor big = cf_cursor_at(bytes, 0, true);
    assert_int_equal(cf_cursor_uint(&big, 2), 0x0102);
    struct cf_cursor little = cf_cursor_at(bytes, 0, false);
    assert_int_equal(cf_cursor_uint(&little, 2), 0x0201);
    assert_int_equal(cf_cursor_uleb(&little), 624485);
    assert_int_equal(cf_cursor_sleb(&little), -1);
    assert_false(little.failed);
    assert_int_equal(cf_cursor_uleb(&little), 0);
    assert_true(little.failed);
    assert_null(cf_bytes_slice(bytes, 2, UINT64_MAX).data);
}

static void walk_stops_at_a_cycle_and_at_its_limit(void **state)
{
    (void)state;
    struct cf_walk walk = cf_walk_begin(1000);
    enum cf_status status = CF_OK;
    for (cf_addr i = 0; status == CF_OK; i++)
        status = cf_walk_step(&walk, i < 5 ? i : 5 + i % 7);
    assert_int_equal(status, CF_INVALID);
    walk = cf_walk_begin(1);
    assert_int_equal(cf_walk_step(&walk, 1), CF_OK);
    assert_int_equal(cf_walk_step(&walk, 2), CF_LIMIT);
}

static void damage_counts_repeats_and_tells_remarks_apart(void **state)
{
    (void)state;
    struct cf_damage log = { 0 };
    cf_damage_remark(&log, "stripped");
    assert_false(log.partial);
    for (cf_addr addr = 0x10; addr < 0x13; addr++)
        assert_int_equal(cf_damage_note(&log, CF_TRUNCATED, addr, "a stack"), CF_OK);
    assert_true(log.partial);
    assert_int_equal(log.warnings.len, 2);
    char buffer[200];
    assert_string_equal(cf_warning_text(&log.warnings.items[1], buffer, sizeof buffer),
                        "cannot read a stack at 0x10: truncated (and 2 more like it)");
    cf_damage_fini(&log);
}

static void damage_says_where_its_warnings_end(void **state)
{
    (void)state;
    struct cf_damage log = { 0 };
    for (int i = 0; i < 300; i++)
        cf_damage_remark(&log, "remark %d", i);
    cf_damage_missing(&log, "a loss past the end");
    assert_int_equal(log.warnings.len, 201);
    assert_string_equal(log.warnings.items[199].text, "remark 199");
    assert_string_equal(log.warnings.items[200].text, "further warnings are left out");
    assert_true(log.partial);
    cf_damage_fini(&log);
}

static void a_pattern_that_backtracking_cannot_finish_still_matches(void **state)
{
    (void)state;
    struct cf_arena arena = { 0 };
    struct cf_pattern *pattern = NULL;
    assert_int_equal(cf_pattern_compile(&arena, "", "(\\w+\\.?)*Order$", NULL, &pattern), CF_OK);
    assert_true(cf_pattern_matches(pattern, "internalaccountingandreportingserviceofthecompany/api.handleOrder"));
    assert_false(cf_pattern_matches(pattern, "internalaccountingandreportingserviceofthecompany/api.handleOrders"));
    assert_true(cf_pattern_matches(pattern, "\xff.handleOrder"));

    /* A long text is refused rather than said not to match. */
    uint8_t text[4097];
    memset(text, 'a', sizeof text);
    memcpy(text + sizeof text - sizeof "/Orde/r", "/Orde/r", sizeof "/Orde/r");
    bool found = true;
    assert_int_equal(cf_pattern_search(pattern, (struct cf_bytes){ text, sizeof text }, &found), CF_LIMIT);
    cf_arena_fini(&arena);
}

static void text_grows(void **state)
{
    (void)state;
    struct cf_arena arena = { 0 };
    struct cf_text text = cf_text_begin(&arena);
    assert_string_equal(cf_text_finish(&text), "");
    for (int i = 0; i < 10000; i++)
        cf_text_printf(&text, "%04d", i);
    cf_text_append(&text, "!", 1);
    assert_string_equal(cf_text_finish(&text) + 39992, "99989999!");
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_and_map_keep_items_as_they_grow),
        cmocka_unit_test(cursor_decodes_both_byte_orders_and_stops_at_the_end),
        cmocka_unit_test(walk_stops_at_a_cycle_and_at_its_limit),
        cmocka_unit_test(damage_counts_repeats_and_tells_remarks_apart),
        cmocka_unit_test(damage_says_where_its_warnings_end),
        cmocka_unit_test(a_pattern_that_backtracking_cannot_finish_still_matches),
        cmocka_unit_test(text_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

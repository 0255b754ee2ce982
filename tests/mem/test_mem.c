#include "corefile/mem/recorder.h"
#include "tests/support/unit.h"

static struct cf_mem *open_mem(const struct cf_region *regions, size_t count)
{
    struct cf_mem *mem;
    assert_int_equal(cf_mem_open(4, true, regions, count, &mem), CF_OK);
    return mem;
}

static enum cf_status status_at(const struct cf_mem *mem, cf_addr addr, size_t size)
{
    const uint8_t *bytes;
    return cf_mem_view(mem, addr, size, &bytes);
}

#define BYTES(text) ((const uint8_t *)(text))

static void a_failed_read_says_why(void **state)
{
    (void)state;
    const struct cf_region regions[] = {
        { 0x2000, 0x3000, CF_NOT_DUMPED },
        { 0x1004, 0x1008, CF_TRUNCATED },
        { 0x1000, 0x1004, .bytes = BYTES("\1\2\3\4") },
        { UINT64_MAX - 2, UINT64_MAX, .bytes = BYTES("ab") },
    };
    struct cf_mem *mem = open_mem(regions, CF_COUNT(regions));
    uint64_t word;
    assert_int_equal(cf_mem_word(mem, 0x1000, &word), CF_OK);
    assert_int_equal(word, 0x01020304);
    assert_int_equal(status_at(mem, 0xfff, 1), CF_UNMAPPED);
    assert_int_equal(status_at(mem, 0x1002, 4), CF_TRUNCATED);
    assert_int_equal(status_at(mem, 0x2fff, 1), CF_NOT_DUMPED);
    assert_int_equal(status_at(mem, 0x3000, 1), CF_UNMAPPED);
    assert_int_equal(status_at(mem, UINT64_MAX - 2, SIZE_MAX), CF_UNMAPPED);
    cf_mem_close(mem);
}

static void a_view_spans_regions_and_the_first_of_two_wins(void **state)
{
    (void)state;
    const struct cf_region regions[] = { { 10, 14, .bytes = BYTES("abcd") }, { 12, 17, .bytes = BYTES("XXef") } };
    struct cf_mem *mem = open_mem(regions, CF_COUNT(regions));
    const uint8_t *bytes;
    char text[8];
    assert_int_equal(cf_mem_view(mem, 11, 4, &bytes), CF_OK);
    assert_memory_equal(bytes, "bcde", 4);
    assert_int_equal(cf_mem_c_string(mem, 10, text, sizeof text), CF_OK);
    assert_string_equal(text, "abcdef");
    assert_int_equal(cf_mem_c_string(mem, 10, text, 3), CF_OK);
    assert_string_equal(text, "ab");
    cf_mem_close(mem);
}

static void a_binary_shows_only_through_what_is_not_writable(void **state)
{
    (void)state;
    const struct cf_region regions[] = {
        { 1, 3, .bytes = BYTES("AB") },
        { 3, 5, CF_NOT_DUMPED },
        { 6, 8, CF_NOT_DUMPED, .writable = true },
        { 8, 12, CF_TRUNCATED },
    };
    struct cf_mem *mem = open_mem(regions, CF_COUNT(regions));
    assert_int_equal(cf_mem_underlay(mem, (struct cf_region){ 0, 10, .from_file = true, .bytes = BYTES("0123456789") }),
                     CF_OK);
    char text[6];
    assert_int_equal(cf_mem_read(mem, 0, text, 6), CF_OK);
    assert_memory_equal(text, "0AB345", 6);
    assert_int_equal(status_at(mem, 6, 1), CF_NOT_DUMPED);
    assert_int_equal(cf_mem_read(mem, 8, text, 2), CF_OK);
    assert_memory_equal(text, "89", 2);
    assert_int_equal(status_at(mem, 10, 1), CF_TRUNCATED);
    cf_mem_close(mem);
}

static void the_recorder_merges_the_pages_that_were_read(void **state)
{
    (void)state;
    static const uint8_t zeros[0x8000];
    const struct cf_region regions[] = { { 0, 0x8000, .bytes = zeros },
                                         { 0x8000, 0x9000, .from_file = true, .bytes = zeros } };
    struct cf_mem *mem = open_mem(regions, CF_COUNT(regions));
    struct cf_recorder recorder;
    struct cf_extents pages;
    cf_recorder_init(&recorder, mem);
    assert_int_equal(status_at(mem, 0x7fff, 2), CF_OK);
    assert_int_equal(status_at(mem, 0x1fff, 2), CF_OK);
    assert_int_equal(cf_recorder_extents(&recorder, &pages), CF_OK);
    assert_int_equal(pages.all.len, 2);
    assert_int_equal(cf_extents_size(&pages), 0x3000);
    struct cf_extent first = cf_extents_first(&pages, (struct cf_extent){ 0x2800, 0x7800 });
    assert_true(first.start == 0x2800 && first.end == 0x3000);
    assert_int_equal(cf_extents_first(&pages, (struct cf_extent){ 0x3000, 0x7000 }).start, 0x7000);
    cf_recorder_fini(&recorder);
    cf_mem_close(mem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_read_says_why),
        cmocka_unit_test(a_view_spans_regions_and_the_first_of_two_wins),
        cmocka_unit_test(a_binary_shows_only_through_what_is_not_writable),
        cmocka_unit_test(the_recorder_merges_the_pages_that_were_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

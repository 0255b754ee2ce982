/* sections.c relies on what no interface promises: how libdw uses its buffers, and what libdeflate leaves in one. */
#include "analyzer/types/dwarf/sections.h"
#include "tests/support/unit.h"

#include <dwarf.h>
#include <zlib.h>

static void libdw_sees_a_section_that_is_filled_after_it_began(void **state)
{
    (void)state;
    static const uint8_t abbrev[] = { 1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_name, DW_FORM_strp, 0, 0, 0 };
    /* A unit of DWARF 4 with one entry, whose name is at offset 2 of .debug_str. */
    static const uint8_t info[] = { 12, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8, 1, 2, 0, 0, 0 };
    static const uint8_t strings[] = "x\0main.c";
    struct cf_section stored[] = {
        { ".debug_abbrev", .bytes = { abbrev, sizeof abbrev } },
        { ".debug_info", .bytes = { info, sizeof info } },
        { ".debug_str", .bytes = { strings, sizeof strings } },
    };
    struct cf_image image = { .arch = &cf_amd64, .sections = { stored, CF_COUNT(stored) } };
    struct goc_debug_sections sections;
    assert_int_equal(goc_debug_sections_init(&sections, &image, (struct goc_debug_needs){ 0 }), CF_OK);
    assert_int_equal(sections.contents[GOC_DEBUG_STR].filled, 0);

    struct cf_bytes filled = goc_debug_section(&sections, GOC_DEBUG_STR);
    Dwarf_Die unit;
    assert_int_equal(dwarf_get_units(sections.dwarf, NULL, &(Dwarf_CU *){ NULL }, NULL, NULL, &unit, NULL), 0);
    assert_ptr_equal(dwarf_diename(&unit), filled.data + 2);
    assert_string_equal(dwarf_diename(&unit), "main.c");
    goc_debug_sections_fini(&sections);
}

enum {
    SIZE = 1 << 20
};

/* Text, long runs of zeros, and noise, which is stored as it is. */
static struct cf_section packed_section(struct cf_arena *arena, const char *name, int level, const uint8_t **plain)
{
    uint8_t *bytes = cf_arena_alloc(arena, 1, SIZE);
    uint32_t random = 1;
    for (size_t i = 0; i < SIZE; i++) {
        random = random * 1664525 + 1013904223;
        size_t kind = i / 70000 % 3;
        bytes[i] = kind == 0 ? (uint8_t) "location"[random >> 29] : kind == 1 ? 0 : random >> 24;
    }
    uLongf size = compressBound(SIZE);
    uint8_t *packed = cf_arena_alloc(arena, 1, size);
    assert_int_equal(compress2(packed, &size, bytes, SIZE, level), Z_OK);
    *plain = bytes;
    return (struct cf_section){ name, 0, { packed, size }, CF_COMPRESSION_ZLIB, SIZE };
}

static void the_start_of_a_section_is_that_of_the_whole(void **state)
{
    (void)state;
    struct cf_arena arena = { 0 };
    size_t partial = 0;
    for (int level = 0; level <= 1; level++) {
        const uint8_t *plain;
        struct cf_section stored[] = { { ".debug_abbrev", .bytes = { (const uint8_t *)"", 1 } },
                                       { ".debug_info", .bytes = { (const uint8_t *)"", 1 } },
                                       packed_section(&arena, ".debug_loclists", level, &plain) };
        struct cf_image image = { .arch = &cf_amd64, .sections = { stored, CF_COUNT(stored) } };
        for (size_t first = 0; first < SIZE / 2; first += 23456) {
            struct goc_debug_sections sections;
            assert_int_equal(goc_debug_sections_init(&sections, &image, (struct goc_debug_needs){ 0 }), CF_OK);
            for (size_t offset = first; offset < SIZE; offset = offset * 2 + 1000) {
                struct cf_bytes start = goc_debug_section_to(&sections, GOC_DEBUG_LOCLISTS, offset);
                assert_in_range(start.size, offset + 1, SIZE);
                assert_int_equal(memcmp(start.data, plain, start.size), 0);
                partial += start.size < SIZE;
            }
            goc_debug_sections_fini(&sections);
        }
    }
    assert_true(partial > 0);
    cf_arena_fini(&arena);
}

static void threads_fill_every_section_that_is_needed(void **state)
{
    (void)state;
    static const enum goc_debug_section needed[] = { GOC_DEBUG_INFO, GOC_DEBUG_LINE, GOC_DEBUG_STR };
    struct cf_arena arena = { 0 };
    const uint8_t *plain;
    struct cf_section stored[] = { { ".debug_abbrev", .bytes = { (const uint8_t *)"", 1 } },
                                   packed_section(&arena, ".debug_info", 1, &plain),
                                   packed_section(&arena, ".debug_line", 1, &plain),
                                   packed_section(&arena, ".debug_str", 1, &plain) };
    stored[3].bytes.size--;
    struct cf_image image = { .arch = &cf_amd64, .sections = { stored, CF_COUNT(stored) } };
    struct goc_debug_sections sections;
    struct goc_debug_needs needs = { needed, CF_COUNT(needed), 3 };
    assert_int_equal(goc_debug_sections_init(&sections, &image, needs), CF_OK);
    assert_int_equal(memcmp(sections.contents[GOC_DEBUG_INFO].data, plain, SIZE), 0);
    assert_int_equal(memcmp(sections.contents[GOC_DEBUG_LINE].data, plain, SIZE), 0);
    assert_true(sections.contents[GOC_DEBUG_STR].damaged);
    goc_debug_sections_fini(&sections);
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libdw_sees_a_section_that_is_filled_after_it_began),
        cmocka_unit_test(the_start_of_a_section_is_that_of_the_whole),
        cmocka_unit_test(threads_fill_every_section_that_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

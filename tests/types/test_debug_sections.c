/* sections.c relies on libdw using its buffers in place, and only when asked. No interface of libdw promises that. */
#include "analyzer/types/dwarf/sections.h"
#include "tests/support/unit.h"

#include <dwarf.h>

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
    assert_int_equal(goc_debug_sections_init(&sections, &image), CF_OK);
    assert_int_equal(sections.contents[GOC_DEBUG_STR].filled, 0);

    struct cf_bytes filled = goc_debug_section(&sections, GOC_DEBUG_STR);
    Dwarf_Die unit;
    assert_int_equal(dwarf_get_units(sections.dwarf, NULL, &(Dwarf_CU *){ NULL }, NULL, NULL, &unit, NULL), 0);
    assert_ptr_equal(dwarf_diename(&unit), filled.data + 2);
    assert_string_equal(dwarf_diename(&unit), "main.c");
    goc_debug_sections_fini(&sections);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(libdw_sees_a_section_that_is_filled_after_it_began) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

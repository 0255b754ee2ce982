/* The globals of a unit are read from its end, but only where the runtime's unit shows that they are there. */
#include "analyzer/types/dwarf/index.h"
#include "tests/support/unit.h"

enum {
    UNIT = 1,
    FUNCTION,
    GLOBAL
};

// clang-format off
static const uint8_t abbrev[] = {
    UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes, DW_AT_name, DW_FORM_string, DW_AT_language, DW_FORM_data1, 0, 0,
    FUNCTION, DW_TAG_subprogram, DW_CHILDREN_yes, DW_AT_name, DW_FORM_string, 0, 0,
    GLOBAL, DW_TAG_variable, DW_CHILDREN_no, DW_AT_name, DW_FORM_string, DW_AT_location, DW_FORM_block1,
        DW_AT_type, DW_FORM_ref_addr, DW_AT_external, DW_FORM_flag, 0, 0,
    0,
};
// clang-format on

struct info {
    uint8_t bytes[1024];
    size_t size;
    bool big_endian;
};

static void put(struct info *info, size_t width, uint64_t value)
{
    cf_encode_uint(info->bytes + info->size, width, info->big_endian, value);
    info->size += width;
}

static void put_entry(struct info *info, uint8_t code, const char *name)
{
    put(info, 1, code);
    memcpy(info->bytes + info->size, name, strlen(name) + 1);
    info->size += strlen(name) + 1;
}

/* `entries` has an F for a function, and a digit for a global at that address. */
static void put_unit(struct info *info, const char *package, const char *entries)
{
    size_t start = info->size;
    put(info, 4, 0);
    put(info, 2, 4);
    put(info, 4, 0);
    put(info, 1, 8);
    put_entry(info, UNIT, package);
    put(info, 1, DW_LANG_Go);
    for (; *entries != '\0'; entries++) {
        put_entry(info, *entries == 'F' ? FUNCTION : GLOBAL, "p.größe");
        if (*entries != 'F') {
            put(info, 1, 9);
            put(info, 1, DW_OP_addr);
            put(info, 8, *entries - '0');
            put(info, 4, 0);
        }
        put(info, 1, *entries != 'F');
    }
    put(info, 1, 0);
    cf_encode_uint(info->bytes + start, 4, info->big_endian, info->size - start - 4);
}

static bool is_main(const char *package)
{
    return strcmp(package, "main") == 0;
}

static enum cf_status note_address(void *context, const struct goc_skimmed_global *global)
{
    assert_string_equal(global->name, "p.größe");
    *(char *)rawmemchr(context, '\0') = (char)('0' + global->address);
    return CF_OK;
}

static void check(const char *of_runtime, const char *of_main, const char *expected)
{
    for (int big_endian = 0; big_endian <= 1; big_endian++) {
        struct info info = { .big_endian = big_endian };
        put_unit(&info, "runtime", "F");
        put_unit(&info, "main", of_main);
        put_unit(&info, "runtime", of_runtime);
        struct cf_section sections[] = { { ".debug_abbrev", .bytes = { abbrev, sizeof abbrev } },
                                         { ".debug_info", .bytes = { info.bytes, info.size } } };
        struct cf_image image = { .arch = cf_arch_named(big_endian ? "s390x" : "amd64"),
                                  .sections = { sections, CF_COUNT(sections) } };
        struct goc_dwarf *dwarf;
        char seen[16] = "";
        assert_int_equal(goc_dwarf_open(&image, &dwarf), CF_OK);
        assert_int_equal(goc_dwarf_visit_globals(dwarf, is_main, note_address, seen), CF_OK);
        assert_string_equal(seen, expected);
        goc_dwarf_close(dwarf);
    }
}

static void globals_that_come_last_are_read_backwards(void **state)
{
    (void)state;
    check("F12", "FF345", "543");
    check("F12", "3", "3");
    check("F12", "F", "");
    check("F12", "", "");
}

static void globals_in_another_order_are_all_found(void **state)
{
    (void)state;
    check("12F", "345F", "345");
    check("1F2", "3F4F5", "345");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globals_that_come_last_are_read_backwards),
        cmocka_unit_test(globals_in_another_order_are_all_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/support/unit.h"

#include "corefile/pe/image.h"

enum {
    HEADER = 64,
    SECTION = HEADER + 24,
    SYMBOL = SECTION + 40,
    NAMES = SYMBOL + 18,
    LONGEST_NAME = 4095
};

/* The length of the name that is read for the one symbol of a constructed file; 0 if it is left out. */
static size_t read_name_of(size_t length)
{
    uint8_t bytes[NAMES + 2 * LONGEST_NAME] = "MZ";
    const struct {
        size_t offset, width, value;
    } fields[] = {
        { 0x3c, 4, HEADER },  { HEADER, 4, 'P' | 'E' << 8 }, { HEADER + 4, 2, 0x8664 },
        { HEADER + 6, 2, 1 }, { HEADER + 12, 4, SYMBOL },    { HEADER + 16, 4, 1 },
        { SYMBOL + 4, 4, 4 }, { SYMBOL + 12, 2, 1 },         { SYMBOL + 16, 1, 2 },
    };
    for (size_t i = 0; i < CF_COUNT(fields); i++)
        cf_encode_uint(bytes + fields[i].offset, fields[i].width, false, fields[i].value);
    memset(bytes + NAMES + 4, 'x', length);
    struct cf_file *file = cf_file_of_bytes("prog.exe", (struct cf_bytes){ bytes, sizeof bytes });
    struct cf_image *image = NULL;
    assert_int_equal(cf_image_open_as(&cf_pe_image_format, file, NULL, &image), CF_OK);
    struct cf_symbol symbol = { "" };
    cf_image_next_symbol(image, &(struct cf_symbol_walk){ CF_SYMBOL_DATA }, &symbol);
    size_t found = strlen(symbol.name);
    cf_image_close(image);
    return found;
}

static void a_symbol_with_too_long_a_name_is_left_out(void **state)
{
    (void)state;
    assert_int_equal(read_name_of(LONGEST_NAME), LONGEST_NAME);
    assert_int_equal(read_name_of(LONGEST_NAME + 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_symbol_with_too_long_a_name_is_left_out) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

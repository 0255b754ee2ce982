#include "tests/support/unit.h"

#include "analyzer/binary/program.h"
#include "corefile/base/limits.h"

enum {
    TEXT = 0x401000,
    WORD = 8,
    HEADER_SIZE = 8 + 8 * WORD,
    RECORD_WORDS = 11
};

/* Two functions of 0x20 bytes each, which share their tables. */
struct fixture {
    uint8_t bytes[512];
    size_t size;
    struct goc_binary binary;
    struct goc_module module;
    struct goc_program program;
};

static size_t append(struct fixture *f, const void *bytes, size_t size)
{
    memcpy(f->bytes + f->size, bytes, size);
    f->size += size;
    return f->size - size;
}

static size_t append_words(struct fixture *f, const uint32_t *words, size_t count, bool big_endian)
{
    for (size_t i = 0; i < count; i++, f->size += 4)
        cf_encode_uint(f->bytes + f->size, 4, big_endian, words[i]);
    return f->size - 4 * count;
}

static void build(struct fixture *f, bool big_endian)
{
    static const char names[] = "runtime.gopanic\0main.(*Set[go.shape.int]).Add\0";
    /* sp: 0 for 4 bytes, then 16. File: 0. Line: 10 for 8 bytes, then 9. */
    static const uint8_t tables[] = { 0, 2, 4, 32, 28, 0, 2, 32, 0, 22, 8, 1, 24, 0, 0, 0 };
    const uint32_t unit = 0;
    const uint32_t funcs[] = {
        0, 20, 0x20, 20 + 4 * RECORD_WORDS, 0x40, 0, 0, 0, 0, 1, 6, 9, 0, 0, 10, 0, 0x20, 16, 0, 0, 1, 6, 9, 0, 0, 10, 0
    };
    *f = (struct fixture){ .size = HEADER_SIZE };
    cf_encode_uint(f->bytes, 4, big_endian, 0xfffffff1);
    f->bytes[6] = 1;
    f->bytes[7] = WORD;
    uint64_t header[8] = { 2, 1, 0 };
    header[3] = append(f, names, sizeof names);
    header[4] = append_words(f, &unit, 1, big_endian);
    header[5] = append(f, "main.go", sizeof "main.go");
    header[6] = append(f, tables, sizeof tables);
    header[7] = append_words(f, funcs, CF_COUNT(funcs), big_endian);
    for (size_t i = 0; i < CF_COUNT(header); i++)
        cf_encode_uint(f->bytes + 8 + i * WORD, WORD, big_endian, header[i]);
    f->module = (struct goc_module){ .binary = &f->binary, .text = { TEXT, TEXT + 0x40 } };
    f->program = (struct goc_program){ .modules = { &f->module, 1, 1 }, .wrapper_id = -1 };
}

static void sites_have_names_lines_and_frame_sizes(void **state)
{
    (void)state;
    for (int big_endian = 0; big_endian <= 1; big_endian++) {
        struct fixture f;
        build(&f, big_endian);
        assert_int_equal(goc_pclntab_parse((struct cf_bytes){ f.bytes, f.size }, big_endian, &f.binary.pclntab), CF_OK);
        const struct goc_site *site = goc_site_at(&f.program, TEXT + 3);
        assert_string_equal(site->locations[0].function, "panic");
        assert_string_equal(site->locations[0].file, "main.go");
        assert_int_equal(site->locations[0].line, 10);
        assert_int_equal(site->sp_delta, 0);
        assert_int_equal(site->return_sp_delta, 16);

        site = goc_site_at(&f.program, TEXT + 0x28);
        assert_string_equal(site->locations[0].function, "main.(*Set[...]).Add");
        assert_int_equal(site->locations[0].line, 9);
        assert_null(goc_site_at(&f.program, TEXT + 0x40));

        struct goc_func func;
        assert_true(goc_func_named(&f.program, "main.(*Set[go.shape.int]).Add", &func));
        assert_int_equal(func.entry, TEXT + 0x20);
        assert_false(goc_func_named(&f.program, "runtime.go", &func));
        goc_program_fini(&f.program);
    }
}

static void many_searches_by_name_give_the_same(void **state)
{
    (void)state;
    struct fixture f;
    build(&f, false);
    assert_int_equal(goc_pclntab_parse((struct cf_bytes){ f.bytes, f.size }, false, &f.binary.pclntab), CF_OK);
    for (int i = 0; i < 20; i++) {
        struct goc_func func;
        assert_false(goc_func_named(&f.program, "runtime.gopanic2", &func));
        assert_true(goc_func_named(&f.program, "runtime.gopanic", &func));
        assert_int_equal(func.entry, TEXT);
        assert_true(goc_func_named(&f.program, "main.(*Set[go.shape.int]).Add", &func));
        assert_int_equal(func.entry, TEXT + 0x20);
    }
    goc_program_fini(&f.program);
}

/* The last function gets an inline tree whose one call is its own parent. */
static void inlined_calls_are_cut_at_the_limit(void **state)
{
    (void)state;
    struct fixture f;
    build(&f, false);
    const uint32_t pcdata[] = { 0, 0, 6 };
    const uint32_t funcdata[] = { 0, 0, 0, 0 };
    const uint8_t tree[16] = { 0 };
    f.bytes[f.size - 4 * (RECORD_WORDS - 7)] = CF_COUNT(pcdata);
    f.bytes[f.size - 1] = CF_COUNT(funcdata);
    append_words(&f, pcdata, CF_COUNT(pcdata), false);
    append_words(&f, funcdata, CF_COUNT(funcdata), false);
    struct cf_segment segment = { .bytes = { tree, sizeof tree } };
    f.binary.image = &(struct cf_image){ .segments = { &segment, 1 } };
    assert_int_equal(goc_pclntab_parse((struct cf_bytes){ f.bytes, f.size }, false, &f.binary.pclntab), CF_OK);
    const struct goc_site *site = goc_site_at(&f.program, TEXT + 0x28);
    assert_int_equal(site->depth, CF_MAX_NESTING);
    assert_string_equal(site->locations[CF_MAX_NESTING - 1].function, "main.(*Set[...]).Add");
    goc_program_fini(&f.program);
}

static void a_cut_table_is_refused_or_loses_functions(void **state)
{
    (void)state;
    struct fixture f;
    build(&f, false);
    for (size_t size = 0; size < f.size; size++) {
        struct goc_func func;
        if (goc_pclntab_parse((struct cf_bytes){ f.bytes, size }, false, &f.binary.pclntab) == CF_OK)
            assert_false(goc_func_at(&f.program, TEXT + 0x20, &func));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_have_names_lines_and_frame_sizes),
        cmocka_unit_test(many_searches_by_name_give_the_same),
        cmocka_unit_test(inlined_calls_are_cut_at_the_limit),
        cmocka_unit_test(a_cut_table_is_refused_or_loses_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

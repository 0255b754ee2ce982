#include "analyzer/native/build_id.h"
#include "corefile/elf/image.h"
#include "tests/support/unit.h"

static const uint8_t notes[] = {
    0,   0,   0, 4, 0, 0, 0, 7, 0, 0, 0, 4, 'G', 'o', 0, 0,   'a', '/', 'b', '/',  033,
    '/', 'd', 0, 0, 0, 0, 4, 0, 0, 0, 2, 0, 0,   0,   3, 'G', 'N', 'U', 0,   0xbe, 0x0f,
};

static void notes_give_both_ids_as_plain_text(void **state)
{
    (void)state;
    struct cf_build_ids ids = { 0 };
    cf_elf_build_ids((struct cf_bytes){ notes, sizeof notes }, true, &ids);
    assert_string_equal(ids.go, "a/b/?/d");
    assert_string_equal(ids.gnu, "be0f");
}

static void a_cut_note_gives_no_id(void **state)
{
    (void)state;
    for (size_t size = 0; size < sizeof notes; size++) {
        struct cf_build_ids ids = { 0 };
        cf_elf_build_ids((struct cf_bytes){ notes, size }, true, &ids);
        assert_string_equal(ids.gnu, "");
    }
}

static void only_a_hash_is_proof(void **state)
{
    (void)state;
    static const struct {
        struct cf_build_ids a;
        struct cf_build_ids b;
        enum goc_match match;
    } cases[] = {
        { { "a/b/c/d", "" }, { "a/b/c/d", "01" }, GOC_MATCH_SAME },
        { { "a/b/c/d", "01" }, { "e/b/c/f", "01" }, GOC_MATCH_DIFFERENT },
        { { "", "01" }, { "a/b/c/d", "01" }, GOC_MATCH_SAME },
        { { "redacted", "01" }, { "redacted", "01" }, GOC_MATCH_UNKNOWN },
        { { "redacted", "01" }, { "redacted", "02" }, GOC_MATCH_DIFFERENT },
        { { "", "" }, { "a/b/c/d", "01" }, GOC_MATCH_UNKNOWN },
    };
    for (size_t i = 0; i < CF_COUNT(cases); i++)
        assert_int_equal(goc_build_ids_match(&cases[i].a, &cases[i].b), cases[i].match);
    assert_true(goc_build_ids_share_code(&cases[1].a, &cases[1].b));
    assert_false(goc_build_ids_share_code(&cases[3].a, &cases[3].b));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notes_give_both_ids_as_plain_text),
        cmocka_unit_test(a_cut_note_gives_no_id),
        cmocka_unit_test(only_a_hash_is_proof),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

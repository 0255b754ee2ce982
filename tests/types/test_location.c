#include "analyzer/types/dwarf/pieces.h"
#include "tests/support/unit.h"

#include <dwarf.h>

#define BYTES(...) ((struct cf_bytes){ (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }) })

static const struct goc_type flag = { "bool", GOC_KIND_BOOL, .size = 1 };
static const struct goc_type number = { "int", GOC_KIND_INT, .size = 8 };
static const struct goc_type slice = { "[]int", GOC_KIND_SLICE, .size = 24 };
static const struct goc_field fields[] = { { "flag", 0, &flag }, { "number", 8, &number } };
static const struct goc_type padded = { "padded", GOC_KIND_STRUCT, .size = 16,
                                        .parts = { .fields = fields, .field_count = 2 } };

static struct goc_variable placed(struct cf_arena *arena, const struct goc_type *type, struct cf_bytes code)
{
    struct goc_expression expression;
    struct goc_variable variable = { .type = type };
    assert_int_equal(goc_decode_expression(code, &expression), CF_OK);
    assert_int_equal(goc_assign_pieces(&variable, &expression, 8, arena), CF_OK);
    return variable;
}

static void pieces_skip_padding_and_gaps(void **state)
{
    (void)state;
    struct cf_arena arena = { 0 };
    struct goc_variable v =
        placed(&arena, &padded, BYTES(DW_OP_reg3, DW_OP_piece, 1, DW_OP_fbreg, 0x70, DW_OP_piece, 8));
    assert_int_equal(v.piece_count, 2);
    assert_true(v.pieces[0].storage == GOC_IN_REGISTER && v.pieces[0].where == 3);
    assert_true(v.pieces[1].storage == GOC_IN_FRAME && v.pieces[1].where == -16 && v.pieces[1].offset == 8);

    v = placed(&arena, &slice, BYTES(DW_OP_piece, 8, DW_OP_call_frame_cfa, DW_OP_piece, 8, DW_OP_piece, 8));
    assert_int_equal(v.piece_count, 1);
    assert_int_equal(v.pieces[0].offset, 8);

    const struct goc_field reversed[] = { { "first", 0, &flag }, { "number", 8, &number }, { "last", 16, &flag } };
    const struct goc_type trailing = { "trailing", GOC_KIND_STRUCT, .size = 24,
                                       .parts = { .fields = reversed, .field_count = 3 } };
    v = placed(
        &arena, &trailing,
        BYTES(DW_OP_reg0, DW_OP_piece, 1, DW_OP_piece, 7, DW_OP_reg1, DW_OP_piece, 8, DW_OP_reg2, DW_OP_piece, 1));
    assert_true(v.piece_count == 3 && v.pieces[2].offset == 16 && !v.doubtful);
    cf_arena_fini(&arena);
}

static void pieces_that_could_be_any_part_are_not_used(void **state)
{
    (void)state;
    struct cf_arena arena = { 0 };
    assert_true(placed(&arena, &slice, BYTES(DW_OP_reg0, DW_OP_piece, 8, DW_OP_reg3, DW_OP_piece, 8)).doubtful);
    assert_int_equal(placed(&arena, &slice, BYTES(DW_OP_reg0)).piece_count, 0);
    assert_true(placed(&arena, &slice, BYTES(DW_OP_fbreg, 8)).doubtful);
    assert_false(placed(&arena, &number, BYTES(DW_OP_fbreg, 8)).doubtful);
    cf_arena_fini(&arena);
}

static void other_operations_are_refused(void **state)
{
    (void)state;
    struct goc_expression expression;
    assert_int_equal(goc_decode_expression(BYTES(DW_OP_lit1), &expression), CF_UNSUPPORTED);
    assert_int_equal(goc_decode_expression(BYTES(DW_OP_reg0, DW_OP_reg1), &expression), CF_UNSUPPORTED);
    assert_int_equal(goc_decode_expression(BYTES(DW_OP_fbreg, 0x80), &expression), CF_INVALID);
}

static void lists_of_both_versions_are_searched(void **state)
{
    (void)state;
    const struct goc_location_lists units[] = {
        { BYTES(0xff, 0xff, 0xff, 0xff, 0, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 6, 0, 1, DW_OP_reg7, 0, 0, 0, 0, 0, 0, 0, 0),
          .version = 4, .word_size = 4, .big_endian = true },
        { BYTES(DW_LLE_base_addressx, 1, DW_LLE_offset_pair, 2, 6, 1, DW_OP_reg7, DW_LLE_end_of_list),
          BYTES(0, 0, 0, 0, 0, 1, 0, 0), .version = 5, .word_size = 4 },
    };
    for (size_t i = 0; i < CF_COUNT(units); i++) {
        assert_int_equal(goc_location_at(&units[i], 0, 0x101).size, 0);
        assert_int_equal(goc_location_at(&units[i], 0, 0x102).data[0], DW_OP_reg7);
        assert_int_equal(goc_location_at(&units[i], 0, 0x106).size, 0);
        assert_int_equal(goc_location_at(&units[i], 1000, 0x102).size, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_skip_padding_and_gaps),
        cmocka_unit_test(pieces_that_could_be_any_part_are_not_used),
        cmocka_unit_test(other_operations_are_refused),
        cmocka_unit_test(lists_of_both_versions_are_searched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* DWARF location lists and expressions. The first byte chooses the format. */
#include "analyzer/types/dwarf/pieces.h"
#include "tests/fuzz/fuzz.h"

static const struct goc_type flag = { "bool", GOC_KIND_BOOL, .size = 1 };
static const struct goc_type text = { "string", GOC_KIND_STRING, .size = 16 };
static const struct goc_field fields[] = { { "flag", 0, &flag }, { "text", 8, &text } };
static const struct goc_type padded = { "padded", GOC_KIND_STRUCT, .size = 24,
                                        .parts = { .fields = fields, .field_count = 2 } };

static void place_variable(struct cf_bytes code, uint8_t word_size, struct cf_arena *arena)
{
    struct goc_expression expression;
    struct goc_variable variable = { .type = &padded };
    if (goc_decode_expression(code, &expression) != CF_OK ||
        goc_assign_pieces(&variable, &expression, word_size, arena) != CF_OK)
        return;
    for (size_t i = 0; i < variable.piece_count; i++) {
        if (!cf_fits(variable.pieces[i].offset, variable.pieces[i].size, padded.size))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct cf_bytes bytes = { data + 1, size - 1 };
    struct goc_location_lists unit = {
        .lists = bytes,
        .addresses = bytes,
        .version = (data[0] & 1) != 0 ? 5 : 4,
        .word_size = (data[0] & 2) != 0 ? 4 : 8,
        .big_endian = (data[0] & 4) != 0,
    };
    struct cf_arena arena = { 0 };
    place_variable(bytes, unit.word_size, &arena);
    for (struct goc_location_walk walk = goc_location_begin(&unit, 0); goc_location_next(&walk);)
        place_variable(walk.code, unit.word_size, &arena);
    cf_arena_fini(&arena);
    return 0;
}

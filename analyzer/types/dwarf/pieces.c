/*
 * The compiler splits a small variable into its scalars, and writes a piece for each one that it still tracks. It
 * writes none for padding, and none for a scalar that it dropped, so pieces cannot simply be laid end to end.
 */
#include "analyzer/types/dwarf/pieces.h"

enum {
    MAX_SPLIT_WORDS = 4,
    MAX_VISITS = 4 * GOC_MAX_PIECES
};

struct scalars {
    struct goc_piece all[GOC_MAX_PIECES];
    size_t count;
    size_t visits;
    uint8_t word_size;
};

static bool add_scalars(struct scalars *scalars, uint64_t offset, uint64_t size, uint64_t step)
{
    for (uint64_t at = 0; at < size; at += step) {
        if (scalars->count == GOC_MAX_PIECES || step == 0)
            return false;
        scalars->all[scalars->count++] = (struct goc_piece){ .offset = offset + at, .size = step };
    }
    return true;
}

static bool split(struct scalars *scalars, const struct goc_type *type, uint64_t offset)
{
    if (++scalars->visits > MAX_VISITS)
        return false;
    const struct goc_type_parts *parts = NULL;
    switch (type->kind) {
    case GOC_KIND_STRUCT:
        parts = goc_type_parts(type);
        for (size_t i = 0; i < parts->field_count; i++) {
            if (!split(scalars, parts->fields[i].type, offset + parts->fields[i].offset))
                return false;
        }
        return true;
    case GOC_KIND_ARRAY:
        parts = goc_type_parts(type);
        return type->size == 0 || (parts->length == 1 && split(scalars, parts->elem, offset));
    case GOC_KIND_COMPLEX64:
    case GOC_KIND_COMPLEX128:
        return add_scalars(scalars, offset, type->size, type->size / 2);
    case GOC_KIND_FLOAT64:
        return add_scalars(scalars, offset, type->size, type->size);
    default:
        return add_scalars(scalars, offset, type->size, CF_MIN(type->size, scalars->word_size));
    }
}

static bool fit_to_scalars(struct goc_expression *expression, const struct scalars *scalars)
{
    if (expression->count != scalars->count)
        return false;
    for (size_t i = 0; i < scalars->count; i++) {
        if (expression->pieces[i].size != scalars->all[i].size)
            return false;
        expression->pieces[i].offset = scalars->all[i].offset;
    }
    return true;
}

static bool fit(struct goc_variable *variable, struct goc_expression *expression, uint8_t word_size)
{
    uint64_t size = variable->boxed ? word_size : variable->type->size;
    struct goc_piece *last = &expression->pieces[expression->count - 1];
    if (last->size != 0 && last->offset + last->size == size)
        return true;
    struct scalars scalars = { .word_size = word_size };
    bool can_split = !variable->boxed && !variable->fixed && split(&scalars, variable->type, 0);
    /* Where an argument arrives, the list has pieces for the padding too, except at the end. */
    const struct goc_piece *end = &scalars.all[CF_MAX(scalars.count, (size_t)1) - 1];
    if (can_split && last->size != 0 && last->offset + last->size == end->offset + end->size)
        return true;
    if (last->size != 0) {
        variable->doubtful = can_split && expression->count < scalars.count; /* it does not say which are left out */
        return variable->doubtful || (can_split && fit_to_scalars(expression, &scalars));
    }
    last->size = size;
    variable->doubtful = can_split && scalars.count > 1 && size <= (uint64_t)MAX_SPLIT_WORDS * word_size;
    return last->storage == GOC_IN_FRAME || (!variable->doubtful && size <= sizeof(uint64_t));
}

enum cf_status goc_assign_pieces(struct goc_variable *variable, struct goc_expression *expression, uint8_t word_size,
                                 struct cf_arena *arena)
{
    if (expression->count == 0 || !fit(variable, expression, word_size))
        return CF_OK;
    struct goc_piece *pieces = CF_NEW(arena, struct goc_piece, expression->count);
    if (pieces == NULL)
        return CF_NO_MEMORY;
    uint64_t size = variable->boxed ? word_size : variable->type->size;
    for (size_t i = 0; i < expression->count; i++) {
        if (expression->present[i] && cf_fits(expression->pieces[i].offset, expression->pieces[i].size, size))
            pieces[variable->piece_count++] = expression->pieces[i];
    }
    variable->pieces = pieces;
    return CF_OK;
}

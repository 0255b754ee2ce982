#include "analyzer/types/dwarf/location.h"

#include <dwarf.h>

static bool next_in_version_4(struct goc_location_walk *walk)
{
    size_t word = walk->unit->word_size;
    while (!walk->cursor.failed) {
        uint64_t start = cf_cursor_uint(&walk->cursor, word);
        uint64_t end = cf_cursor_uint(&walk->cursor, word);
        if (start == 0 && end == 0)
            break;
        if (cf_sign_extend(start, word) != -1) {
            walk->range = (struct goc_range){ walk->base + start, walk->base + end };
            return true;
        }
        walk->base = end;
    }
    return false;
}

static cf_addr read_address(const struct goc_location_lists *unit, struct cf_cursor *cursor, bool indexed)
{
    if (!indexed)
        return cf_cursor_uint(cursor, unit->word_size);
    struct cf_cursor table = cf_cursor_at(unit->addresses, cf_cursor_uleb(cursor) * unit->word_size, unit->big_endian);
    cf_addr address = cf_cursor_uint(&table, unit->word_size);
    cursor->failed = cursor->failed || table.failed;
    return address;
}

static bool next_in_version_5(struct goc_location_walk *walk)
{
    struct cf_cursor *cursor = &walk->cursor;
    for (;;) {
        uint64_t kind = cf_cursor_uint(cursor, 1);
        switch (kind) {
        case DW_LLE_base_addressx:
        case DW_LLE_base_address:
            walk->base = read_address(walk->unit, cursor, kind == DW_LLE_base_addressx);
            break;
        case DW_LLE_offset_pair:
            walk->range.start = walk->base + cf_cursor_uleb(cursor);
            walk->range.end = walk->base + cf_cursor_uleb(cursor);
            return true;
        case DW_LLE_startx_endx:
        case DW_LLE_start_end:
            walk->range.start = read_address(walk->unit, cursor, kind == DW_LLE_startx_endx);
            walk->range.end = read_address(walk->unit, cursor, kind == DW_LLE_startx_endx);
            return true;
        case DW_LLE_startx_length:
        case DW_LLE_start_length:
            walk->range.start = read_address(walk->unit, cursor, kind == DW_LLE_startx_length);
            walk->range.end = walk->range.start + cf_cursor_uleb(cursor);
            return true;
        default:
            return false;
        }
    }
}

struct goc_location_walk goc_location_begin(const struct goc_location_lists *unit, uint64_t offset)
{
    return (struct goc_location_walk){ unit, cf_cursor_at(unit->lists, offset, unit->big_endian), unit->base };
}

bool goc_location_next(struct goc_location_walk *walk)
{
    bool newer = walk->unit->version >= 5;
    if (!(newer ? next_in_version_5(walk) : next_in_version_4(walk)))
        return false;
    walk->code =
        cf_cursor_take(&walk->cursor, newer ? cf_cursor_uleb(&walk->cursor) : cf_cursor_uint(&walk->cursor, 2));
    return !walk->cursor.failed;
}

bool goc_location_list_ends(const struct goc_location_lists *unit, uint64_t offset)
{
    struct goc_location_walk walk = goc_location_begin(unit, offset);
    while (goc_location_next(&walk))
        continue;
    return !walk.cursor.failed;
}

struct cf_bytes goc_location_at(const struct goc_location_lists *unit, uint64_t offset, cf_addr pc)
{
    for (struct goc_location_walk walk = goc_location_begin(unit, offset); goc_location_next(&walk);) {
        if (goc_range_has(walk.range, pc))
            return walk.code;
    }
    return (struct cf_bytes){ 0 };
}

static bool decode_place(struct cf_cursor *cursor, uint64_t operation, struct goc_piece *piece)
{
    if (operation == DW_OP_call_frame_cfa || operation == DW_OP_fbreg) {
        piece->storage = GOC_IN_FRAME;
        piece->where = operation == DW_OP_fbreg ? cf_cursor_sleb(cursor) : 0;
    } else if (operation == DW_OP_regx || (operation >= DW_OP_reg0 && operation <= DW_OP_reg31)) {
        piece->storage = GOC_IN_REGISTER;
        piece->where = (int64_t)(operation == DW_OP_regx ? cf_cursor_uleb(cursor) : operation - DW_OP_reg0);
    } else {
        return false;
    }
    return piece->where == (int32_t)piece->where;
}

enum cf_status goc_decode_expression(struct cf_bytes code, struct goc_expression *out)
{
    struct cf_cursor cursor = cf_cursor_at(code, 0, false);
    struct goc_piece piece = { 0 };
    bool placed = false;
    out->count = 0;
    out->dereferenced = false;
    while (cf_cursor_left(&cursor) > 0) {
        uint64_t operation = cf_cursor_uint(&cursor, 1);
        if (operation == DW_OP_piece) {
            piece.size = cf_cursor_uleb(&cursor);
            if (out->count == GOC_MAX_PIECES || piece.size > UINT32_MAX || out->dereferenced)
                return CF_UNSUPPORTED;
            if (piece.size != 0) {
                out->present[out->count] = placed;
                out->pieces[out->count++] = piece;
            }
            piece = (struct goc_piece){ .offset = piece.offset + piece.size };
            placed = false;
        } else if (operation == DW_OP_deref && placed && !out->dereferenced) {
            out->dereferenced = true;
        } else if (!placed && decode_place(&cursor, operation, &piece)) {
            placed = true;
        } else {
            return CF_UNSUPPORTED;
        }
    }
    if (cursor.failed || (placed && out->count > 0))
        return CF_INVALID;
    if (placed) {
        out->present[0] = true;
        out->pieces[out->count++] = piece;
    }
    return CF_OK;
}

#include "analyzer/types/dwarf/location.h"

#include "corefile/base/cursor.h"

#include <dwarf.h>

static struct cf_bytes find_in_version_4(const struct goc_location_lists *unit, struct cf_cursor *cursor, cf_addr pc)
{
    cf_addr base = unit->base;
    while (!cursor->failed) {
        uint64_t start = cf_cursor_uint(cursor, unit->word_size);
        uint64_t end = cf_cursor_uint(cursor, unit->word_size);
        if (start == 0 && end == 0)
            break;
        if (cf_sign_extend(start, unit->word_size) == -1) {
            base = end;
            continue;
        }
        struct cf_bytes code = cf_cursor_take(cursor, cf_cursor_uint(cursor, 2));
        if (pc >= base + start && pc < base + end)
            return code;
    }
    return (struct cf_bytes){ 0 };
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

static struct cf_bytes find_in_version_5(const struct goc_location_lists *unit, struct cf_cursor *cursor, cf_addr pc)
{
    cf_addr base = unit->base;
    while (!cursor->failed) {
        uint64_t kind = cf_cursor_uint(cursor, 1);
        struct goc_range range;
        switch (kind) {
        case DW_LLE_base_addressx:
        case DW_LLE_base_address:
            base = read_address(unit, cursor, kind == DW_LLE_base_addressx);
            continue;
        case DW_LLE_offset_pair:
            range.start = base + cf_cursor_uleb(cursor);
            range.end = base + cf_cursor_uleb(cursor);
            break;
        case DW_LLE_startx_endx:
        case DW_LLE_start_end:
            range.start = read_address(unit, cursor, kind == DW_LLE_startx_endx);
            range.end = read_address(unit, cursor, kind == DW_LLE_startx_endx);
            break;
        case DW_LLE_startx_length:
        case DW_LLE_start_length:
            range.start = read_address(unit, cursor, kind == DW_LLE_startx_length);
            range.end = range.start + cf_cursor_uleb(cursor);
            break;
        default:
            return (struct cf_bytes){ 0 };
        }
        struct cf_bytes code = cf_cursor_take(cursor, cf_cursor_uleb(cursor));
        if (!cursor->failed && goc_range_has(range, pc))
            return code;
    }
    return (struct cf_bytes){ 0 };
}

struct cf_bytes goc_location_at(const struct goc_location_lists *unit, uint64_t offset, cf_addr pc)
{
    struct cf_cursor cursor = cf_cursor_at(unit->lists, offset, unit->big_endian);
    return unit->version >= 5 ? find_in_version_5(unit, &cursor, pc) : find_in_version_4(unit, &cursor, pc);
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

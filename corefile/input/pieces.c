#include "corefile/input/pieces.h"

#include "corefile/input/codec.h"

#include <lzma.h>
#include <zstd.h>

enum {
    MAX_PIECES = 1 << 20,
    MAX_FRAME_SIZE = 64 << 20, /* a frame's end is found by walking it, which is wasted on a file that is one frame */
    MAX_INDEX_MEMORY = 64 << 20,
};

static bool add_piece(struct cf_arena *arena, struct cf_pieces *pieces, struct cf_piece piece)
{
    return piece.bytes.data != NULL && pieces->all.len < MAX_PIECES && CF_PUSH(arena, &pieces->all, piece) == CF_OK;
}

static bool split_zstd(struct cf_bytes rest, struct cf_arena *arena, struct cf_pieces *out)
{
    while (rest.size > 0) {
        size_t size = ZSTD_findFrameCompressedSize(rest.data, CF_MIN(rest.size, (size_t)MAX_FRAME_SIZE));
        struct cf_piece frame = { cf_bytes_slice(rest, 0, size) };
        if (ZSTD_isError(size) || (cf_skippable_size(frame.bytes) == 0 && !add_piece(arena, out, frame)))
            return false;
        rest = cf_bytes_slice(rest, size, rest.size - size);
    }
    return true;
}

/* NULL unless the file is exactly one stream. */
static lzma_index *read_xz_index(struct cf_bytes file)
{
    lzma_stream_flags first;
    lzma_stream_flags last;
    size_t footer = file.size - LZMA_STREAM_HEADER_SIZE;
    if (file.size < 2 * LZMA_STREAM_HEADER_SIZE || lzma_stream_header_decode(&first, file.data) != LZMA_OK ||
        lzma_stream_footer_decode(&last, file.data + footer) != LZMA_OK ||
        lzma_stream_flags_compare(&first, &last) != LZMA_OK || last.backward_size > footer)
        return NULL;
    lzma_index *index = NULL;
    size_t at = footer - last.backward_size;
    if (lzma_index_buffer_decode(&index, &(uint64_t){ MAX_INDEX_MEMORY }, NULL, file.data, &at, footer) == LZMA_OK &&
        at == footer && lzma_index_file_size(index) == file.size)
        return index;
    lzma_index_end(index, NULL);
    return NULL;
}

static bool split_xz(struct cf_bytes file, const lzma_index *index, struct cf_arena *arena, struct cf_pieces *out)
{
    out->header = cf_bytes_slice(file, 0, LZMA_STREAM_HEADER_SIZE);
    lzma_index_iter each;
    for (lzma_index_iter_init(&each, index); !lzma_index_iter_next(&each, LZMA_INDEX_ITER_BLOCK);) {
        struct cf_piece block = { cf_bytes_slice(file, each.block.compressed_file_offset, each.block.total_size),
                                  each.block.uncompressed_size };
        if (!add_piece(arena, out, block))
            return false;
    }
    return true;
}

bool cf_split_pieces(struct cf_bytes file, struct cf_arena *arena, struct cf_pieces *out)
{
    *out = (struct cf_pieces){ 0 };
    lzma_index *index = read_xz_index(file);
    bool whole = index != NULL ? split_xz(file, index, arena, out) : split_zstd(file, arena, out);
    lzma_index_end(index, NULL);
    return whole && out->all.len >= 2;
}

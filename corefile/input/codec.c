#include "corefile/input/codec.h"

#include "corefile/base/vec.h"

#include <bzlib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    MAX_WINDOW_LOG = sizeof(size_t) == 8 ? 31 : 30 /* what `zstd --long` can ask for */
};

static enum cf_codec_result advance(struct cf_codec_buffers *buffers, size_t used, size_t made, bool ok, bool ended)
{
    buffers->in.data += used;
    buffers->in.size -= used;
    buffers->out += made;
    buffers->room -= made;
    if (ended)
        return CF_CODEC_END;
    return ok ? CF_CODEC_MORE : CF_CODEC_DAMAGED;
}

static void *zstd_open(void)
{
    ZSTD_DCtx *state = ZSTD_createDCtx();
    if (state != NULL)
        ZSTD_DCtx_setParameter(state, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    return state;
}

static enum cf_codec_result zstd_step(void *state, struct cf_codec_buffers *buffers)
{
    ZSTD_inBuffer in = { buffers->in.data, buffers->in.size, 0 };
    ZSTD_outBuffer out = { buffers->out, buffers->room, 0 };
    size_t result = ZSTD_decompressStream(state, &out, &in);
    return advance(buffers, in.pos, out.pos, !ZSTD_isError(result), result == 0);
}

static void zstd_close(void *state)
{
    ZSTD_freeDCtx(state);
}

static void *lz4_open(void)
{
    LZ4F_dctx *state = NULL;
    return LZ4F_isError(LZ4F_createDecompressionContext(&state, LZ4F_VERSION)) ? NULL : state;
}

static enum cf_codec_result lz4_step(void *state, struct cf_codec_buffers *buffers)
{
    size_t used = buffers->in.size;
    size_t made = buffers->room;
    size_t result = LZ4F_decompress(state, buffers->out, &made, buffers->in.data, &used, NULL);
    return advance(buffers, used, made, !LZ4F_isError(result), result == 0);
}

static void lz4_close(void *state)
{
    LZ4F_freeDecompressionContext(state);
}

static bool xz_begin(lzma_stream *stream)
{
    return lzma_stream_decoder(stream, (uint64_t)1 << MAX_WINDOW_LOG, 0) == LZMA_OK;
}

static void xz_close(void *state)
{
    lzma_end(state);
    free(state);
}

static void *xz_open(void)
{
    lzma_stream *stream = calloc(1, sizeof *stream);
    if (stream == NULL || xz_begin(stream))
        return stream;
    xz_close(stream);
    return NULL;
}

static enum cf_codec_result xz_step(void *state, struct cf_codec_buffers *buffers)
{
    lzma_stream *stream = state;
    stream->next_in = buffers->in.data;
    stream->avail_in = buffers->in.size;
    stream->next_out = buffers->out;
    stream->avail_out = buffers->room;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    size_t used = buffers->in.size - stream->avail_in;
    size_t made = buffers->room - stream->avail_out;
    return advance(buffers, used, made, result == LZMA_OK, result == LZMA_STREAM_END && xz_begin(stream));
}

static void *gzip_open(void)
{
    z_stream *stream = calloc(1, sizeof *stream);
    if (stream == NULL || inflateInit2(stream, 16 + MAX_WBITS) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum cf_codec_result gzip_step(void *state, struct cf_codec_buffers *buffers)
{
    z_stream *stream = state;
    stream->next_in = buffers->in.data;
    stream->avail_in = buffers->in.size;
    stream->next_out = buffers->out;
    stream->avail_out = buffers->room;
    int result = inflate(stream, Z_NO_FLUSH);
    size_t used = buffers->in.size - stream->avail_in;
    size_t made = buffers->room - stream->avail_out;
    return advance(buffers, used, made, result == Z_OK, result == Z_STREAM_END && inflateReset(stream) == Z_OK);
}

static void gzip_close(void *state)
{
    inflateEnd(state);
    free(state);
}

static void *bzip2_open(void)
{
    bz_stream *stream = calloc(1, sizeof *stream);
    if (stream == NULL || BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum cf_codec_result bzip2_step(void *state, struct cf_codec_buffers *buffers)
{
    bz_stream *stream = state;
    stream->next_in = (char *)buffers->in.data;
    stream->avail_in = buffers->in.size;
    stream->next_out = (char *)buffers->out;
    stream->avail_out = buffers->room;
    int result = BZ2_bzDecompress(stream);
    size_t used = buffers->in.size - stream->avail_in;
    size_t made = buffers->room - stream->avail_out;
    bool ended =
        result == BZ_STREAM_END && BZ2_bzDecompressEnd(stream) == BZ_OK && BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK;
    return advance(buffers, used, made, result == BZ_OK, ended);
}

static void bzip2_close(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

enum {
    LEGACY_MAGIC = 0x184c2102,
    LEGACY_BLOCK = 8 << 20,
    LEGACY_HEADER = 4
};

/* lz4's legacy format is whole blocks, each after its size. Only its command reads that; the library has the blocks. */
struct legacy_lz4 {
    size_t gathered;
    struct cf_bytes undelivered;
    uint8_t in[LEGACY_HEADER + LZ4_COMPRESSBOUND(LEGACY_BLOCK)];
    uint8_t out[LEGACY_BLOCK];
};

static void *legacy_open(void)
{
    return calloc(1, sizeof(struct legacy_lz4));
}

/* False if the block is damaged. */
static bool legacy_gather(struct legacy_lz4 *lz4, struct cf_codec_buffers *buffers)
{
    size_t block = lz4->gathered >= LEGACY_HEADER ? cf_decode_uint(lz4->in, LEGACY_HEADER, false) : 0;
    if (block > sizeof lz4->in - LEGACY_HEADER)
        return false;
    size_t used = CF_MIN(buffers->in.size, LEGACY_HEADER + block - lz4->gathered);
    memcpy(lz4->in + lz4->gathered, buffers->in.data, used);
    advance(buffers, used, 0, true, false);
    lz4->gathered += used;
    uint64_t header = cf_decode_uint(lz4->in, LEGACY_HEADER, false);
    if (lz4->gathered == LEGACY_HEADER && (header == LEGACY_MAGIC || header == 0))
        lz4->gathered = 0;
    if (block == 0 || lz4->gathered < LEGACY_HEADER + block)
        return true;
    int made = LZ4_decompress_safe((char *)lz4->in + LEGACY_HEADER, (char *)lz4->out, (int)block, LEGACY_BLOCK);
    lz4->gathered = 0;
    lz4->undelivered = (struct cf_bytes){ lz4->out, CF_MAX(made, 0) };
    return made >= 0;
}

static enum cf_codec_result legacy_step(void *state, struct cf_codec_buffers *buffers)
{
    struct legacy_lz4 *lz4 = state;
    if (lz4->undelivered.size == 0 && !legacy_gather(lz4, buffers))
        return CF_CODEC_DAMAGED;
    size_t made = CF_MIN(lz4->undelivered.size, buffers->room);
    if (made > 0) {
        memcpy(buffers->out, lz4->undelivered.data, made);
        lz4->undelivered = cf_bytes_slice(lz4->undelivered, made, lz4->undelivered.size - made);
    }
    return advance(buffers, 0, made, true, lz4->gathered == 0 && lz4->undelivered.size == 0);
}

const struct cf_codec *cf_codec_of(struct cf_bytes start)
{
    static const struct cf_codec codecs[] = {
        { "zstd", "\x28\xb5\x2f\xfd", 4, zstd_open, zstd_step, zstd_close },
        { "lz4", "\x04\x22\x4d\x18", 4, lz4_open, lz4_step, lz4_close },
        { "lz4", "\x02\x21\x4c\x18", 4, legacy_open, legacy_step, free, .frames_start_with_zero = true },
        { "xz", "\xfd\x37\x7a\x58\x5a", 6, xz_open, xz_step, xz_close },
        { "gzip", "\x1f\x8b\x08", 3, gzip_open, gzip_step, gzip_close },
        { "bzip2", "BZh", 3, bzip2_open, bzip2_step, bzip2_close },
    };
    for (size_t i = 0; i < CF_COUNT(codecs); i++)
        if (start.size >= codecs[i].magic_size && memcmp(start.data, codecs[i].magic, codecs[i].magic_size) == 0)
            return &codecs[i];
    return NULL;
}

uint64_t cf_skippable_size(struct cf_bytes start)
{
    bool skippable = start.size >= CF_MAGIC_SIZE && (cf_decode_uint(start.data, 4, false) & ~15U) == 0x184d2a50;
    return skippable ? CF_MAGIC_SIZE + cf_decode_uint(start.data + 4, 4, false) : 0;
}

#include "corefile/input/codec.h"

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

const struct cf_codec *cf_codec_of(const uint8_t start[CF_MAGIC_SIZE])
{
    static const struct cf_codec codecs[] = {
        { "zstd", "\x28\xb5\x2f\xfd", 4, zstd_open, zstd_step, zstd_close },
        { "zstd", "\x50\x2a\x4d\x18", 4, zstd_open, zstd_step, zstd_close }, /* pzstd starts with a skippable frame */
        { "lz4", "\x04\x22\x4d\x18", 4, lz4_open, lz4_step, lz4_close },
        { "xz", "\xfd\x37\x7a\x58\x5a", 6, xz_open, xz_step, xz_close },
        { "gzip", "\x1f\x8b\x08", 3, gzip_open, gzip_step, gzip_close },
    };
    for (size_t i = 0; i < CF_COUNT(codecs); i++)
        if (memcmp(start, codecs[i].magic, codecs[i].magic_size) == 0)
            return &codecs[i];
    return NULL;
}

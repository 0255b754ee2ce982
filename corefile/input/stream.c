#include "corefile/input/stream.h"

#include "corefile/base/vec.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Makes `undecoded` a whole chunk unless the input ends, so that pages of zeros stay aligned. */
static enum cf_status fill(struct cf_stream *stream, struct cf_error *error)
{
    const struct cf_source *source = &stream->source;
    size_t size = stream->undecoded.size;
    if (size > 0)
        memmove(stream->in, stream->undecoded.data, size);
    for (ssize_t got = 1; got != 0 && size < CF_STREAM_CHUNK;) {
        got = source->read != NULL ? source->read(source->context, stream->in + size, CF_STREAM_CHUNK - size)
                                   : read(source->fd, stream->in + size, CF_STREAM_CHUNK - size);
        if (got < 0 && errno != EINTR)
            return cf_fail(error, CF_IO, "cannot read %s: %s", stream->path, strerror(errno));
        size += CF_MAX(got, 0);
    }
    stream->consumed += size - stream->undecoded.size;
    stream->undecoded = (struct cf_bytes){ stream->in, size };
    return CF_OK;
}

static enum cf_status skip_padding(struct cf_stream *stream, struct cf_error *error)
{
    struct cf_bytes *in = &stream->undecoded;
    while (in->size > 0 && in->data[0] == 0) {
        *in = cf_bytes_slice(*in, 1, in->size - 1);
        if (in->size == 0)
            CF_TRY(fill(stream, error));
    }
    return CF_OK;
}

static enum cf_status decode(struct cf_stream *stream, uint8_t *out, struct cf_error *error)
{
    struct cf_codec_buffers buffers = { stream->undecoded, out, CF_STREAM_CHUNK };
    while (!stream->ended && buffers.room > 0) {
        if (stream->undecoded.size == 0)
            CF_TRY(fill(stream, error));
        if (stream->at_frame_end && !stream->codec->frames_start_with_zero)
            CF_TRY(skip_padding(stream, error));
        if (stream->at_frame_end && stream->undecoded.size == 0)
            break;
        buffers.in = stream->undecoded;
        size_t before = buffers.in.size + buffers.room;
        enum cf_codec_result result = stream->codec->step(stream->codec_state, &buffers);
        stream->undecoded = buffers.in;
        stream->at_frame_end = result == CF_CODEC_END;
        stream->ended = result == CF_CODEC_DAMAGED || buffers.in.size + buffers.room == before;
    }
    stream->cut_short = stream->ended && !stream->at_frame_end;
    stream->chunk = (struct cf_bytes){ out, CF_STREAM_CHUNK - buffers.room };
    return CF_OK;
}

enum cf_status cf_stream_next(struct cf_stream *stream, struct cf_error *error)
{
    if (stream->codec != NULL)
        return decode(stream, stream->out, error);
    CF_TRY(fill(stream, error));
    stream->chunk = stream->undecoded;
    stream->undecoded.size = 0;
    return CF_OK;
}

enum cf_status cf_stream_read(struct cf_stream *stream, uint8_t *buffer, size_t size, struct cf_error *error,
                              size_t *got)
{
    for (*got = 0; *got < size && stream->chunk.size == CF_STREAM_CHUNK; *got += stream->chunk.size) {
        CF_TRY(stream->codec != NULL ? decode(stream, buffer + *got, error) : cf_stream_next(stream, error));
        if (stream->codec == NULL)
            memcpy(buffer + *got, stream->chunk.data, stream->chunk.size);
    }
    return CF_OK;
}

static enum cf_status skip_frames(struct cf_stream *stream, struct cf_error *error)
{
    struct cf_bytes *in = &stream->undecoded;
    for (uint64_t left = cf_skippable_size(*in); left > 0 && in->size > 0;) {
        size_t skipped = CF_MIN(left, in->size);
        *in = cf_bytes_slice(*in, skipped, in->size - skipped);
        left -= skipped;
        if (in->size < CF_MAGIC_SIZE)
            CF_TRY(fill(stream, error));
        if (left == 0)
            left = cf_skippable_size(*in);
    }
    return in->size > 0 && in->data != stream->in ? fill(stream, error) : CF_OK;
}

static enum cf_status begin(struct cf_stream *stream, struct cf_error *error)
{
    CF_TRY(fill(stream, error));
    CF_TRY(skip_frames(stream, error));
    stream->codec = cf_codec_of(stream->undecoded);
    if (stream->codec != NULL && (stream->codec_state = stream->codec->open()) == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    CF_TRY(cf_stream_next(stream, error));
    if (stream->codec != NULL && stream->cut_short && stream->chunk.size == 0)
        return cf_fail(error, CF_INVALID, "%s is %s data that is damaged or cut at its start; copy it again",
                       stream->path, stream->codec->name);
    memcpy(stream->kept, stream->chunk.data, stream->chunk.size);
    stream->first = (struct cf_bytes){ stream->kept, stream->chunk.size };
    return CF_OK;
}

enum cf_status cf_stream_open(const char *path, const struct cf_source *source, struct cf_error *error,
                              struct cf_stream **out)
{
    struct cf_stream *stream = calloc(1, sizeof *stream);
    if (stream == NULL) {
        if (source->read == NULL)
            close(source->fd);
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    }
    stream->source = *source;
    stream->path = path;
    enum cf_status status = begin(stream, error);
    if (status == CF_OK)
        *out = stream;
    else
        cf_stream_close(stream);
    return status;
}

void cf_stream_close(struct cf_stream *stream)
{
    if (stream != NULL && stream->codec_state != NULL)
        stream->codec->close(stream->codec_state);
    if (stream != NULL && stream->source.read == NULL)
        close(stream->source.fd);
    free(stream);
}

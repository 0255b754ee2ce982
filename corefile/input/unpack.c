#include "corefile/input/unpack.h"

#include "corefile/input/copy.h"

#include <unistd.h>

enum {
    WORTH_SPLITTING = 1 << 18 /* packed bytes */
};

/* CF_UNSUPPORTED leaves the work to the stream. */
static enum cf_status copy_in_pieces(const struct cf_stream *stream, struct cf_sink *sink)
{
    const struct cf_source *source = &stream->source;
    if (source->jobs <= 1 || !source->is_whole_file || source->size < WORTH_SPLITTING || stream->codec == NULL)
        return CF_UNSUPPORTED;
    struct cf_arena arena = { 0 };
    struct cf_pieces pieces;
    struct cf_file *packed = cf_file_of_bytes(stream->path, (struct cf_bytes){ 0 });
    bool split = packed != NULL && cf_file_map(packed, source->fd, NULL) == CF_OK &&
                 cf_split_pieces(packed->bytes, &arena, &pieces);
    enum cf_status status = split ? cf_copy_pieces(&pieces, sink) : CF_UNSUPPORTED;
    cf_arena_fini(&arena);
    cf_file_close(packed);
    return status;
}

static enum cf_status copy(struct cf_file *file, struct cf_stream *stream, struct cf_sink *sink)
{
    file->compressed = stream->codec != NULL;
    enum cf_status status = copy_in_pieces(stream, sink);
    if (status == CF_UNSUPPORTED) {
        sink->written = 0; /* the same bytes go over any that are there */
        status = cf_copy_stream(stream, sink);
        file->cut_short = stream->cut_short && !cf_sink_is_full(sink);
    }
    return status == CF_OK ? cf_sink_set_size(sink) : status;
}

enum cf_status cf_unpack_stream(struct cf_file *file, struct cf_stream *stream, struct cf_error *error, int *out)
{
    if (stream->source.wanted != NULL && stream->first.size > 0 && !stream->source.wanted(stream->first))
        return CF_NOT_FOUND;
    struct cf_sink sink;
    CF_TRY(cf_sink_open(stream, error, &sink));
    enum cf_status status = copy(file, stream, &sink);
    cf_sink_report_end(&sink, CF_MAX(stream->consumed, stream->source.size));
    if (status == CF_OK)
        *out = sink.fd;
    else
        close(sink.fd);
    return status;
}

enum cf_status cf_unpack(struct cf_file *file, const struct cf_source *source, struct cf_error *error, int *out)
{
    struct cf_stream *stream;
    CF_TRY(cf_stream_open(file->path, source, error, &stream));
    enum cf_status status = cf_unpack_stream(file, stream, error, out);
    cf_stream_close(stream);
    return status;
}

#include "corefile/input/copy.h"

#include "corefile/base/parallel.h"

#include <pthread.h>

enum {
    WORTH_A_THREAD = 4 << 20, /* unpacked bytes */
    STREAM_BUFFER = 4 << 20,  /* smaller ones cost more in waking the other thread than they gain */
    PIECE_BUFFER = 32 << 20,  /* the rest of a larger piece waits until those before it are stored */
    MAX_WORKERS = 8,
};

/* How a turn ends the loop when there is nothing more to do. */
static const enum cf_status finished = CF_NOT_FOUND;

/* Lets the turns of a parallel loop through a step one at a time, in order. */
struct gate {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t next;
    bool closed;
};

#define OPEN_GATE                                                                                                      \
    {                                                                                                                  \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                                            \
    }

/* False if an earlier turn has failed. A turn may enter again until it leaves. */
static bool enter(struct gate *gate, size_t index)
{
    pthread_mutex_lock(&gate->lock);
    while (gate->next != index && !gate->closed)
        pthread_cond_wait(&gate->changed, &gate->lock);
    bool open = !gate->closed;
    pthread_mutex_unlock(&gate->lock);
    return open;
}

static enum cf_status leave(struct gate *gate, enum cf_status status)
{
    pthread_mutex_lock(&gate->lock);
    gate->next++;
    gate->closed = status != CF_OK;
    pthread_cond_broadcast(&gate->changed);
    pthread_mutex_unlock(&gate->lock);
    return status;
}

struct copy {
    struct cf_sink *sink;
    struct gate storing;
    uint8_t *buffers[MAX_WORKERS];

    struct cf_stream *stream;
    struct gate reading;
    const struct cf_pieces *pieces;
    uint64_t consumed; /* of the pieces that are stored */
};

static enum cf_status store(struct cf_sink *sink, struct cf_bytes bytes, uint64_t consumed, size_t worker)
{
    CF_TRY(cf_sink_store(sink, bytes));
    if (worker == 0)
        cf_sink_report(sink, consumed);
    return cf_sink_is_full(sink) ? finished : CF_OK;
}

/* CF_UNSUPPORTED if there is no memory for the buffers. */
static enum cf_status run(struct copy *copy, size_t workers, size_t buffer_size, size_t count, cf_parallel_turn *turn)
{
    uint8_t *memory = malloc(workers * buffer_size);
    if (memory == NULL)
        return CF_UNSUPPORTED;
    for (size_t i = 0; i < workers; i++)
        copy->buffers[i] = memory + i * buffer_size;
    enum cf_status status = cf_parallel(workers, count, turn, copy);
    free(memory);
    return status == finished ? CF_OK : status;
}

static enum cf_status read_and_store(void *context, size_t index, size_t worker)
{
    struct copy *copy = context;
    struct cf_bytes bytes = { copy->buffers[worker] };
    struct cf_error error;
    if (!enter(&copy->reading, index))
        return finished;
    enum cf_status read = cf_stream_read(copy->stream, copy->buffers[worker], STREAM_BUFFER, &error, &bytes.size);
    uint64_t consumed = copy->stream->consumed;
    read = leave(&copy->reading, read == CF_OK && bytes.size < STREAM_BUFFER ? finished : read);

    if (!enter(&copy->storing, index))
        return finished;
    enum cf_status status = store(copy->sink, bytes, consumed, worker);
    if (status == CF_OK && read != CF_OK && read != finished)
        cf_fail(copy->sink->error, read, "%s", error.text);
    return leave(&copy->storing, status != CF_OK ? status : read);
}

enum cf_status cf_copy_stream(struct cf_stream *stream, struct cf_sink *sink)
{
    while (stream->chunk.size > 0) {
        enum cf_status status = store(sink, stream->chunk, stream->consumed, 0);
        if (status != CF_OK)
            return status == finished ? CF_OK : status;
        if (stream->source.jobs > 1 && sink->written == WORTH_A_THREAD) {
            struct copy copy = { sink, OPEN_GATE, .stream = stream, .reading = OPEN_GATE };
            status = run(&copy, 2, STREAM_BUFFER, SIZE_MAX / 2, read_and_store);
            if (status != CF_UNSUPPORTED)
                return status;
        }
        CF_TRY(cf_stream_next(stream, sink->error));
    }
    return CF_OK;
}

struct decoder {
    const struct cf_codec *codec;
    void *state;
    struct cf_codec_buffers buffers;
    enum cf_codec_result result;
    uint64_t made;
};

/* Goes on until the input is used up, the buffer is full, or the codec stops. */
static struct cf_bytes decode(struct decoder *d, uint8_t *buffer)
{
    d->buffers.out = buffer;
    d->buffers.room = PIECE_BUFFER;
    do
        d->result = d->codec->step(d->state, &d->buffers);
    while (d->result == CF_CODEC_MORE && d->buffers.room > 0 && d->buffers.in.size > 0);
    d->made += PIECE_BUFFER - d->buffers.room;
    return (struct cf_bytes){ buffer, PIECE_BUFFER - d->buffers.room };
}

static enum cf_status store_piece(struct copy *copy, struct decoder *d, struct cf_bytes bytes, size_t index,
                                  size_t worker)
{
    const struct cf_piece *piece = &copy->pieces->all.items[index];
    copy->consumed += piece->bytes.size;
    for (; d->result == CF_CODEC_MORE && d->buffers.room == 0; bytes = decode(d, copy->buffers[worker]))
        CF_TRY(store(copy->sink, bytes, copy->consumed, worker));
    bool whole = piece->unpacked_size != 0 ? d->result == CF_CODEC_MORE && d->made == piece->unpacked_size
                                           : d->result == CF_CODEC_END;
    return whole && d->buffers.in.size == 0 ? store(copy->sink, bytes, copy->consumed, worker) : CF_UNSUPPORTED;
}

static enum cf_status decode_and_store(void *context, size_t index, size_t worker)
{
    struct copy *copy = context;
    const struct cf_codec *codec = copy->sink->stream->codec;
    struct decoder d = { codec, codec->open(), { copy->pieces->header }, CF_CODEC_MORE };
    struct cf_bytes bytes = { 0 };
    if (d.state == NULL)
        d.result = CF_CODEC_DAMAGED;
    else if (d.buffers.in.size > 0)
        decode(&d, copy->buffers[worker]);
    d.buffers.in = copy->pieces->all.items[index].bytes;
    if (d.result == CF_CODEC_MORE)
        bytes = decode(&d, copy->buffers[worker]);
    enum cf_status status =
        enter(&copy->storing, index) ? leave(&copy->storing, store_piece(copy, &d, bytes, index, worker)) : finished;
    if (d.state != NULL)
        codec->close(d.state);
    return status;
}

enum cf_status cf_copy_pieces(const struct cf_pieces *pieces, struct cf_sink *sink)
{
    struct copy copy = { sink, OPEN_GATE, .pieces = pieces };
    size_t workers = cf_parallel_workers(CF_MIN(sink->stream->source.jobs, (size_t)MAX_WORKERS), pieces->all.len);
    return run(&copy, workers, PIECE_BUFFER, pieces->all.len, decode_and_store);
}

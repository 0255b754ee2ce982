/* Reads a pipe or a file chunk by chunk, and decompresses it if it is compressed. */
#pragma once

#include "corefile/image/file.h"
#include "corefile/input/codec.h"

#include <sys/types.h>

enum {
    CF_STREAM_CHUNK = 128 << 10
};

struct cf_source {
    ssize_t (*read)(void *context, void *buffer, size_t size); /* as read(2); NULL to read `fd` */
    void *context;
    uint64_t size;                         /* 0 if unknown */
    bool (*wanted)(struct cf_bytes start); /* NULL for anything; asked of the unpacked bytes */
    const struct cf_progress *progress;    /* may be NULL */
    int fd;                                /* the stream takes it over */
    bool is_whole_file;                    /* `fd` is a regular file, read from its start */
    size_t jobs;                           /* threads that may unpack it */
};

struct cf_stream {
    struct cf_bytes first;        /* chunk; it lasts as long as the stream */
    struct cf_bytes chunk;        /* the latest; only the last is short, and then comes an empty one */
    const struct cf_codec *codec; /* NULL if it is not compressed */
    bool cut_short;               /* the compressed data is cut or damaged */
    uint64_t consumed;            /* bytes of the source */

    struct cf_source source;
    const char *path;
    void *codec_state;
    struct cf_bytes undecoded;
    bool at_frame_end;
    bool ended;
    uint8_t in[CF_STREAM_CHUNK];
    uint8_t out[CF_STREAM_CHUNK];
    uint8_t kept[CF_STREAM_CHUNK];
};

/* Reads the first chunk. It borrows `path`, for messages. */
CF_MUST enum cf_status cf_stream_open(const char *path, const struct cf_source *source, struct cf_error *error,
                                      struct cf_stream **out);
CF_MUST enum cf_status cf_stream_next(struct cf_stream *stream, struct cf_error *error);
/* Reads the next chunks into `buffer`, whose size is a multiple of theirs. `*got` is set on failure too. */
CF_MUST enum cf_status cf_stream_read(struct cf_stream *stream, uint8_t *buffer, size_t size, struct cf_error *error,
                                      size_t *got);
/* Takes NULL too. */
void cf_stream_close(struct cf_stream *stream);

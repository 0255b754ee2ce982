/* Streaming decompressors behind one interface. */
#pragma once

#include "corefile/base/bytes.h"

enum {
    CF_MAGIC_SIZE = 8
};

struct cf_codec_buffers {
    struct cf_bytes in; /* a step advances both */
    uint8_t *out;
    size_t room;
};

enum cf_codec_result {
    CF_CODEC_MORE,
    CF_CODEC_END, /* of one frame; another may follow */
    CF_CODEC_DAMAGED
};

struct cf_codec {
    const char *name;
    const char *magic;
    size_t magic_size;
    void *(*open)(void); /* NULL when out of memory */
    enum cf_codec_result (*step)(void *state, struct cf_codec_buffers *buffers);
    void (*close)(void *state);
    bool frames_start_with_zero; /* for the others, zeros after a frame are padding */
};

/* The codec for a stream that starts with these bytes; NULL if it is not compressed. */
const struct cf_codec *cf_codec_of(struct cf_bytes start);

/* The size of the skippable frame that starts so, or 0. zstd and lz4 share these, so the next frame tells which. */
uint64_t cf_skippable_size(struct cf_bytes start);

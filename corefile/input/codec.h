/* Streaming decompressors behind one interface. */
#pragma once

#include "corefile/base/bytes.h"

enum {
    CF_MAGIC_SIZE = 6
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
};

/* The codec for a stream that starts with these bytes; NULL if it is not compressed. */
const struct cf_codec *cf_codec_of(const uint8_t start[CF_MAGIC_SIZE]);

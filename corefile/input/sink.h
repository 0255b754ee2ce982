/* The sparse file that a stream is unpacked into, and how much may go there. */
#pragma once

#include "corefile/input/stream.h"

struct cf_sink {
    const struct cf_stream *stream;
    struct cf_error *error;
    const char *directory;
    int fd;
    uint64_t written;
    uint64_t reported;                                /* what was written at the last report of progress */
    uint64_t enough;                                  /* the rest is not unpacked */
    uint64_t most;                                    /* more is refused */
    uint64_t (*declared_size)(struct cf_bytes start); /* NULL if its headers give none */
};

/* `stream` is at its first chunk. On success the caller closes `out->fd`. */
CF_MUST enum cf_status cf_sink_open(const struct cf_stream *stream, struct cf_error *error, struct cf_sink *out);

/* The result does not depend on how the bytes are divided between calls. Those past `enough` are dropped. */
CF_MUST enum cf_status cf_sink_store(struct cf_sink *sink, struct cf_bytes bytes);

static inline bool cf_sink_is_full(const struct cf_sink *sink)
{
    return sink->written >= sink->enough;
}

/* Tells the progress now and then, given how many bytes of the source are done. Only for the thread that opened it. */
void cf_sink_report(struct cf_sink *sink, uint64_t consumed);
void cf_sink_report_end(const struct cf_sink *sink, uint64_t consumed);

/* Ends the file at `written`, which pages of zeros have not done. */
CF_MUST enum cf_status cf_sink_set_size(struct cf_sink *sink);

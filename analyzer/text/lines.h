/* The lines of a file or a stream, as UTF-8 without colour codes. It keeps only a window of them in memory. */
#pragma once

#include "analyzer/text/encoding.h"
#include "corefile/input/stream.h"

struct goc_lines {
    uint64_t number;   /* of the latest line, from 1 */
    bool unterminated; /* no newline ends it */

    enum cf_status status; /* of the stream; the lines end where it fails */
    struct cf_error error;

    const struct cf_file *file;
    struct cf_stream *stream;
    struct cf_bytes bytes; /* the whole file, or the stream's latest chunk */
    size_t taken;          /* of them */
    size_t released;       /* those whose pages were given back */
    enum goc_encoding encoding;
    char *buffer;
    size_t start;
    size_t end;
};

/* `stream` is NULL unless the file has only its start. A stream cannot be UTF-16. */
CF_MUST enum cf_status goc_lines_open(const struct cf_file *file, struct cf_stream *stream, struct goc_lines *out);
void goc_lines_close(struct goc_lines *lines);

/* NULL at the end. The caller may change the line, which lasts until the next call. */
char *goc_next_line(struct goc_lines *lines);

/* Takes out colour codes, carriage returns, NULs and byte order marks, in place. */
void goc_clean_line(char *line, size_t length);

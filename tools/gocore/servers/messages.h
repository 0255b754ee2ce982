/* JSON messages on standard input and output: one a line for MCP, and behind a Content-Length header for DAP. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum {
    MAX_MESSAGE_BYTES = 1 << 20
};

enum receipt {
    RECEIVED,
    MALFORMED,
    OVERSIZED,
    END_OF_INPUT
};

struct inbox {
    json_t *message;   /* the caller's, after RECEIVED */
    char problem[256]; /* after MALFORMED or OVERSIZED */
    bool is_skipping;  /* the rest of a bad message, up to the next header */
};

enum receipt receive_line(struct inbox *inbox);
enum receipt receive_framed(struct inbox *inbox);

/* These take the reference. A failure shows in ferror(stdout). */
void send_line(json_t *message);
void send_framed(json_t *message);

/* A JSON string of any bytes: those that are not UTF-8 become '?'. NULL stands for "". */
json_t *text_of(const char *bytes);
__attribute__((format(printf, 1, 2))) json_t *format_text(const char *format, ...);

/* NULL unless the member is a string. */
const char *string_at(const json_t *object, const char *key);
bool has_string(const json_t *object, const char *key, const char *value);

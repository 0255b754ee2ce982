/* The single lines of a traceback. Each is given without blanks at its ends. */
#pragma once

#include "analyzer/snapshot/goroutine.h"
#include "analyzer/text/scan.h"

/* "goroutine 7 gp=0xc000002380 m=nil [chan receive, 3 minutes] {route: /quote}:" */
struct goc_header_line {
    uint64_t id;
    enum goc_status status;
    struct goc_substring wait_reason; /* empty unless it waits */
    uint64_t minutes;
    uint64_t bubble; /* of testing/synctest; 0 if none */
    bool locked_to_thread;
    bool has_addresses;
    bool labels_in_brackets;
    const char *labels; /* at their brace; NULL if there are none */
};

bool goc_parse_header(const char *line, struct goc_header_line *out);

/* "main.(*T).run(0x1, {0x2, 0x3?})" */
bool goc_parse_call(const char *line, size_t length, struct goc_substring *function, struct goc_substring *arguments);

/* "/src/main.go:12 +0x1d fp=0xc000 sp=0xc000 pc=0x46c1a1" */
struct goc_position_line {
    struct goc_substring file; /* empty if C code has none */
    uint64_t line;
    uint64_t offset;
    cf_addr pc;
    uint64_t frame_size;
    bool native;
};

bool goc_parse_position(const char *line, struct goc_position_line *out);

/* Reads {"key": "value"}, whose quotes are optional. What makes no sense ends the list. */
CF_MUST enum cf_status goc_parse_labels(struct cf_arena *arena, const char *text, struct goc_labels *out);

/* Reads a string in Go's double quotes, from its first; NULL when out of memory. */
const char *goc_take_quoted(struct cf_arena *arena, const char **at);

/* Reads the stacks of a traceback, and tells where one dump ends and the next begins. */
#pragma once

#include "analyzer/text/builder.h"
#include "analyzer/text/limits.h"
#include "analyzer/text/preamble.h"

/* Whose frames come next. */
enum goc_block {
    GOC_BLOCK_NONE,
    GOC_BLOCK_GOROUTINE,
    GOC_BLOCK_HEADLESS, /* as zap writes them, or what a cut leaves */
    GOC_BLOCK_ANCESTOR,
    GOC_BLOCK_RUNTIME,
};

/* A zeroed one with its `sink` is ready. */
struct goc_traceback_reader {
    const struct goc_dump_sink *sink;
    const struct goc_envelope *envelope; /* of the current line, as are the next two */
    uint64_t line;
    bool unterminated;
    const char *logged_value;      /* as in goc_dump_clues */
    struct goc_preamble *preamble; /* of the dump; the reader owns it */
    size_t foreign_lines;          /* since its last own */
    bool in_other_threads;         /* past a "-----" */

    struct goc_dump_builder builder;
    struct cf_map index_by_id; /* each is 1 more than the goroutine's index */
    const struct goc_stack *thread_stack;
    uint64_t last_dying; /* the id of a goroutine that died at the same time as the first; 0 if none */
    bool lacks_start;
    bool has_garbled_lines;
    bool has_addresses; /* in its headers, as from Go 1.22 at the levels that show wrappers */

    enum goc_block block;
    struct goc_goroutine goroutine;
    struct goc_printed printed;
    bool has_creator;

    /* The line that the next position may belong to. */
    enum {
        GOC_AWAITS_NOTHING,
        GOC_AWAITS_NAME, /* a function without arguments, or just as well any other line */
        GOC_AWAITS_CALL,
        GOC_AWAITS_CREATOR
    } awaiting;
    char awaited[GOC_MAX_FRAME_LINE];
    struct goc_substring function;
    struct goc_substring arguments;
};

static inline bool goc_reader_is_idle(const struct goc_traceback_reader *reader)
{
    return reader->builder.dump == NULL;
}

/* Ends the dump under way, and begins one that takes over `preamble`. */
CF_MUST enum cf_status goc_reader_begin(struct goc_traceback_reader *reader, struct goc_preamble *preamble);
/* Hands the dump under way, if there is one, to the sink. */
CF_MUST enum cf_status goc_reader_end(struct goc_traceback_reader *reader);
void goc_reader_abandon(struct goc_traceback_reader *reader);

/* Whether the crash under way could not show that goroutine. If it was dying too, its own thread prints it next. */
bool goc_reader_lacks_stack_of(const struct goc_traceback_reader *reader, uint64_t id);

CF_MUST enum cf_status goc_reader_goroutine(struct goc_traceback_reader *reader, const struct goc_header_line *header);
CF_MUST enum cf_status goc_reader_runtime_stack(struct goc_traceback_reader *reader);

/* Any other line, without blanks at its ends. CF_NOT_FOUND if it is none of a traceback's. */
CF_MUST enum cf_status goc_reader_line(struct goc_traceback_reader *reader, const char *text, size_t length);

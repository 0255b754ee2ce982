/* How much of a text gocore reads. docs/text.md lists these for users. */
#pragma once

enum {
    GOC_MAX_LINE = 16 << 20,           /* bytes; a longer line is read as several */
    GOC_MAX_FRAME_LINE = 4096,         /* bytes of a function's line or a file's */
    GOC_MAX_PREFIXES = 8,              /* before one line */
    GOC_MAX_LOG_NESTING = 4,           /* of logs in the fields of other logs */
    GOC_MAX_LOG_SOURCES = 64,          /* that are in the middle of a traceback at once */
    GOC_MAX_FOREIGN_LINES = 1000,      /* in a row, within a traceback */
    GOC_MAX_TEXT_FRAMES = 1 << 16,     /* of one stack */
    GOC_MAX_TEXT_GOROUTINES = 1 << 22, /* of one dump */
    GOC_MAX_TEXT_PANICS = 1000,        /* of one chain */
    GOC_MAX_PROFILE_SIZE = 256 << 20,  /* bytes of the binary form */
    GOC_MAX_RACES = 100,               /* that one report shows */
};

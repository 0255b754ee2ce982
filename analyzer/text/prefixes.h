/* What log collectors and people put before each line. */
#pragma once

#include "analyzer/text/scan.h"

/* What the wrapping of a line says about it. */
struct goc_envelope {
    uint64_t source;  /* equal for the lines of one process's output */
    bool partial;     /* the source's next line continues this one */
    char time[40];    /* RFC 3339, or empty */
    char program[64]; /* or empty */
    int64_t pid;      /* or 0 */
};

/* Gives the line without the prefixes that it knows, and adds what they say to `envelope`. */
char *goc_strip_prefixes(char *line, struct goc_envelope *envelope);

/* Unix seconds; 0 if there is no time. */
int64_t goc_envelope_time(const struct goc_envelope *envelope);

/* A prefix of no known kind, learnt from a line that is plainly the runtime's. */
struct goc_learnt_prefix {
    char example[200];
};

/* The prefix is what stands before `end`. */
void goc_learn_prefix(struct goc_learnt_prefix *prefix, const char *line, const char *end);

/* NULL unless the line starts like the example, but for its numbers. */
char *goc_strip_learnt_prefix(const struct goc_learnt_prefix *prefix, char *line);

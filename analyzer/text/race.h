/* Reads a report of the race detector. */
#pragma once

#include "analyzer/text/builder.h"

/* A zeroed one is idle. */
struct goc_race_reader {
    struct goc_dump_builder builder;
    size_t access_count;
    struct goc_race_access *accessing; /* whose stack comes next, or NULL; as is the next */
    struct goc_race_access *created;
    const char *function;
};

CF_MUST enum cf_status goc_race_begin(struct goc_race_reader *reader, uint64_t line,
                                      const struct goc_envelope *envelope);
/* Gives whether the line is the report's. */
bool goc_race_line(struct goc_race_reader *reader, const char *text, size_t length);
/* Hands the report under way, if there is one, to the sink. */
CF_MUST enum cf_status goc_race_end(struct goc_race_reader *reader, const struct goc_dump_sink *sink);

/* A text as the subject of a report: the dump that matters most in it, and its race reports. */
#pragma once

#include "analyzer/text/read.h"

struct goc_log {
    struct goc_dump *dump; /* the last crash; or else the last of what is most telling */
    size_t alike;          /* dumps of its kind, itself included */
    size_t race_reports;
    CF_VEC(struct goc_race) races; /* the first GOC_MAX_RACES */
    struct cf_arena arena;
};

/* Adds what is missing from the text, and what was passed over, to `damage`. `stream` may be NULL. */
CF_MUST enum cf_status goc_log_open(const struct cf_file *file, struct cf_stream *stream, struct cf_damage *damage,
                                    struct cf_error *error, struct goc_log **out);
/* One of just that dump, which it takes over, also on failure. NULL when out of memory. */
struct goc_log *goc_log_of_dump(struct goc_dump *dump);
/* Takes NULL too. */
void goc_log_close(struct goc_log *log);

/* It borrows from the log. */
struct goc_snapshot goc_snapshot_of_log(const struct goc_log *log);

/* Numbers as people read them. */
#pragma once

#include <stdint.h>

/* Short texts for use as arguments: goc_say(doc, GOC_PLAIN, "%s live", goc_human_size(bytes).text). */
struct goc_human {
    char text[40];
};
struct goc_human goc_human_size(uint64_t bytes);          /* 22.1 MiB */
struct goc_human goc_human_count(uint64_t count);         /* 20,000 */
struct goc_human goc_human_duration(int64_t nanoseconds); /* 59m59s */
struct goc_human goc_human_time(int64_t unix_seconds);    /* 2026-03-01T03:00:00Z */
static inline const char *goc_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

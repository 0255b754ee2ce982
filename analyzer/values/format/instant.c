#include "analyzer/values/format/instant.h"

enum {
    NANOSECOND_BITS = 30,
    MAX_TRANSITIONS = 4096,
    MAX_ZONE = 24 * 3600
};

/* A time counts from the year 1, or, if it has a monotonic reading too, from 1885. */
static const uint64_t year_1_to_unix = 62135596800;
static const uint64_t year_1885_to_unix = 2682288000;

static struct goc_value zone_at(struct goc_value location, int64_t time)
{
    int64_t start = 0;
    int64_t end = 0;
    if (goc_read_int(goc_field(location, "cacheStart"), &start) == CF_OK &&
        goc_read_int(goc_field(location, "cacheEnd"), &end) == CF_OK && time >= start && time < end)
        return goc_field(location, "cacheZone");
    /* After the last transition a rule applies, which is not worked out here. */
    struct goc_value transitions = goc_field(location, "tx");
    for (uint64_t i = 1; i < MAX_TRANSITIONS; i++) {
        int64_t when = 0;
        uint64_t index = 0;
        if (goc_read_int(goc_field(goc_index(transitions, i), "when"), &when) != CF_OK)
            break;
        if (time < when && goc_read_uint(goc_field(goc_index(transitions, i - 1), "index"), &index) == CF_OK)
            return goc_index(goc_field(location, "zone"), index);
    }
    return goc_failed_value(location.rt, CF_NOT_FOUND);
}

enum cf_status goc_read_instant(struct goc_value time, struct goc_instant *out)
{
    uint64_t wall = 0;
    uint64_t ext = 0;
    CF_TRY(goc_read_uint(goc_field(time, "wall"), &wall));
    CF_TRY(goc_read_uint(goc_field(time, "ext"), &ext));
    bool monotonic = wall >> 63 != 0;
    uint64_t seconds = monotonic ? (wall << 1 >> (NANOSECOND_BITS + 1)) - year_1885_to_unix : ext - year_1_to_unix;
    *out = (struct goc_instant){ (int64_t)seconds, (uint32_t)(wall & ((1U << NANOSECOND_BITS) - 1)), 0 };

    struct goc_value location = goc_field(time, "loc");
    int64_t zone = 0;
    if (goc_read_int(goc_field(zone_at(location, out->unix_seconds), "offset"), &zone) == CF_OK && zone % 60 == 0 &&
        zone > -MAX_ZONE && zone < MAX_ZONE)
        out->zone = (int32_t)zone;
    return CF_OK;
}

int64_t goc_time_of_reading(uint64_t wall)
{
    int64_t seconds = (int64_t)(wall << 1 >> (NANOSECOND_BITS + 1)) - (int64_t)year_1885_to_unix;
    int64_t nanoseconds = (int64_t)(wall & ((1U << NANOSECOND_BITS) - 1));
    return wall >> 63 != 0 && nanoseconds < GOC_SECOND ? seconds * GOC_SECOND + nanoseconds : 0;
}

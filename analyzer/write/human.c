#include "analyzer/write/human.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

struct goc_human goc_human_size(uint64_t bytes)
{
    static const char units[] = "KMGTPE";
    struct goc_human out;
    size_t unit = 0;
    double tenths = (double)bytes * 10 / 1024;
    for (; tenths >= 10239.5; unit++)
        tenths /= 1024;
    unsigned rounded = (unsigned)(tenths + 0.5);
    if (bytes < 1024)
        snprintf(out.text, sizeof out.text, "%" PRIu64 " B", bytes);
    else if (rounded % 10 == 0)
        snprintf(out.text, sizeof out.text, "%u %ciB", rounded / 10, units[unit]);
    else
        snprintf(out.text, sizeof out.text, "%u.%u %ciB", rounded / 10, rounded % 10, units[unit]);
    return out;
}

struct goc_human goc_human_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct goc_human out = { 0 };
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            out.text[to++] = ',';
        out.text[to++] = digits[from];
    }
    return out;
}

struct goc_human goc_human_duration(int64_t nanoseconds)
{
    static const struct {
        const char *name;
        uint64_t size;
    } units[] = { { "s", 1000000000 }, { "ms", 1000000 }, { "us", 1000 }, { "ns", 1 } };
    const char *sign = nanoseconds < 0 ? "-" : "";
    uint64_t span = nanoseconds < 0 ? 0 - (uint64_t)nanoseconds : (uint64_t)nanoseconds;
    uint64_t seconds = span / units[0].size;
    size_t unit = 0;
    while (span != 0 && span < units[unit].size)
        unit++;
    uint64_t whole = span / units[unit].size;
    uint64_t tenth = span % units[unit].size * 10 / units[unit].size;

    struct goc_human out;
    if (seconds >= 3600)
        snprintf(out.text, sizeof out.text, "%s%" PRIu64 "h%" PRIu64 "m", sign, seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        snprintf(out.text, sizeof out.text, "%s%" PRIu64 "m%" PRIu64 "s", sign, seconds / 60, seconds % 60);
    else if (whole < 10 && tenth != 0)
        snprintf(out.text, sizeof out.text, "%s%" PRIu64 ".%" PRIu64 "%s", sign, whole, tenth, units[unit].name);
    else
        snprintf(out.text, sizeof out.text, "%s%" PRIu64 "%s", sign, whole, units[unit].name);
    return out;
}

struct goc_human goc_human_time(int64_t unix_seconds)
{
    struct goc_human out;
    time_t moment = (time_t)unix_seconds;
    struct tm parts;
    if (gmtime_r(&moment, &parts) == NULL || strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts) == 0)
        return (struct goc_human){ "unknown" };
    return out;
}

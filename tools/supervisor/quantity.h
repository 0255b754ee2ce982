/* Sizes and durations, as options give them. Each function moves `*text` past what it has read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Not negative, and without an exponent. */
bool parse_number(const char **text, double *out);

/* 512M, 1.5G, 2GiB, 2Gi or bytes. The units are powers of 1,024. */
bool parse_size(const char **text, double *bytes);

/* 500ms, 30s, 5m, 1h30m or seconds. */
bool parse_duration(const char **text, int64_t *nanoseconds);

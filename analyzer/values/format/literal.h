/* Numbers, strings and times, spelled as Go spells them. */
#pragma once

#include "corefile/base/bytes.h"
#include "corefile/base/text.h"

/* `bits` is a float32 if `width` is 4, else a float64. */
double goc_float_from_bits(uint64_t bits, size_t width);

/* With the fewest digits that give the value back. An exponent is used from 10 to the power of `exponent_from`. */
void goc_append_float(struct cf_text *out, double value, size_t width, int exponent_from);

/* A name of a type or function as source code has it: "*http.Server" for "*net/http.Server". */
void goc_append_short_name(struct cf_text *out, const char *name);
const char *goc_short_name(struct cf_arena *arena, const char *name);

void goc_append_quoted(struct cf_text *out, struct cf_bytes text);

/* Whether the bytes read as text. If they are `cut`, the last character may be incomplete. */
bool goc_is_text(struct cf_bytes bytes, bool cut);

/* 1h2m3.5s */
void goc_append_duration(struct cf_text *out, int64_t nanoseconds);

/* RFC 3339. `zone` is in seconds east of UTC. */
void goc_append_instant(struct cf_text *out, int64_t unix_seconds, uint32_t nanoseconds, int32_t zone);

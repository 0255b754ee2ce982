/*
 * A report as data, for scripts. `key` is NULL inside a list, and a NULL string is written as null. Bytes that are not
 * UTF-8 are written as the text \xNN.
 */
#pragma once

#include "corefile/base/status.h"

#include <stdio.h>

struct goc_sink;

struct goc_sink_options {
    bool redact;
    bool one_line;
    bool conceal; /* passwords and tokens in the program's data; see goc_conceal */
};

/* Writes one JSON value. Closing gives the first failure other than the stream's own, which the stream keeps. */
CF_MUST enum cf_status goc_sink_open(FILE *stream, struct goc_sink_options options, struct goc_sink **out);
CF_MUST enum cf_status goc_sink_close(struct goc_sink *out);

void goc_begin_record(struct goc_sink *out, const char *key);
void goc_end_record(struct goc_sink *out);
void goc_begin_list(struct goc_sink *out, const char *key);
void goc_end_list(struct goc_sink *out);

/* What the program's data could have reached. --redact turns it into null. When in doubt, use these. */
void goc_put_text(struct goc_sink *out, const char *key, const char *text);
void goc_put_word(struct goc_sink *out, const char *key, uint64_t value); /* a register or raw word, as "0x…" */
/* A pair whose key is data too, such as a label. --redact leaves it out. */
void goc_put_text_pair(struct goc_sink *out, const char *key, const char *text);

/* What --redact keeps: names of code and types, fixed words, and addresses of code and runtime structures. */
void goc_put_name(struct goc_sink *out, const char *key, const char *name);
void goc_put_names(struct goc_sink *out, const char *key, const char *const *names, size_t count);
void goc_put_real(struct goc_sink *out, const char *key, double value);
void goc_put_bool(struct goc_sink *out, const char *key, bool value);
void goc_put_addr(struct goc_sink *out, const char *key, cf_addr addr);
void goc_put_null(struct goc_sink *out, const char *key);

/* jq and JavaScript round what is larger than this. */
#define GOC_MAX_EXACT ((UINT64_C(1) << 53) - 1)

/* Integers that --redact keeps. Past GOC_MAX_EXACT, the key "KEY_exact" follows, with the same digits as strings. */
void goc_put_count(struct goc_sink *out, const char *key, uint64_t value);
void goc_put_counts(struct goc_sink *out, const char *key, const uint64_t *values, size_t count);
void goc_put_int(struct goc_sink *out, const char *key, int64_t value);

/* The same, or null where `known` is false. */
void goc_put_count_if(struct goc_sink *out, const char *key, bool known, uint64_t value);
void goc_put_int_if(struct goc_sink *out, const char *key, bool known, int64_t value);
void goc_put_addr_if(struct goc_sink *out, const char *key, bool known, cf_addr addr);

/*
 * Writes the one value that `describe` gives for `item`. The sink keeps its bytes, so that a stack which 100,000
 * goroutines share is described once.
 */
void goc_put_shared(struct goc_sink *out, const char *key, const void *item,
                    void (*describe)(struct goc_sink *out, const void *item));

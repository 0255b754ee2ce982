/* Reads all that `gocore print` writes of a value. */
#pragma once

#include "analyzer/values/format/format.h"

struct goc_value_text {
    const char *type;
    const char *text; /* GOC_UNAVAILABLE unless `available` */
    bool available;   /* at least in part */
    bool has_length;
    bool has_address;
    uint64_t length;
    cf_addr address;
};

/* An unmapped address is the user's error. What the core lacks of the value is noted as damage. */
CF_MUST enum cf_status goc_read_value_text(struct goc_value value, const struct goc_format_limits *limits,
                                           struct cf_error *error, struct goc_value_text *out);

struct goc_raw_bytes {
    CF_VEC(struct cf_bytes) chunks; /* borrowed from the address space */
};

/* Up to `most` bytes of a string, or of a slice or array of bytes, which may be behind an interface and a pointer. */
CF_MUST enum cf_status goc_read_raw_bytes(struct goc_value value, uint64_t most, struct cf_error *error,
                                          struct goc_raw_bytes *out);

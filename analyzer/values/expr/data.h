/* Values as trees of plain data, for JSON. */
#pragma once

#include "analyzer/values/format/format.h"

enum goc_datum_kind {
    GOC_DATUM_NULL,
    GOC_DATUM_BOOL,
    GOC_DATUM_INT,
    GOC_DATUM_UINT,
    GOC_DATUM_REAL,
    GOC_DATUM_TEXT,
    GOC_DATUM_ADDRESS,
    GOC_DATUM_LIST,
    GOC_DATUM_RECORD,
};

struct goc_datum {
    const char *key; /* in a record */
    enum goc_datum_kind kind;
    uint32_t count; /* of `items` */
    union {
        uint64_t bits;
        double real;
        const char *text;
        struct goc_datum *items;
    };
};

/*
 * What cannot be read becomes a record with the key "error". `limits->total` counts items. `cut` is set if a limit left
 * something out, and is otherwise left as it is.
 */
CF_MUST enum cf_status goc_read_datum(struct cf_arena *arena, struct goc_value value,
                                      const struct goc_format_limits *limits, struct goc_datum *out, bool *cut);

/* {"error": text}, which is borrowed. */
CF_MUST enum cf_status goc_error_datum(struct cf_arena *arena, const char *text, struct goc_datum *out);

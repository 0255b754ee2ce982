/* The text of one value while it is written. Only for the files of this folder. */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "analyzer/values/format/format_limits.h"
#include "corefile/base/text.h"

struct goc_formatter {
    struct goc_runtime *rt;
    const struct goc_format_limits *limits;
    struct cf_text out;
    unsigned depth;
    size_t steps;
    enum cf_status loss;
    struct goc_value *path; /* the values being written, outermost first */
    void (*write_value)(struct goc_formatter *f, struct goc_value value, enum goc_typing typing);
};

void goc_write_text(struct goc_formatter *f, const char *text);
/* Of a type, function or field, without import paths. */
void goc_write_name(struct goc_formatter *f, const char *name);
/* (*T)(0xADDR). The type keeps its import path, so that the text can be given to `print`. */
void goc_write_conversion(struct goc_formatter *f, const struct goc_type *type, cf_addr addr);
/* `shown` is the start of a string of `length` bytes. */
void goc_write_quoted(struct goc_formatter *f, struct cf_bytes shown, uint64_t length);

/* Whether nothing more may be opened. */
bool goc_is_at_limit(const struct goc_formatter *f);
/* Whether what a map has under `key` is left out as a credential. */
bool goc_conceals_entry(const struct goc_formatter *f, struct goc_value key);

void goc_open_list(struct goc_formatter *f, const struct goc_type *type, enum goc_typing typing);
/* Starts item `index`; false if there is no room for it. */
bool goc_next_item(struct goc_formatter *f, uint64_t index, uint64_t limit);
/* Writes a value one level deeper. */
void goc_write_item(struct goc_formatter *f, struct goc_value value, enum goc_typing typing);
void goc_close_list(struct goc_formatter *f, uint64_t shown, uint64_t count);

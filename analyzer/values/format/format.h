/* Values as text, in Go's syntax. The text is the program's data, and holds no control character but line ends. */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "analyzer/values/format/format_limits.h"

/* For a value that shares its line with others. */
extern const struct goc_format_limits goc_brief_limits;

#define GOC_UNAVAILABLE "<unavailable>"

/* Never NULL: what cannot be read says so in place. */
const char *goc_format_value(struct cf_arena *arena, struct goc_value value, const struct goc_format_limits *limits);

/* The same. `loss` becomes CF_NOT_DUMPED or CF_TRUNCATED if the core lacks some of what would be shown. */
const char *goc_format_with_loss(struct cf_arena *arena, struct goc_value value, const struct goc_format_limits *limits,
                                 enum cf_status *loss);

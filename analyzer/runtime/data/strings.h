/* Go's strings as C strings. For the bytes as they are, use goc_read_elements. */
#pragma once

#include "analyzer/runtime/access/value.h"

/* The string whose header is at `addr`, where no type says so. */
struct goc_value goc_string_at(struct goc_runtime *rt, cf_addr addr);

/* Copies the text into the query's arena, cut at CF_MAX_MESSAGE with an ellipsis. A NUL becomes the text \x00. */
CF_MUST enum cf_status goc_read_string(struct goc_value value, const char **out);
CF_MUST enum cf_status goc_read_text(struct goc_runtime *rt, cf_addr data, uint64_t length, const char **out);

/* Values of the program as JSON. */
#pragma once

#include "analyzer/values/expr/data.h"
#include "analyzer/write/sink.h"

/* All of it is the program's data, so the caller leaves it out under --redact. */
void goc_describe_datum(struct goc_sink *out, const char *key, const struct goc_datum *datum);

/* Connections and contexts, as every section shows them. */
#pragma once

#include "analyzer/analysis/lookup/descriptors.h"
#include "analyzer/values/format/context.h"
#include "analyzer/write/doc.h"
#include "analyzer/write/sink.h"

/* The length of "host" in "host:port". */
size_t goc_host_length(const char *address);

/* Adds "tcp 127.0.0.1:80 with 127.0.0.1:47058", "tcp listener on :80" or "file /dev/stdin". */
void goc_say_connection(struct goc_doc *doc, const struct goc_connection *connection);

/* The keys "network", "local", "remote", "path" and "listening". */
void goc_describe_connection(struct goc_sink *out, const struct goc_connection *connection);

/* The keys "context" and "context_state"; both are null if `context` is NULL. */
void goc_describe_context(struct goc_sink *out, const struct goc_flat_context *context);

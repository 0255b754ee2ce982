/* Which program and process a report is about. With `environment`, the snapshot must have that part too. */
#pragma once

#include "analyzer/snapshot/snapshot.h"
#include "analyzer/write/doc.h"
#include "analyzer/write/sink.h"

/* The record "target". */
void goc_describe_identity(struct goc_sink *out, const struct goc_snapshot *snapshot, bool environment);
void goc_present_identity(struct goc_doc *doc, const struct goc_snapshot *snapshot, bool environment);

/* "RSS 230 MiB, 90% of the cgroup's limit of 256 MiB" */
void goc_say_memory_use(struct goc_doc *doc, const struct cf_memory_use *use);

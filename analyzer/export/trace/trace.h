/* An execution trace as plain data, and its file formats. */
#pragma once

#include "analyzer/export/trace/wire.h"
#include "corefile/base/vec.h"

#include <stdio.h>

struct goc_batches {
    CF_VEC(struct goc_batch) all;
};

struct goc_trace {
    int version;
    struct goc_batches batches; /* by generation; each generation is whole */
    struct cf_arena arena;
};

/* The file for `go tool trace`, or what its -d=wire prints of that file. */
CF_MUST enum cf_status goc_trace_write(const struct goc_trace *trace, bool text, FILE *stream);

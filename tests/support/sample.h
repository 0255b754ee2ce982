/* A made-up process whose one variable is x, a main.Node that points to itself. */
#pragma once

#include "analyzer/values/format/format.h"

enum {
    SAMPLE_BASE = 0x1000,
    SAMPLE_LIST_AT = 24, /* the offset of x.list */
};

/* type Node struct { Name string; Next *Node; list []int16; Took time.Duration } */
struct sample {
    uint8_t bytes[128];
    struct cf_region region;
    struct cf_mem mem;
    struct cf_image image;
    struct goc_binary binary;
    struct goc_program program;
    struct goc_query query;
    struct goc_runtime rt;
};

void sample_init(struct sample *sample, bool big_endian);
void sample_fini(struct sample *sample);

/* The value's text, or else the error's. */
const char *sample_print(struct sample *sample, const char *expression, const struct goc_format_limits *limits);

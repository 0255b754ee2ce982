/* A small module of hand-laid type descriptors, in any release's format, word size and byte order. */
#pragma once

#include "analyzer/types/descriptor.h"
#include "analyzer/types/types.h"

enum {
    DESCRIBED_BASE = 0x10000,
    DESCRIBED_SIZE = 4096,
    DESCRIBED_NODES = 300, /* the length of `nodes` */
};

/* type Node struct { next *Node; ID int; int } in the package example.com/yaml.v3, and types made from it. */
struct described {
    uint8_t bytes[DESCRIBED_SIZE];
    size_t used;
    cf_addr integer, node, pointer, slice, nodes, channel, func, anonymous;

    struct cf_region region;
    struct cf_mem mem;
    struct cf_image image;
    struct goc_binary binary;
    struct goc_module module;
    struct goc_program program;
    struct goc_release release;
    struct goc_types *types;
};

/* Change `bytes` before the first query to damage it. */
void described_init(struct described *d, const char *go_version, const char *arch);
void described_fini(struct described *d);

void described_set(struct described *d, cf_addr addr, size_t width, uint64_t value);

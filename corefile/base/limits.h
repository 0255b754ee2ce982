/* How much of anything gocore reads. docs/limits.md lists these for users. */
#pragma once

enum {
    CF_MAX_SEGMENTS = 1 << 22,
    CF_MAX_UNPACKED_GIB = 4096, /* of a compressed or piped core, archive or text */
    CF_MAX_MEMBERS = 512,       /* executables and libraries in one archive */
    CF_MAX_THREADS = 1 << 17,
    CF_MAX_GOROUTINES = 1 << 25,
    CF_MAX_FRAMES = 1 << 26,     /* of one stack; Go's default limit of 1 GB holds no more */
    CF_MAX_PROCESSORS = 1 << 14, /* Go's Ps */
    CF_MAX_MODULES = 1 << 10,    /* the program and its Go plugins */
    CF_MAX_SPANS = 1 << 28,      /* 2 TiB of small objects */
    CF_MAX_OBJECTS = 0x7f000000, /* slots in the heap, used or free */
    CF_MAX_NESTING = 100,        /* of types, values and inlined calls */
    CF_MAX_STRUCT_FIELDS = 1 << 16,
    CF_MAX_TYPE_NAME = 1 << 16, /* bytes */
    CF_MAX_MESSAGE = 1 << 16,   /* bytes shown of a panic message or a label */
};
